import pytest

from bodies.home_assistant.changes import ALL_ENTITIES, EACH_ENTITY, Changes
from bodies.home_assistant.house import Entity, Registered

SMOKE = {"device_class": "smoke"}


async def test_a_change_is_an_event_with_flat_fields(home, hub):
    assert [event.name for event in home.link.hello.traits.events] == ["state_changed"]
    await hub.call("light.turn_on", "light.kitchen_lights", brightness=10)
    await hub.call("light.turn_off", "light.kitchen_lights")
    events = await home.events_until("light.kitchen_lights", "off")
    assert [e for e in events if e["entity_id"] == "light.kitchen_lights"][-1] == {
        "entity_id": "light.kitchen_lights",
        "name": "Kitchen Lights",
        "domain": "light",
        "device_class": "",
        "area": "Kitchen",
        "from": "on",
        "to": "off",
        "unit": "",
        "changes": 1,
    }


async def test_chatter_dropouts_and_attributes_are_no_events(home, hub):
    await hub.put(
        *(("sensor.power", str(watts)) for watts in range(50)),
        *(("binary_sensor.hall", state, {"device_class": "motion"}) for state in ("off", "on")),
        *(("lock.shed", state) for state in ("locked", "unavailable", "unknown", "locked")),
        ("lock.shed", "locked", {"battery": 3}),
        ("event.bell", "unknown"),
        ("event.bell", "2026-01-01T10:00:00", {"event_type": "ring"}),
    )
    events = await home.events_until("event.bell", "2026-01-01T10:00:00")
    assert [event["event_type"] for event in events] == ["ring"]


@pytest.mark.parametrize(
    "home", [{"watched": {"sensor.*_battery": True, "lock.*": False}}], indirect=True
)
async def test_the_owner_changes_what_is_watched(home, hub):
    ids = ["lock.shed", "sensor.tank", "sensor.rain", "sensor.bell_battery"]
    await hub.put(*((id, "1") for id in ids))
    await home.caught_up()
    assert "watched: no" in await home.done("get_state", entity="sensor.tank")
    await home.done("watch_entity", entity="tank")
    await hub.put(*((id, "2") for id in ids))
    events = await home.events_until("sensor.bell_battery", "2")
    assert [event["entity_id"] for event in events] == ["sensor.tank", "sensor.bell_battery"]
    assert home.saved.read().watched["sensor.tank"]


@pytest.mark.parametrize("home", [{"watched": {"sensor.*": True}}], indirect=True)
async def test_2000_chatty_entities_neither_flood_the_journal_nor_hide_a_fire(home, hub):
    await hub.put(("binary_sensor.attic", "off", SMOKE))
    for round in range(3):
        await hub.put(*((f"sensor.meter_{n}", str(round)) for n in range(2_000)))
    await hub.put(("binary_sensor.attic", "on", SMOKE))
    assert 100 < len(await home.events_until("binary_sensor.attic", "on")) < 150


def light(number, state):
    return Entity(f"light.l{number}", state, {}, "", Registered())


def test_a_flapping_entity_is_folded_and_its_last_state_is_not_lost():
    changes, (burst, interval) = Changes(), EACH_ENTITY
    noted = [changes.note(light(0, ("off", "on")[n % 2]), {}, 0) for n in range(100)]
    assert len(list(filter(None, noted))) == burst
    assert changes.due(interval - 1) == []
    (folded,) = changes.due(interval)
    assert (folded["from"], folded["to"], folded["changes"]) == ("off", "on", 99 - burst)
    assert changes.due(10 * interval) == []


def test_a_day_of_chatter_stays_within_the_allowance_and_starves_no_entity():
    changes, (burst, interval), events = Changes(), ALL_ENTITIES, []
    for second in range(0, 86_400, 300):
        for number in range(100 + 50):
            events.append(changes.note(light(number, str(second)), {}, second))
        events += changes.due(second + 299)
    events = list(filter(None, events))
    assert len(events) <= burst + 86_400 / interval
    assert len({event["entity_id"] for event in events[-1_000:]}) == 150
