import asyncio
import signal
import sqlite3
import sys
import threading
import time

import pytest

from tests.harness.full_disk import full_disk, on_linux
from tests.vagus.sdk.brain import until
from vagus import CallContext, NeedsApproval
from vagus.sdk import calls
from vagus.sdk.journal import Journal
from vagus.sdk.protocol import MAX_FRAME_BYTES


class Slow:
    """An async tool that runs until it is let go."""

    def __init__(self, body, name="slow", **options):
        self.runs = 0
        self.go = asyncio.Event()
        body.tool(self.run, name=name, **{"effect": "write", **options})

    async def run(self):
        self.runs += 1
        await self.go.wait()
        return "finished"

    async def started(self, runs=1):
        await until(lambda: self.runs == runs)


@pytest.fixture
def notes(body):
    written = []

    def erase(text: str):
        written.remove(text)
        return f"erased {text}"

    @body.tool(effect="write", undo=erase)
    def note(text: str, call: CallContext):
        written.append(text)
        call.undo_data = None if text == "ink" else text
        if text == "smudge":
            raise RuntimeError("the pen ran dry")
        return len(written)

    return written


async def test_a_repeated_call_gets_its_first_result_even_after_a_restart(stage, body, notes):
    link = await stage.join(body)
    first = await link.call("note", {"text": "milk"}, id="a")
    assert (first.status, first.text) == ("done", "1")
    assert await link.call("note", {"text": "milk"}, id="a") == first
    link = await stage.restart(body)
    assert await link.call("note", {"text": "milk"}, id="a") == first
    assert notes == ["milk"]


async def test_a_call_from_before_the_journal_began_is_not_run_again(stage, body, notes):
    link = await stage.join(body)

    assert (await link.call("note", {"text": "milk"}, sent_before=3_600)).status == "unknown"
    assert (await link.call("note", {"text": "eggs"}, sent_before=0)).status == "done"
    assert notes == ["eggs"]


async def test_an_id_used_with_other_arguments_is_refused(stage, body, notes):
    link = await stage.join(body)
    first = await link.call("note", {"text": "milk"}, id="a")
    assert (await link.call("note", {"text": "eggs"}, id="a")).status == "failed"
    assert await link.call("note", {"text": "milk"}, id="a") == first
    assert notes == ["milk"]


async def test_repeats_join_a_running_call_which_outlives_its_connection(stage, body):
    slow = Slow(body)
    link = await stage.join(body)
    for _ in range(3):
        await link.start("a", "slow")
    await slow.started()
    await link.socket.close()
    link = await stage.brain.joined()
    await link.assert_quiet()
    slow.go.set()
    assert (await link.receive()).text == "finished"
    await link.assert_quiet()
    assert slow.runs == 1


async def test_a_cancelled_write_stays_cancelled(stage, body):
    slow = Slow(body)
    link = await stage.join(body)
    await link.start("a", "slow")
    await slow.started()
    await link.send("cancel", id="a")
    cancelled = await link.receive()
    assert cancelled.status == "cancelled"
    assert await link.call("slow", id="a") == cancelled
    await link.send("cancel", id="a")
    assert await link.receive() == cancelled
    await link.send("cancel", id="never-seen")
    await link.assert_quiet()
    assert slow.runs == 1


@pytest.mark.parametrize("options", [{"effect": "read"}, {"resumable": True}])
async def test_a_repeatable_call_runs_again_after_a_cancel_or_a_restart(stage, body, options):
    slow = Slow(body, **options)
    link = await stage.join(body)
    await link.start("a", "slow")
    await slow.started()
    await link.send("cancel", id="a")
    await link.assert_quiet()
    await link.start("a", "slow")
    await slow.started(2)
    link = await stage.restart(body)
    slow.go.set()
    assert (await link.call("slow", id="a")).status == "done"
    assert (await link.call("slow", id="a")).status == "done"
    assert slow.runs == 3


async def test_an_exclusive_resource_serves_one_call_and_a_queued_one_can_be_withdrawn(stage, body):
    walk, dig = Slow(body, "walk", exclusive="avatar"), Slow(body, "dig", exclusive="avatar")
    look = Slow(body, "look")
    link = await stage.join(body)
    for name in ("walk", "dig", "look"):
        await link.start(name, name)
    await look.started()
    assert (walk.runs, dig.runs) == (1, 0)
    await link.send("cancel", id="dig")
    await link.assert_quiet()
    walk.go.set()
    dig.go.set()
    assert (await link.receive()).id == "walk"
    await link.assert_quiet()
    assert dig.runs == 0
    assert (await link.call("dig", id="dig")).status == "done"


async def test_calls_take_turns_on_one_thing_and_with_a_write_that_may_change_any(stage, body):
    started, go = [], asyncio.Event()

    @body.tool(effect="write", group="files", resource="path")
    async def write(path: str):
        started.append(path)
        await go.wait()

    @body.tool(effect="write", group="files")
    async def tidy():
        started.append("tidy")

    link = await stage.join(body)
    assert link.hello.tools[0].resource == "path"
    for number, path in enumerate(["notes/A.txt", "b.txt", ".\\a.TXT"]):
        await link.start(f"w{number}", "write", {"path": path})
    await link.start("t", "tidy")
    await link.start("w3", "write", {"path": "c.txt"})
    await link.assert_quiet()
    assert started == ["notes/A.txt", "b.txt"]
    go.set()
    assert {(await link.receive()).status for _ in range(5)} == {"done"}
    assert started[2:] == [".\\a.TXT", "tidy", "c.txt"]


async def test_many_plain_functions_run_side_by_side(stage, body):
    together = threading.Barrier(40)
    body.tool(lambda: together.wait(30), name="meet", effect="read")
    link = await stage.join(body)
    for number in range(40):
        await link.start(f"m{number}", "meet")
    assert {(await link.receive()).status for _ in range(40)} == {"done"}


async def test_a_plain_function_runs_on_through_a_cancel(stage, body):
    started, go = threading.Event(), threading.Event()

    @body.tool(effect="write", timeout=0.3)
    def pour():
        started.set()
        go.wait(30)
        return "poured"

    link = await stage.join(body)
    await link.start("a", "pour")
    await until(started.is_set)
    await link.send("cancel", id="a")
    await asyncio.sleep(0.3)
    await link.assert_quiet()
    go.set()
    assert (await link.receive()).text == "poured"


@pytest.mark.parametrize("effect, status", [("read", "failed"), ("write", "unknown")])
async def test_a_tool_is_stopped_at_its_timeout(stage, body, effect, status):
    Slow(body, effect=effect, timeout=0.3)
    result = await (await stage.join(body)).call("slow")
    assert result.status == status
    assert "stopped at its limit of 0.3 seconds" in result.text


@pytest.mark.parametrize("delay", ["avatar", "check", "too late"])
async def test_a_call_that_cannot_start_in_time_never_starts(stage, body, delay):
    walk = Slow(body, "walk", exclusive="avatar")

    async def check():
        await walk.go.wait()

    options = {"avatar": {"exclusive": "avatar"}, "check": {"check": check}}.get(delay, {})
    dig = Slow(body, "dig", timeout=0.3, **options)
    link = await stage.join(body)
    await link.start("walk", "walk")
    await walk.started()
    late = await link.call("dig", id="dig", age=0.3 if delay == "too late" else 0)
    assert (late.status, late.untouched) == ("failed", True)
    assert "did not start" in late.text and delay in late.text
    walk.go.set()
    assert (await link.receive()).id == "walk"
    link = await stage.restart(body)
    assert await link.call("dig", id="dig") == late
    assert dig.runs == 0


async def test_a_call_that_ran_before_is_not_called_untouched_when_it_is_late(stage, body):
    slow = Slow(body, resumable=True, timeout=60)
    link = await stage.join(body)
    await link.start("a", "slow")
    await slow.started()
    late = await (await stage.restart(body)).call("slow", id="a", age=60)
    assert (late.status, late.untouched, slow.runs) == ("failed", False, 1)


@pytest.mark.parametrize("brain", ["is cut off", "falls silent"])
async def test_a_waiting_call_starts_only_if_the_brain_still_asks(stage, body, monkeypatch, brain):
    walk, dig = Slow(body, "walk", exclusive="avatar"), Slow(body, "dig", exclusive="avatar")
    link = await stage.join(body)
    await link.start("walk", "walk")
    await link.start("dig", "dig")
    await link.assert_quiet()
    with monkeypatch.context() as patch:
        if brain == "is cut off":
            await link.socket.close()
            link = await stage.brain.joined()
        else:
            patch.setattr(calls, "ABANDONED_SECONDS", 0)
        walk.go.set()
        dig.go.set()
        assert (await link.receive()).id == "walk"
        await link.assert_quiet()
    assert dig.runs == 0
    assert (await link.call("dig", id="dig")).status == "done"


async def test_a_shutdown_mid_call_stores_no_false_result(stage, body, monkeypatch):
    monkeypatch.setattr(calls, "GRACE_SECONDS", 0.05)
    started, go = [], threading.Event()

    @body.tool(effect="write")
    async def fussy():
        started.append("fussy")
        try:
            await asyncio.Event().wait()
        finally:
            raise ConnectionError("closed while cleaning up")

    @body.tool(effect="write")
    def stuck():
        started.append("stuck")
        go.wait(30)

    link = await stage.join(body)
    await link.start("fussy", "fussy")
    await link.start("stuck", "stuck")
    await until(lambda: len(started) == 2)
    link = await stage.restart(body)
    go.set()
    assert [(await link.call(name, id=name)).status for name in started] == ["unknown"] * 2
    assert len(started) == 2


async def test_a_tool_whose_own_wait_is_cancelled_fails(stage, body):
    @body.tool(effect="write")
    async def jilted():
        inner = asyncio.get_running_loop().create_future()
        inner.cancel()
        await inner

    assert (await (await stage.join(body)).call("jilted")).status == "failed"


async def test_a_risky_tool_waits_for_approval(stage, body):
    opened = []

    @body.tool
    def unlock():
        opened.append(True)

    link = await stage.join(body)
    assert (await link.call("unlock", id="a")).status == "needs_approval"
    assert not opened
    assert (await link.call("unlock", id="a", approved=True)).status == "done"
    assert (await link.call("unlock", id="a")).status == "done"
    assert opened == [True]


async def test_a_check_asks_for_approval_by_the_arguments(stage, body):
    def too_hot(degrees: int):
        return NeedsApproval(f"{degrees} is hot.", like="heat above 60") if degrees > 60 else None

    @body.tool(effect="write", check=too_hot)
    def heat(degrees: int, minutes: int = 5):
        return degrees

    link = await stage.join(body)
    assert (await link.call("heat", {"degrees": "40"})).text == "40"
    asked = await link.call("heat", {"degrees": 90}, id="a")
    assert (asked.status, asked.text) == ("needs_approval", "90 is hot.")
    assert asked.like == "heat above 60"
    assert (await link.call("heat", {"degrees": 90}, id="a", approved=True)).text == "90"


async def test_a_call_is_undone_once_whatever_the_id(stage, body, notes):
    link = await stage.join(body)
    await link.call("note", {"text": "milk"})
    assert (await link.call("note", {"text": "milk"}, id="a")).undoable
    link = await stage.restart(body)
    await link.send("undo", id="u1", call="a")
    await link.send("undo", id="u2", call="a")
    first, second = await link.receive(), await link.receive()
    assert (first.id, first.text) == ("u1", "erased milk")
    assert (second.status, second.text) == ("done", "Its undo has already run: erased milk")
    link = await stage.restart(body)
    assert await link.undo("a", id="u1") == first
    assert "already" in (await link.undo("a")).text
    assert notes == ["milk"]


async def test_only_calls_that_left_undo_data_can_be_undone(stage, body, notes):
    link = await stage.join(body)
    ink = await link.call("note", {"text": "ink"})
    smudge = await link.call("note", {"text": "smudge"})
    assert (ink.undoable, smudge.status, smudge.undoable) == (False, "failed", True)
    for call in (ink.id, "never-seen"):
        assert (await link.undo(call)).status == "failed"
    assert (await link.undo("itself", id="itself")).status == "failed"
    assert (await link.undo(smudge.id)).status == "done"
    assert notes == ["ink"]


async def test_a_glance_is_a_fresh_read_that_knows_the_folder(stage, body):
    @body.glance
    def around(call: CallContext):
        return f"in {call.folder.name}"

    link = await stage.join(body)
    assert [(tool.name, tool.effect) for tool in link.hello.tools] == [("glance", "read")]
    assert (await link.call("glance", id="g", folder="/pantry")).text == "in pantry"
    assert (await link.call("glance", id="g", folder="/cellar")).text == "in cellar"


async def test_a_huge_result_crosses_the_socket_cut_to_fit(stage, body):
    body.tool(lambda: "汉\n" * (MAX_FRAME_BYTES // 4), name="flood", effect="write")
    result = await (await stage.join(body)).call("flood")
    assert result.status == "done"
    assert "Cut to fit" in result.text[-100:]


async def test_nothing_is_done_when_the_journal_cannot_be_written(stage, body, notes, monkeypatch):
    def full(*_, **__):
        raise sqlite3.OperationalError("database or disk is full")

    monkeypatch.setattr(Journal, "write", full)
    result = await (await stage.join(body)).call("note", {"text": "milk"})
    assert (result.status, notes) == ("failed", [])
    assert "disk is full" in result.text


async def test_old_entries_are_pruned_with_their_undo_files(stage, body):
    folders = {}

    @body.tool(effect="write", undo=lambda data: None)
    def keep(call: CallContext):
        call.undo_folder.mkdir(parents=True)
        call.undo_data, folders[call.id] = 1, call.undo_folder

    link = await stage.join(body)
    await link.call("keep", id="old")
    await link.call("keep", id="new")
    await stage.stop(body)
    journal = sqlite3.connect(stage.home / "bodies/kitchen/journal.db")
    with journal:
        journal.execute("UPDATE calls SET time = ? WHERE id = 'old'", [time.time() - 91 * 86_400])
    link = await stage.join(body)
    await until(lambda: journal.execute("SELECT id FROM calls").fetchall() == [("new",)])
    journal.close()
    assert (folders["old"].exists(), folders["new"].exists()) == (False, True)
    assert "no record" in (await link.undo("old")).text


PROGRAM = """
import sys, time
from vagus import Body

body = Body("kitchen")

@body.tool(effect="write")
def work(name: str, seconds: float = 0):
    with open(sys.argv[1], "a") as effects:
        print(name, file=effects)
    time.sleep(seconds)

body.run()
"""


async def test_a_body_killed_mid_call_repeats_no_effect(stage, tmp_path):
    effects = tmp_path / "effects"
    process = await stage.spawn("-c", PROGRAM, effects)
    link = await stage.brain.joined()
    done = await link.call("work", {"name": "one"}, id="1")
    await link.start("2", "work", {"name": "two", "seconds": 100})
    await until(lambda: "two" in effects.read_text())
    process.kill()
    await process.wait()

    await stage.spawn("-c", PROGRAM, effects)
    link = await stage.brain.joined()
    assert await link.call("work", {"name": "one"}, id="1") == done
    assert (await link.call("work", {"name": "two", "seconds": 100}, id="2")).status == "unknown"
    assert effects.read_text().split() == ["one", "two"]


@on_linux
async def test_a_call_waits_for_room_on_a_full_disk_until_its_deadline(stage, tmp_path):
    process = await stage.spawn("-c", PROGRAM, tmp_path / "effects")
    link = await stage.brain.joined()
    await link.call("work", {"name": "one"})
    with full_disk(process.pid):
        await link.start("2", "work", {"name": "two"})
        await link.send("message", id="m", text="Hello")
        assert (await link.receive()).type == "ack"
        late = await link.call("work", {"name": "three"}, id="3", age=298)
        assert (late.id, late.status, late.untouched) == ("3", "failed", True)
        assert "The disk is full" in late.text
    assert (await link.call("work", {"name": "two"}, id="2")).status == "done"
    assert (tmp_path / "effects").read_text().split() == ["one", "two"]


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
async def test_a_body_told_to_stop_mid_call_leaves_quietly(stage, tmp_path, stop):
    # A test run in the background inherits an ignored SIGINT.
    heed = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    process = await stage.spawn("-c", heed + PROGRAM, tmp_path / "effects")
    link = await stage.brain.joined()
    await link.start("1", "work", {"name": "one", "seconds": 100})
    await until((tmp_path / "effects").exists)
    process.send_signal(stop)
    _, errors = await process.communicate()
    assert process.returncode == 0
    assert errors.decode().splitlines() == [f"Joined {stage.brain.url} as kitchen."]
