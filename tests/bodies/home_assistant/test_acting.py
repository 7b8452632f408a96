import pytest

GARAGE, LOCK = "cover.garage_door", "lock.front_door"
BED, KITCHEN, DECOR = "light.bed_light", "light.kitchen_lights", "switch.decorative_lights"

ASKING = [
    ("lock.unlock", {"entities": "Front Door"}, LOCK),
    ("LOCK.Unlock ", {"entities": ["LOCK.FRONT_DOOR"]}, LOCK),
    ("lock.unlock", {"data": {"entity_id": LOCK}}, LOCK),
    ("lock.unlock", {"entities": "all"}, "is a lock"),
    ("lock.unlock", {"entities": "group.outer"}, LOCK),
    ("alarm_control_panel.alarm_disarm", {"entities": "security"}, "alarm_control_panel.security"),
    ("cover.open_cover", {"entities": f"cover.hall_window, {GARAGE}"}, GARAGE),
    ("cover.open_cover", {"area": "garage"}, GARAGE),
    ("cover.open_cover", {"area": "ground floor"}, GARAGE),
    ("cover.open_cover", {"device": "Garage Door"}, GARAGE),
    ("cover.open_cover", {"label": "Night"}, GARAGE),
    ("cover.open_cover", {"entities": "all"}, GARAGE),
    ("cover.open_cover", {"entities": "cover.everything"}, GARAGE),
    ("cover.open_cover", {"entities": "cover.kitchen_window"}, "may be a way in"),
    ("cover.open_cover", {"entities": "hall window", "data": {"area_id": "garage"}}, "area_id"),
    ("cover.open_cover", {"entities": "hall window", "data": {"label_id": "night"}}, "label_id"),
    ("cover.open_cover", {"entities": "hall window", "data": {"entity_id": "all"}}, GARAGE),
    ("homeassistant.toggle", {"area": "garage"}, GARAGE),
    ("homeassistant.toggle", {"entities": "group.outer"}, GARAGE),
    ("homeassistant.turn_on", {"entities": "scene.welcome"}, LOCK),
    ("homeassistant.turn_on", {"entities": "script.let_in"}, "script.let_in"),
    ("homeassistant.restart", {}, "not known to be harmless"),
    ("homeassistant.restart", {"entities": BED}, "not known to be harmless"),
    ("scene.turn_on", {"entities": "welcome"}, LOCK),
    ("scene.turn_on", {"entities": "scene.opaque"}, "does not say what it changes"),
    ("scene.apply", {"data": {"entities": {LOCK: "unlocked"}}}, "not known to be harmless"),
    ("script.turn_on", {"entities": "script.let_in"}, "script.let_in"),
    ("script.let_in", {}, "script.let_in"),
    ("group.set", {"data": {"object_id": "cosy", "add_entities": LOCK}}, "group.set"),
    ("switch.turn_on", {"entities": "switch.ac"}, "works lock.ac"),
    ("switch.turn_off", {"entities": "switch.porch_auto"}, "same device as lock.porch"),
    ("switch.turn_on", {"entities": "switch.relay"}, "is named like"),
    ("switch.turn_on", {"entities": "switch.gate_opener"}, "is named like"),
    ("light.turn_on", {"entities": "light.stray"}, "of which nothing is known"),
    ("media_player.play_media", {"entities": "walkman"}, "with play_media"),
]


async def test_whatever_may_open_the_house_needs_approval_however_it_is_reached(home, hub):
    await hub.put(
        ("scene.opaque", "unknown"),
        ("switch.relay", "off", {"friendly_name": "车库门"}),
        ("switch.gate_opener", "off"),
        ("light.stray", "on", {"group_entities": ["light.stray", "lock.gone"]}),
    )
    await hub.call("lock.lock", LOCK)
    await home.caught_up()
    for service, arguments, named in ASKING:
        result = await home.do(service, **arguments)
        assert (result.status, named in result.text) == ("needs_approval", True), (service, result)
    assert (await hub.state(LOCK))["state"] == "locked"
    assert (await hub.state(GARAGE))["state"] == "closed"


async def test_an_approved_lock_opens_and_is_not_undone(home, hub):
    await hub.call("lock.lock", LOCK)
    asked = await home.do("lock.unlock", "front door")
    assert asked.like == f"lock.unlock on {LOCK}"
    result = await home.do("lock.unlock", "front door", approved=True)
    assert (result.status, result.undoable) == ("done", False)
    assert (await hub.state(LOCK))["state"] == "unlocked"


async def test_what_is_harmless_is_done_unasked_and_reaches_nothing_else(home, hub):
    await hub.put(("switch.outdoor_clock", "off"))
    await hub.call("light.turn_on", BED)
    await home.caught_up()
    for service, arguments in [
        ("homeassistant.turn_off", {"area": "garage"}),
        ("light.turn_off", {"entities": "group.outer"}),
        ("switch.turn_on", {"entities": "outdoor clock"}),
        ("media_player.media_play", {"entities": "walkman"}),
        ("cover.set_cover_position", {"area": "客厅", "data": {"position": 10}}),
    ]:
        result = await home.do(service, **arguments)
        assert result.status == "done", result.text
        assert GARAGE not in result.text
    assert (await hub.state(BED))["state"] == "off"
    forecast = await home.do("weather.get_forecasts", "weather south", data={"type": "daily"})
    assert '"condition": "rainy"' in forecast.text


@pytest.mark.parametrize("home", [{"harmless": {"*": True, "light.bed_*": False}}], indirect=True)
async def test_the_owner_says_what_else_is_risky_or_harmless_but_locks_stay_risky(home, hub):
    for service, entity in [
        ("light.turn_on", BED),
        ("light.turn_on", "light.pair"),
        ("lock.unlock", LOCK),
        ("switch.turn_on", "switch.ac"),
        ("scene.turn_on", "scene.welcome"),
    ]:
        assert (await home.do(service, entity)).status == "needs_approval"
    assert (await home.do("switch.turn_on", "switch.porch_auto")).status == "done"
    assert (await home.do("script.let_in")).status == "done"


async def test_a_call_that_cannot_be_meant_changes_nothing(home, hub):
    await hub.put(("light.cellar", "unavailable"))
    await home.caught_up()
    for service, arguments, named in [
        ("light.turn_on", {}, "Say what light.turn_on is for"),
        ("light.turn_on", {"entities": "lights"}, "Give the ids meant"),
        ("light.turn_on", {"entities": "!"}, "No entity"),
        ("light.turn_on", {"entities": [BED, "light.attic"]}, "light.attic"),
        ("light.turn_on", {"entities": LOCK}, "No entity for light.turn_on"),
        ("light.turn_on", {"entities": "light.cellar"}, "unavailable"),
        ("light.turn_on", {"entities": BED, "data": {"brightness_pct": 500}}, "between 0 and 100"),
        ("cover.set_cover_position", {"area": "garage"}, "Nothing there takes"),
    ]:
        result = await home.do(service, **arguments)
        assert named in result.text
        assert (result.status, result.untouched, result.undoable) == ("failed", True, False)


@pytest.mark.parametrize(
    ("light", "first", "second"),
    [
        (KITCHEN, {"brightness": 90, "hs_color": [120, 50]}, {"color_temp_kelvin": 3_000}),
        (KITCHEN, {"color_temp_kelvin": 4_000}, {"brightness_pct": 5, "hs_color": [10, 20]}),
        (BED, {"effect": "off"}, {"effect": "rainbow"}),
        ("light.office_rgbw_lights", {"rgbw_color": [1, 2, 3, 4]}, {"rgbw_color": [9, 9, 9, 9]}),
        ("light.entrance_color_white_lights", {"white": 70}, {"hs_color": [200, 100]}),
    ],
)
async def test_an_undo_brings_back_brightness_and_colour(home, hub, light, first, second):
    async def look():
        state = await hub.state(light)
        return {key: state.get(key) for key in ("state", "brightness", "color_mode", *first)}

    await hub.call("light.turn_on", light, **first)
    await home.caught_up()
    before = await look()
    results = [await home.do("light.turn_on", light, data=second)]
    assert await look() != before
    results.append(await home.do("light.turn_off", light))
    assert results[-1].text.endswith(": off")
    for result in reversed(results):
        assert (await home.undo(result)).status == "done"
    assert await look() == before


@pytest.mark.parametrize(
    ("service", "arguments"),
    [
        ("light.turn_on", {"entities": "light.pair", "data": {"brightness": 9}}),
        ("light.toggle", {"entities": "all"}),
        ("homeassistant.turn_off", {"entities": "group.cosy"}),
        ("switch.turn_off", {"label": "night"}),
        ("scene.turn_on", {"entities": "reading"}),
    ],
)
async def test_an_undo_puts_each_member_back_as_it_was(home, hub, service, arguments):
    async def look():
        states = [await hub.state(id) for id in (BED, KITCHEN, DECOR)]
        return [(state["state"], state.get("brightness")) for state in states]

    await hub.call("light.turn_off", BED)
    await hub.call("light.turn_on", KITCHEN, brightness=200)
    await hub.call("switch.turn_on", DECOR)
    await home.caught_up()
    before = await look()
    result = await home.do(service, **arguments)
    assert await look() != before
    assert (await home.undo(result)).status == "done"
    assert await look() == before


async def test_an_undo_never_works_a_lock_and_says_what_it_left(home, hub):
    await hub.call("light.turn_off", BED)
    await home.caught_up()
    undone = await home.undo(await home.do("scene.turn_on", "welcome", approved=True))
    assert undone.status == "failed"
    assert f"Not undone: {LOCK}" in undone.text
    assert (await hub.state(BED))["state"] == "off"
    assert not (await home.do("switch.turn_off", "switch.ac", approved=True)).undoable
