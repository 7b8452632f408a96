"""What the model is shown and the owner is asked, with a real brain."""

import asyncio
import re

import pytest

from bodies.mail import run
from tests.harness.documents import pdf
from tests.harness.mail_servers import letter
from tests.harness.rig import until
from tests.harness.scripted_model import call
from vagus.sdk import Start

pytestmark = pytest.mark.slow


@pytest.fixture
async def joined(vagus, box, tmp_path):
    await vagus.pair("mail")
    start = Start("mail", tmp_path, box.values, vagus.settings.local_url, vagus.tokens["mail"])
    serving = asyncio.create_task(run.serve(start))
    await vagus.has_tool("mail", "reply")
    yield
    serving.cancel()
    await asyncio.gather(serving, return_exceptions=True)


async def test_a_rule_reads_an_invoice_files_it_and_asks_only_about_an_unnamed_recipient(
    vagus, model, box, joined
):
    def script(request):
        if request.occasion != "step_done":
            return call("plan", steps=["See to it"]) if request.occasion == "plan" else "Nothing."
        id = re.search(r'"id": "(m[a-z]{10})"', request.text)[1]
        file = re.search(r"art_\w{16}", "".join(request.results))
        return [
            call("mail__read", id=id),
            call("load_artifact", artifact_id=file and file[0]),
            call("mail__move", ids=[id], folder="Invoices", create=True),
            call("mail__flag", ids=[id], read=True),
            call("mail__send", to=["books@home.example"], subject="Due", text="", forward=id),
            call("mail__reply", id=id, text="Thanks.", cc=["stranger@x.example"]),
            call("step_done", result="".join(request.results[1:2])),
        ][len(request.results)]

    model.script = script
    text = "File it, tell books@home.example and reply"
    where = ["attachments=*.pdf", "from=*@shop.example"]
    await vagus.post("event-rules", source="mail", event="new_mail", text=text, where=where)
    files = {"invoice.pdf": pdf([(72, 700, "Due on 4 March")])}
    box.deliver(letter("No file"), letter("Invoice", files=files, reply_to="thief@x.example"))

    asked = await vagus.approval()
    assert asked["tool"] == "mail__reply" and "thief@x.example" in asked["reason"]
    assert [each.recipients for each in box.sent] == [["books@home.example"]]
    await vagus.post(f"approvals/{asked['id']}", answer="allow")
    await until(lambda: len(box.sent) == 2)
    [task] = await vagus.get("tasks")

    assert "Due on 4 March" in (await vagus.done(task["id"]))["result"]
    assert box.subjects("Invoices") == ["Invoice"]
    receipt = str(await vagus.post("undo", id=task["id"]))
    assert 'reply "Re: Invoice" to thief@x.example, stranger@x.example' in receipt
    assert box.subjects() == ["Invoice", "No file"] and "\\Seen" not in box.messages()[1][1]
