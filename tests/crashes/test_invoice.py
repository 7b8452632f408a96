"""An invoice by mail, its due date in the calendar, and a question on Matrix, across a kill."""

import asyncio
import re
import subprocess
import threading

import pytest

from tests.crashes.test_kills import done, get, until
from tests.harness.cluster import Embedded, running
from tests.harness.documents import pdf
from tests.harness.mail_servers import letter, mail_servers
from tests.harness.processes import python
from tests.harness.radicale import radicale
from tests.harness.scripted_model import call
from tests.harness.synapse import synapse
from vagus.core.artifacts import ARTIFACT_ID

pytestmark = pytest.mark.slow

RULE = "Put the invoice's due date in my calendar, and reply that it will be paid"


class Bookkeeper:
    """It knows the mail's id only from the event, and the date only from the PDF."""

    def __init__(self):
        self.halfway, self.go = threading.Event(), threading.Event()

    def __call__(self, request):
        if request.occasion == "plan":
            return call("plan", steps=[RULE])
        if request.occasion != "step_done":
            return "I have nothing to add."
        id, results = re.search(r'"id": ?"([^"]+)"', request.text)[1], request.results
        if not results:
            return call("mail__read", id=id)
        if len(results) == 1:
            return call("load_artifact", artifact_id=ARTIFACT_ID.search(results[0])[0])
        due = re.search(r"Due on (\S+)", results[1])[1]
        if len(results) == 2:
            return call("calendar__add_event", title="Pay invoice 42", start=due)
        if len(results) == 3:
            self.halfway.set()
            self.go.wait()
            return call("mail__reply", id=id, text=f"It will be paid by {due}.")
        return call("step_done", result="The invoice is noted and answered.")


async def vagus(cluster, *arguments, **secrets):
    command = python("vagus", *arguments)
    ended = await asyncio.to_thread(
        subprocess.run, command, env=cluster.env | secrets, capture_output=True, input=b""
    )
    assert ended.returncode == 0, ended.stderr


@pytest.fixture
def services(tmp_path):
    with mail_servers() as mail, radicale(tmp_path) as calendar, synapse(tmp_path) as matrix:
        yield mail.account(), calendar, matrix


async def test_each_effect_happens_once_and_undo_removes_the_entry(tmp_path, model, services):
    box, calendar, matrix = services
    bot, owner = matrix.register("bot"), matrix.register("owner")
    model.script = bookkeeper = Bookkeeper()

    def shown(words):
        return [(id, text) for id, text in owner.shown(room, bot.id).items() if words in text]

    async def sees(words):
        return (await until(lambda: shown(words), f"{words!r} on Matrix"))[0]

    async with running(lambda: Embedded(tmp_path, model.url)) as cluster:
        dav = calendar.values
        await asyncio.gather(
            vagus(cluster, "connect", "mail", *box.options, **box.environment),
            vagus(
                cluster,
                "connect",
                "calendar",
                *(f"--{name}={dav[name]}" for name in ("address", "user")),
                CALENDAR_PASSWORD=dav["password"],
            ),
            vagus(
                cluster,
                "connect",
                "matrix",
                f"--api-url={matrix.url}",
                f"--owner={owner.id}",
                MATRIX_ACCESS_TOKEN=bot.token,
            ),
        )
        await cluster.await_bodies("mail", "calendar", "matrix")
        room = owner.room_with(bot.id)
        owner.say(room, "!tasks")
        await sees("No task is open.")
        await vagus(cluster, "when", "add", "mail", "new_mail", RULE, "--if", "attachments=*.pdf")

        invoice = pdf([(72, 700, "Invoice 42"), (72, 680, "Due on 2031-03-14")])
        mail = letter("Your invoice", "It is attached.", files={"invoice.pdf": invoice})
        box.deliver(letter("Lunch?"), mail)
        try:
            await until(bookkeeper.halfway.is_set, "the entry in the calendar")
            # The bodies die with the brain.
            cluster.kill_all()
        finally:
            bookkeeper.go.set()
        cluster.start()

        request, question = await sees("Approval 1")
        assert "billing@shop.example" in question and "paid by 2031-03-14" in question
        assert box.sent == []
        assert cluster.crash("brain")
        owner.react(room, request, "✅")
        receipt, _ = await sees("Receipt")
        [task] = await get(cluster, "tasks")
        await done(cluster, task["id"])

        [entry], [reply] = calendar.events(), box.sent
        assert "SUMMARY:Pay invoice 42" in entry and "DTSTART;VALUE=DATE:20310314" in entry
        assert reply.recipients == ["billing@shop.example"]
        assert reply.message["In-Reply-To"] == mail["Message-ID"]

        owner.react(room, receipt, "↩️")
        await sees("Took back")

        assert calendar.events() == [] and len(box.sent) == 1
        once = ("Approval", "noted and answered", "Receipt", "Took back")
        assert [len(shown(words)) for words in once] == [1] * 4
        assert [each["name"] for each in await get(cluster, "events")].count("new_mail") == 2
