"""A model that tags notes in one of three ways, and knows only what each request shows it."""

import json
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from benchmarks.bulk.notes import FOLDER, TOPICS, tag_line
from tests.harness.scripted_model import Answer, Call, Request, call

Way = Literal["transcript", "script", "workers"]

_HOW = f"add a last line `Tags: TOPIC`, where the topic is one of {', '.join(TOPICS)}"
ORDER = f"To every note in {FOLDER}/, {_HOW}."
_GOAL = f"To each of these files, {_HOW}:"
LIST, READ, WRITE = "desktop__list_files", "desktop__read_files", "desktop__write_file"
# About as much as one result holds, and then one turn.
NOTES_TO_A_READ, READS_TO_A_TURN = 25, 2
NOTES_TO_A_WORKER = 10

SCRIPT = f"""\
import asyncio

schema = {{
    "type": "object",
    "properties": {{"topic": {{"enum": {list(TOPICS)}}}}},
    "required": ["topic"],
}}

async def tag(path):
    text = (await {READ}(paths=[path]))[0]["text"]
    found = await ask_model("What is the topic of this note?\\n\\n" + text, schema=schema)
    await {WRITE}(path=path, content="Tags: " + found["topic"] + "\\n", append=True)

notes = await {LIST}(path="{FOLDER}")
await asyncio.gather(*[tag(note["path"]) for note in notes])
print("Tagged", len(notes), "notes.")
"""

_NAME = rf"{FOLDER}/note-\d+\.md"


@dataclass(frozen=True)
class Tagger:
    way: Way
    seconds: float

    def __call__(self, request: Request) -> Answer:
        time.sleep(self.seconds)
        match request.occasion:
            case "plan":
                return call("plan", steps=[ORDER])
            case "answer":
                return call("answer", topic=topic_of(request.text))
            case "verdict":
                return call("verdict", achieved=True, reason="The notes have their tags.")
            case "step_done":
                return self._work(request) or call("step_done", result="The notes are tagged.")
        return "I am tagging the notes in the order of their names."

    def _work(self, request: Request) -> Call | Sequence[Call] | None:
        if request.step.startswith(_GOAL):
            return _tag(re.findall(_NAME, request.step), request)
        if request.step != ORDER:
            return None
        if self.way == "script":
            return None if request.results else call("run_script", code=SCRIPT)
        if not (listings := _made(LIST, request)):
            return call(LIST, path=FOLDER)
        names = re.findall(_NAME, listings[-1][1])
        if self.way == "transcript":
            return _tag(names, request)
        goals = [f"{_GOAL} {' '.join(part)}" for part in _parts(names, NOTES_TO_A_WORKER)]
        return None if _made("delegate", request) else call("delegate", goals=goals)


def topic_of(text: str) -> str:
    topics = (topic for topic, words in TOPICS.items() if any(word in text for word in words))
    return next(topics, "unknown")


def is_main(request: Request) -> bool:
    """Whether it is the order's own task that asks, and no worker or script."""
    if request.occasion == "step_done":
        return request.step == ORDER
    return ORDER in request.text.partition(_GOAL)[0]


def _tag(names: Sequence[str], request: Request) -> list[Call]:
    """One turn tags all that has been read, and reads on."""
    read: dict[str, str] = {}
    for _, result in _made(READ, request):
        _, *parts = re.split(rf"^\W*({_NAME})", result, flags=re.MULTILINE)
        read |= zip(parts[::2], parts[1::2], strict=True)
    written = {arguments["path"] for arguments, _ in _made(WRITE, request)}
    # It goes by name, so those before the first in view were done before a cut.
    first = min({*read, *written}, default="")
    unread = [name for name in names if name >= first and name not in {*read, *written}]
    writes = [
        call(WRITE, path=name, content=tag_line(topic_of(text)), append=True)
        for name, text in read.items()
        if name not in written
    ]
    reads = [call(READ, paths=part) for part in _parts(unread, NOTES_TO_A_READ)]
    return writes + reads[:READS_TO_A_TURN]


def _made(tool: str, request: Request) -> list[tuple[dict[str, Any], str]]:
    """The arguments and the result of each call of it that is in view."""
    results = {each.get("tool_call_id"): each.get("content", "") for each in request.messages}
    return [
        (json.loads(made["function"]["arguments"]), results[made["id"]])
        for message in request.messages
        for made in message.get("tool_calls") or ()
        if made["function"]["name"] == tool
    ]


def _parts(names: Sequence[str], size: int) -> list[Sequence[str]]:
    return [names[at : at + size] for at in range(0, len(names), size)]
