"""How long the web app takes to open a long conversation and a long list of tasks."""

import argparse
import asyncio
import json
import statistics
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Browser

from tests.harness.browser import Site, chromium, running
from tests.harness.scripted_model import ScriptedModel
from vagus.core.chat import ChatMessage, Place, chat_workflow
from vagus.core.scope import Scope
from vagus.core.task import Outcome, TaskView
from vagus.core.transcript import Answered, Said, ToolCall, call_id
from vagus.errors import VagusError
from vagus.store.database import Database, database_url
from vagus.store.store import Store

REPLY = """Reply {number} has **bold** words, a [link](https://example.org) and a list:

- one item, of about the length that an item has
- another, with `code` in it

```python
def double(number: int) -> int:
    return number * 2
```"""

# The time from the start of navigation to the frame after the one in which all of it is there.
WATCH = """([selector, count]) => new Promise(done => {
    const look = () => document.querySelectorAll(selector).length >= count
        ? requestAnimationFrame(() => done(performance.now()))
        : requestAnimationFrame(look);
    look();
})"""


async def fill(site: Site, messages: int, tasks: int) -> str:
    """Through the store, as a model would take hours. Each fifth turn has a call."""
    database = Database(database_url(site.settings))
    await database.migrate()
    store = Store(database)
    chat = await store.conversations.create(Place())
    for number in range(messages // 2):
        words = ChatMessage(id=f"w{number}", conversation=chat, kind="words", text=f"Ask {number}")
        await store.conversations.add(words)
        if number % 5 == 0:
            owner = chat_workflow(chat)
            asked = Said(calls=(ToolCall(tool="desktop__list_files", arguments={"path": "."}),))
            (row,) = await store.transcripts.append(owner, None, asked)
            result = Answered(call=call_id(row.id, 0), status="done", text="notes.txt\n" * 40)
            await store.transcripts.append(owner, row.id, result)
        reply = words.but(id=f"r{number}", kind="reply", answers=words.id)
        await store.conversations.add(reply.but(text=REPLY.format(number=number)))
    for number in range(tasks):
        task = f"t{number}"
        plan = await store.transcripts.save_plan(task, ["Look", "Sort the files", "Report"])
        view = TaskView(
            scope=Scope(id=task, family=task),
            parent=None,
            status="done",
            doing="",
            plan=plan.id,
            step=3,
            outcome=Outcome(status="done", text="The files are sorted."),
        )
        await store.tasks.add(f"Sort the files in folder {number} by their type", view)
    await database.close()
    return chat


def seconds_to_open(browser: Browser, site: Site, path: str, selector: str, count: int) -> float:
    """In a new profile, so nothing is cached."""
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        secret = site.api("POST", "session/links")["path"].partition("#")[2]
        signed_in = context.request.post(
            f"{site.url}/api/session", headers={"Authorization": f"Bearer {secret}"}
        )
        context.add_init_script(f"localStorage.session = '{signed_in.headers['vagus-key']}'")
        page = context.new_page()
        page.goto(site.url + path, wait_until="commit")
        page.wait_for_selector(selector, state="attached")
        return float(page.evaluate(WATCH, [selector, count])) / 1_000


def measure(site: Site, messages: int, tasks: int, runs: int) -> dict[str, float]:
    chat, figures = asyncio.run(fill(site, messages, tasks)), {}
    screens = {
        "conversation": (f"/chat/{chat}", ".said", 1),
        "tasks": ("/tasks", ".task-line", min(tasks, 1_000)),
    }
    with running(site), chromium() as browser:
        site.link()
        # A first turn waits until the brain has loaded all that it will.
        site.run("chats", "new")
        site.run("chat", "Hello")
        for name, screen in screens.items():
            times = [seconds_to_open(browser, site, *screen) for _ in range(runs)]
            figures[f"{name}_median_seconds"] = round(statistics.median(times), 2)
            figures[f"{name}_worst_seconds"] = round(max(times), 2)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench web", description=__doc__)
    parser.add_argument("--messages", type=int, default=5_000)
    parser.add_argument("--tasks", type=int, default=1_000)
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    model = ScriptedModel(lambda _: "Hello.")
    with tempfile.TemporaryDirectory() as folder:
        try:
            figures = measure(
                Site(Path(folder), model), options.messages, options.tasks, options.runs
            )
        except VagusError as error:
            sys.exit(str(error))
    lines = (f"{name}: {value}" for name, value in figures.items())
    print(json.dumps(figures) if options.json else "\n".join(lines))


if __name__ == "__main__":
    main()
