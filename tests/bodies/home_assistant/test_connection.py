import asyncio
import json
import stat

import pytest

from bodies.home_assistant import forget
from bodies.home_assistant.options import Options, origin, patterns, saved_options, verdict
from bodies.home_assistant.run import verify
from tests.vagus.sdk.brain import until
from vagus import VagusError
from vagus.sdk import Start

COMMAND = ("-m", "vagus", "body", "home-assistant")


async def test_the_body_is_away_with_home_assistant_and_reports_what_it_missed(home, hub, caplog):
    await hub.put(("lock.shed", "locked"), ("lock.barn", "locked"))
    await home.caught_up()
    hub.unplug()
    await home.link.socket.wait_closed()
    await hub.put(("lock.shed", "unlocked"))
    await until(lambda: "is not reached" in caplog.text)
    hub.plugged_in = True
    await home.joined()
    (event,) = await home.events_until("lock.shed", "unlocked")
    assert event["from"] == "locked"
    assert ": unlocked" in await home.done("get_state", entity="shed")


async def test_a_call_whose_answer_is_lost_is_unknown_and_not_made_again(home, hub):
    await home.caught_up()
    hub.unplug_after_sending = True
    toggle = {"service": "light.toggle", "entities": "light.bed_light"}
    await home.link.start("lost", "call_service", toggle)
    await home.link.socket.wait_closed()
    hub.unplug_after_sending, hub.plugged_in = False, True
    await home.joined()
    before = (await hub.state("light.bed_light"))["state"]
    await home.link.start("lost", "call_service", toggle)
    result = await home.result()
    assert (result.status, "read the state" in result.text) == ("unknown", True)
    assert (await hub.state("light.bed_light"))["state"] == before


async def test_it_does_not_join_before_home_assistant_is_there(idle, hub, fake, caplog):
    hub.unplug()
    fake.phase = "STARTING"
    await idle.start()
    await until(lambda: "Start it, or check the address" in caplog.text)
    assert idle.saved.read().token == ""
    joining = asyncio.create_task(idle.joined())
    hub.plugged_in = True
    await asyncio.sleep(0)
    assert not joining.done()
    fake.phase = "RUNNING"
    await joining
    assert "lock.front_door" in await idle.done("find_entities", domain="lock")


async def test_a_token_that_is_deleted_ends_the_body_with_its_mend(home, hub):
    await hub.ask("test/revoke", token=hub.token)
    with pytest.raises(VagusError, match=r"wrong, expired or deleted.*long-lived.*--login") as told:
        await home.serving
    assert hub.token not in str(told.value)


async def test_the_command_remembers_a_good_token_and_a_wrong_one_does_not_replace_it(stage, hub):
    command = (*COMMAND, "--name", "Beach house/2")
    given = ("--address", f"{hub.address}/lovelace/0", "--risky", "Light")
    process = await stage.spawn(*command, *given, HOME_ASSISTANT_TOKEN=f" {hub.token}\r\n")
    await stage.brain.joined()
    process.terminate()
    await process.wait()
    process = await stage.spawn(*command, HOME_ASSISTANT_TOKEN="wrong")
    said = (await process.communicate())[1].decode()
    assert (process.returncode, said.count("\n")) == (1, 1)
    assert "refused the token" in said
    file = stage.home / "bodies" / "Beach_house_2" / "home_assistant.json"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert json.loads(file.read_text()) == {
        "address": hub.address,
        "token": hub.token,
        "watched": {},
        "harmless": {"light.*": False},
    }


async def test_disconnecting_erases_the_token_and_keeps_what_is_risky(hub, tmp_path):
    start = Start("home", tmp_path, {"address": hub.address, "access_token": hub.token})
    assert await verify(start) == hub.address
    saved = saved_options(start.folder)
    saved.write(Options(address=hub.address, token=hub.token, harmless={"switch.gate": False}))

    forget(start.folder)

    assert saved.read() == Options(harmless={"switch.gate": False})


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("homeassistant.local", "http://homeassistant.local:8123"),
        (" 192.0.2.7:80 ", "http://192.0.2.7:80"),
        ("HTTPS://Home.example/lovelace/0?edit=1", "https://home.example"),
        ("ws://[::1]:8123/api/websocket", "http://[::1]:8123"),
    ],
)
def test_an_address_is_read_as_people_paste_it(written, meant):
    assert origin(written) == meant


@pytest.mark.parametrize(
    "written", ["http://", "ftp://a", "a:port", "a b", "http://me:pw@a", "a..b"]
)
def test_a_wrong_address_is_named(written):
    with pytest.raises(VagusError, match="http://HOST:8123"):
        origin(written)


def test_the_closest_pattern_decides():
    assert patterns(["Sensor, light.hall", "*_battery"]) == ["sensor.*", "light.hall", "*_battery"]
    verdicts = {"light.hall": True, "light.*": False}
    found = [verdict(verdicts, id) for id in ("light.hall", "light.den", "fan.den")]
    assert found == [True, False, None]
    with pytest.raises(VagusError, match="not a pattern"):
        patterns(["Front Door"])
