import asyncio
import threading
from types import SimpleNamespace

import pytest

from bodies.calendar import run
from bodies.calendar.changes import Change, Changes, Plan, Step, _saved
from tests.bodies.as_a_script import data_from
from tests.bodies.calendar import samples
from tests.bodies.calendar.relay import HANG_UP
from tests.vagus.sdk.brain import PATIENCE, until
from vagus import UnknownOutcomeError

NEW = {"title": "Invoice due", "start": "2041-03-25"}


def edit_elsewhere(server, old, new):
    (file,) = server.files.glob("personal/*.ics")
    server.put(f"personal/{file.name}", file.read_text().replace(old, new))


async def test_several_changes_to_one_event_are_undone_in_order_and_redone(agenda):
    added = await agenda.done("add_event", **NEW)
    id = await agenda.id_at("03-25")
    moved = await agenda.done("change_event", id=id, start="2041-03-26")
    removed = await agenda.done("remove_event", id=id)
    results = (removed, moved, added)

    assert [(line.verb, line.what) for result in results for line in result.bulk] == [
        ("deleted", '"Invoice due", Tue 2041-03-26, all day, in Personal'),
        ("moved", '"Invoice due", Tue 2041-03-26, all day, in Personal'),
        ("made", '"Invoice due", Mon 2041-03-25, all day, in Personal'),
    ]
    assert await agenda.preview(*results) == ["", "", ""]
    undos = []
    for result, starts in zip(results, (["03-26"], ["03-25"], []), strict=True):
        undos.insert(0, await agenda.undo(result))
        assert await agenda.starts() == starts
    assert "Mon 2041-03-25" in undos[1].bulk[0].what
    for undo, starts in zip(undos, (["03-25"], ["03-26"], []), strict=True):
        await agenda.undo(undo)
        assert await agenda.starts() == starts


async def test_an_undo_leaves_what_someone_has_edited_and_can_be_tried_again(agenda):
    added = await agenda.done("add_event", **NEW)
    edit_elsewhere(agenda.server, "Invoice due", "Paid")

    assert "Someone has edited" in (await agenda.preview(added))[0]
    assert (await agenda.link.undo(added.id)).status == "failed"
    assert "SUMMARY:Paid" in agenda.server.events()[0]
    edit_elsewhere(agenda.server, "Paid", "Invoice due\nX-MOZ-LASTACK:20410325T000000Z")
    await agenda.undo(added)
    assert agenda.server.events() == []


async def test_an_edit_in_the_last_moment_is_not_overwritten_and_half_a_change_goes(agenda):
    agenda.put(samples.GOOGLE)
    id, (file,) = await agenda.id_at("04-01"), agenda.server.files.glob("personal/*.ics")

    def edit(method, path):
        if method == "PUT" and "event" in path:
            text = file.read_text().replace("SUMMARY:Yoga", "SUMMARY:Pilates")
            agenda.server.put(f"personal/{file.name}", text)

    agenda.relay.before = edit

    said = await agenda.refusal("change_event", id=id, scope="following", title="Mine")

    assert "Someone has edited" in said and len(agenda.server.events()) == 1
    assert {each["title"] for each in await agenda.events()} == {"Pilates"}


async def test_a_lost_answer_is_looked_into_and_nothing_is_sent_twice(agenda):
    agenda.relay.after = lambda method, path: method == "PUT" and HANG_UP

    added = await data_from(agenda.link, "add_event", **NEW)

    assert [each["id"] for each in await agenda.events()] == [added["id"]]
    assert len(agenda.relay.writes) == 1


async def test_a_change_that_cannot_be_looked_into_is_unknown_and_can_be_undone(agenda):
    agenda.relay.after = lambda method, path: agenda.relay.writes and HANG_UP

    result = await agenda.call("add_event", **NEW)

    assert result.status == "unknown" and len(agenda.server.events()) == 1
    agenda.relay.reset()
    await agenda.undo(result)
    assert agenda.server.events() == []


async def test_a_recovery_that_fails_halfway_does_not_take_the_only_copy_back(idle, tmp_path):
    idle.put(samples.APPLE)
    (text,), (file,) = idle.server.events(), idle.server.files.glob("personal/*.ics")
    new, old = (f"{idle.relay.url}/owner/personal/{name}" for name in (file.name, "gone.ics"))
    steps = (Step(url=new, before=None, after=text), Step(url=old, before=text, after=None))
    call = SimpleNamespace(id="cut", undo_folder=tmp_path)
    _saved(call).write(Plan(change=Change(steps=steps)))
    idle.relay.before = lambda method, path: "gone" in path and (500, {})

    async with run._account(idle.settings()) as account:
        with pytest.raises(UnknownOutcomeError):
            await Changes(account).recover(call)

    assert idle.server.events() == [text]


@pytest.mark.slow
@pytest.mark.parametrize("moment", ["before", "after"])
async def test_a_body_that_is_killed_between_two_writes_finishes_them(idle, moment):
    idle.put(samples.GOOGLE)
    before, reached, killed = idle.server.events(), threading.Event(), threading.Event()
    values = idle.settings().values
    options = [f"--{name}={values[name]}" for name in ("address", "user", "zone")]

    async def spawn():
        command = ("-m", "vagus", "body", "calendar", *options)
        process = await idle.stage.spawn(*command, CALENDAR_PASSWORD=values["password"])
        idle.link = await idle.stage.brain.joined()
        return process

    def stall(method, path):
        if method == "PUT" and not reached.is_set():
            reached.set()
            killed.wait(PATIENCE)
            return HANG_UP

    process = await spawn()
    setattr(idle.relay, moment, stall)
    change = {"id": await idle.id_at("04-01"), "scope": "following", "title": "New"}
    await idle.link.start("cut", "change_event", change)
    await until(reached.is_set)
    process.kill()
    await asyncio.wait_for(process.wait(), PATIENCE)
    killed.set()
    await spawn()

    result = await idle.link.call("change_event", change, id="cut")
    await idle.link.start("probe", "no-such-tool")
    while (await idle.link.receive()).id != "probe":
        pass

    assert result.status == "done", result.text
    assert [each["title"] for each in await idle.events()] == ["Yoga"] * 3 + ["New"] * 2
    await idle.undo(result)
    assert idle.server.events() == before
