import re

import pytest

from bodies.home_assistant.house import read_registries
from tests.bodies.as_a_script import data_from
from tests.vagus.sdk.brain import until


def ids(text):
    return re.findall(r"^(\w+\.\w+) \(", text, re.MULTILINE)


@pytest.mark.parametrize(
    ("asked", "first"),
    [
        ({"name": "Kitchen Lights"}, "light.kitchen_lights"),
        ({"name": "the KITCHEN light"}, "light.kitchen_lights"),
        ({"name": "big lamp"}, "light.ceiling_lights"),
        ({"name": "客厅的灯"}, "light.ceiling_lights"),
        ({"name": "吸顶灯", "area": "lounge"}, "light.ceiling_lights"),
        ({"name": "ｆｒｏｎｔ　ｄｏｏｒ", "domain": "Lock"}, "lock.front_door"),
        ({"name": "light in the garage"}, "light.bed_light"),
        ({"label": "night", "domain": "cover"}, "cover.garage_door"),
    ],
)
async def test_an_entity_is_found_by_what_people_call_it(home, asked, first):
    assert ids(await home.done("find_entities", **asked))[0] == first


async def test_an_entity_is_in_its_devices_area_unless_it_has_its_own(home):
    async def lights(area):
        return ids(await home.done("find_entities", area=area, domain="light"))

    assert await lights("kitchen") == await lights("kuche") == ["light.kitchen_lights"]
    assert await lights("客厅") == ["light.ceiling_lights"]
    assert await lights("the ground floor") == ["light.bed_light", "light.kitchen_lights"]


def test_a_part_of_a_device_is_in_that_devices_area():
    entity = dict.fromkeys(["area_id", "hidden_by", "entity_category"]) | {"options": {}}
    entries = read_registries(
        [entity | {"entity_id": "switch.left", "device_id": "socket", "aliases": [None]}],
        device=[
            {"id": "socket", "name": "Left", "parent_device_id": "strip"},
            {"id": "strip", "name": "Strip", "area_id": "study"},
        ],
        area=[{"area_id": "study", "name": "Study"}],
        floor=[],
        label=[],
    )
    assert [area.name for area in entries["switch.left"].areas] == ["Study"]


async def test_a_wrong_name_is_answered_with_the_right_ones(home):
    assert "Garage, Ground floor, Kitchen, 客厅" in await home.failed("find_entities", area="attic")
    assert "lock.front_door" in await home.done("find_entities", name="frnot door")
    assert "lock.front_door" in await home.failed("get_state", entity="lock.front_dor")
    assert "light " in await home.failed("find_entities", domain="lamp")
    assert "turn_on" in (await home.do("light.on", "all")).text
    assert "light.turn_on" in (await home.do("turn_on", "all")).text


async def test_a_new_alias_works_without_a_restart(home, hub):
    update = {"entity_id": "light.office_rgbw_lights", "aliases": ["台灯"]}
    await hub.ask("config/entity_registry/update", **update)
    await until(lambda: home.inner.house.entries[update["entity_id"]].aliases)
    assert ids(await home.done("get_state", entity="台灯")) == [update["entity_id"]]
    await hub.ask("config/entity_registry/update", **update | {"aliases": [None]})


async def test_a_state_is_read_with_its_unit_and_without_a_cameras_token(home):
    assert "15.6 °C" in await home.done("get_state", entity="outside temperature")
    camera = await home.done("get_state", entity="camera.demo_camera")
    assert "streaming" in camera
    assert "token" not in camera


async def test_services_are_listed_with_their_fields(home):
    assert re.search(r"turn_on\(.*hs_color\?", await home.done("list_services", domain="light"))
    assert '"max": 100' in await home.done("list_services", domain="light.turn_on")


async def test_a_home_of_2000_entities_fits_the_prompt(home, hub):
    await hub.put(
        *((f"sensor.meter_{n}", "1", {"friendly_name": f"Meter {n} " * 9}) for n in range(2_000))
    )
    await home.caught_up()
    assert len(home.link.hello.tools) == 5
    for asked in ({}, {"name": "meter"}, {"domain": "sensor"}):
        assert len(await home.done("find_entities", **asked)) < 4_000
    assert "In all, 2,000 entities" in await home.done("find_entities", name="meter", state="1")
    assert ids(await home.done("find_entities", name="meter 1234")) == ["sensor.meter_1234"]
    assert len(await home.failed("get_state", entity="meter")) < 1_500


async def test_a_script_gets_states_and_services_as_data(home):
    await home.hub.put(("camera.door", "idle", {"access_token": "t0ken", "motion": True}))
    await home.caught_up()
    everything = await data_from(home.link, "find_entities")
    assert {each["entity_id"] for each in everything} == {each.id for each in home.inner.house}
    assert await data_from(home.link, "find_entities", name="zeppelin") == []
    camera = await data_from(home.link, "get_state", entity="camera.door")
    assert (camera["state"], camera["attributes"]) == ("idle", {"motion": True})

    (service,) = await data_from(home.link, "list_services", domain="light.turn_on")
    called = await data_from(
        home.link, "call_service", service=service["service"], entities="light.bed_light"
    )
    assert [each["entity_id"] for each in called["states"]] == ["light.bed_light"]
