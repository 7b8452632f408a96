import asyncio
import sys

import pytest

from vagus import Body, VagusError
from vagus.sdk import journal, protocol
from vagus.sdk.connection import retry_delay


async def test_a_body_waits_for_its_brain_and_rejoins_after_a_restart(stage, body):
    body.tool(lambda: "pong", name="ping", effect="read")
    for restart in range(2):
        await stage.brain.stop()
        if not restart:
            stage.serve(body)
        await asyncio.sleep(0.2)
        await stage.brain.start()
        assert (await (await stage.brain.joined()).call("ping")).text == "pong"


def test_retries_are_quick_for_a_minute_and_never_rare():
    assert all(0 < retry_delay(seconds) <= 2 for seconds in range(60))
    assert 2 < retry_delay(10**6) <= 15


@pytest.mark.parametrize(
    "code", [protocol.CLOSE_UNAUTHORIZED, protocol.CLOSE_REPLACED, protocol.CLOSE_BAD_HELLO]
)
async def test_a_final_close_stops_the_body_with_the_reason(stage, body, code):
    serving = stage.serve(body)
    await (await stage.brain.joined()).socket.close(code, "the reason")
    with pytest.raises(VagusError, match="the reason"):
        await serving


async def test_a_wrong_token_ends_the_program_with_one_line(stage):
    program = "from vagus import Body; Body('kitchen').run()"
    process = await stage.spawn("-c", program, VAGUS_TOKEN="wrong")
    _, errors = await process.communicate()
    [line] = errors.decode().splitlines()
    assert process.returncode == 1 and "refused this body's token" in line
    assert not list(stage.home.glob("bodies/*"))


@pytest.mark.parametrize(
    "given, cause",
    [
        ({"token": None}, "vagus pair kitchen"),
        ({"token": "two\nlines"}, "odd characters"),
        ({"url": "ftp://127.0.0.1"}, "http://HOST:PORT"),
        ({"url": "http://127.0.0.1:port"}, "http://HOST:PORT"),
    ],
)
async def test_bad_settings_name_the_mend(stage, given, cause):
    with pytest.raises(VagusError, match=cause):
        await Body("kitchen", **stage.pairing | given).serve()


async def test_a_pairing_is_remembered_privately(stage):
    first = Body("lamp", **stage.pairing)
    await (await stage.join(first)).assert_quiet()
    await stage.stop(first)
    if sys.platform != "win32":
        assert (stage.home / "bodies/kitchen/pairing.json").stat().st_mode & 0o777 == 0o600
    assert (await stage.join(Body("lamp", home=stage.home))).name == "kitchen"


async def test_two_bodies_of_one_kind_share_a_home_but_no_journal(stage):
    stage.brain.names["other"] = "hall"
    bodies = [Body("lamp", **stage.pairing | {"token": token}) for token in ("token", "other")]
    for number, body in enumerate(bodies):
        body.tool(lambda n=number: n, name="which", effect="write")
        assert (await (await stage.join(body)).call("which", id="a")).text == str(number)
    with pytest.raises(VagusError, match="hall and kitchen"):
        await Body("lamp", home=stage.home).serve()
    await stage.stop(bodies[1])
    assert (await stage.join(Body("hall", home=stage.home))).name == "hall"


async def test_pairing_again_keeps_the_journal(stage, body):
    body.tool(lambda: "first", name="work", effect="write")
    await (await stage.join(body)).call("work", id="a")
    await stage.stop(body)
    stage.brain.names = {"new": "kitchen"}
    again = Body("kitchen", **stage.pairing | {"token": "new"})
    again.tool(lambda: "second", name="work", effect="write")
    assert (await (await stage.join(again)).call("work", id="a")).text == "first"


async def test_a_second_start_is_refused_and_the_first_goes_on(stage, body, monkeypatch):
    monkeypatch.setattr(journal, "LOCK_WAIT_SECONDS", 0)
    link = await stage.join(body)
    await link.assert_quiet()
    with pytest.raises(VagusError, match="already running"):
        await Body("kitchen", **stage.pairing).serve()
    await link.assert_quiet()


async def test_a_damaged_journal_is_named_and_kept(stage, body):
    damaged = stage.home / "bodies/kitchen/journal.db"
    damaged.parent.mkdir(parents=True)
    damaged.write_text("not a database" * 100)
    with pytest.raises(VagusError, match="cannot be opened"):
        await body.serve()
    assert damaged.read_text() == "not a database" * 100


async def test_tools_come_and_go_from_any_thread(stage, body):
    link = await stage.join(body)
    await asyncio.to_thread(body.tool, lambda: "on", name="light", effect="read")
    assert [tool.name for tool in (await link.receive()).tools] == ["light"]
    assert (await link.call("light")).text == "on"
    body.remove_tool("light")
    assert (await link.receive()).tools == ()
    assert "no tool named light" in (await link.call("light")).text


async def test_malformed_frames_are_logged_and_unknown_ones_ignored(stage, body, caplog):
    body.tool(lambda text: text, name="echo", effect="write")
    link = await stage.join(body)
    malformed = ["{", b"\xff\xfe\xff", "[]", '{"type": "call"}', "[" * 100_000]
    for frame in [*malformed, '{"type": "from-the-future"}']:
        await link.socket.send(frame)
    await link.start("no spaces", "echo")
    assert (await link.call("echo", {"text": "\ud83d 😀"})).text == "\ufffd 😀"
    lines = [record.getMessage() for record in caplog.records if record.levelname == "WARNING"]
    assert len(lines) == len(malformed) + 1
    assert all(line.startswith("Ignored") and "\n" not in line for line in lines)
