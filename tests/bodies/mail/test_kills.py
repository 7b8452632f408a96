"""The body as a process, which dies right after the server has carried out a command."""

import json

import pytest

from tests.bodies.mail.ways import letters

pytestmark = pytest.mark.slow

DYING = """
import json, os, smtplib, sys
from pathlib import Path
from imapclient import IMAPClient
from bodies.mail import run
from vagus.sdk import Start, run_until_stopped

name, values = sys.argv[1:]
kind = smtplib.SMTP if hasattr(smtplib.SMTP, name) else IMAPClient
real = getattr(kind, name)
setattr(kind, name, lambda *given, **more: (real(*given, **more), os._exit(9)))
run_until_stopped(run.serve(Start("mail", Path(os.environ["VAGUS_HOME"]), json.loads(values))))
"""
NOTE = {"to": ["a@x.example"], "subject": "Note", "text": "Hello"}


async def dying_after(mail, command):
    process = await mail.stage.spawn("-c", DYING, command, json.dumps(mail.box.values))
    await mail.joined()
    return process


async def killed_in(mail, process, tool, **arguments):
    """The call's result, from the next start."""
    await mail.link.start("killed", tool, arguments)
    assert await process.wait() == 9
    await mail.start()
    # Any call waits for the recovery. A real brain would repeat its own until then.
    await mail.found()
    return await mail.call(tool, frame={"id": "killed"}, **arguments)


@pytest.mark.parametrize(
    ("box", "command"), [("", "move"), ("IMAP4rev1", "copy")], indirect=["box"]
)
async def test_a_killed_move_is_finished_and_can_be_undone(idle, box, command):
    box.deliver(*letters("a", "b"))
    process = await dying_after(idle, command)
    ids = list((await idle.ids()).values())

    moved = await killed_in(idle, process, "move", ids=ids, folder="Archive")

    assert (moved.status, box.subjects(), box.subjects("Archive")) == ("done", [], ["a", "b"])
    await idle.undo(moved)
    assert (box.subjects(), box.subjects("Archive")) == (["a", "b"], [])


async def test_a_killed_undo_is_finished(idle, box):
    box.deliver(*letters("a"))
    process = await dying_after(idle, "remove_flags")
    flagged = await idle.done("flag", ids=list((await idle.ids()).values()), starred=True)

    await idle.link.send("undo", id="killed", call=flagged.id)
    assert await process.wait() == 9
    await idle.start()
    await idle.link.send("undo", id="killed", call=flagged.id)

    undone = await idle.result("killed")
    assert undone.status == "done" and box.messages()[0][1] == set()
    await idle.undo(undone)
    assert box.messages()[0][1] == {"\\Flagged"}


async def test_a_killed_draft_is_saved_once(idle, box):
    saved = await killed_in(idle, await dying_after(idle, "append"), "draft", **NOTE)

    assert saved.undoable and box.subjects("Drafts") == ["Note"]


@pytest.mark.parametrize(
    ("command", "status"), [("mail", "done"), ("data", "unknown"), ("append", "done")]
)
async def test_a_killed_send_goes_once(idle, box, command, status):
    result = await killed_in(idle, await dying_after(idle, command), "send", **NOTE)

    assert (result.status, len(box.sent)) == (status, 1)
