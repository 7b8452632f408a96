"""Putting lights and switches back as they were."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from bodies.home_assistant.house import Entity, House, Json
from bodies.home_assistant.link import Link
from bodies.home_assistant.request import Request
from bodies.home_assistant.wire import RefusedError
from vagus import VagusError
from vagus.sdk import Value, digest, one_line

# A light reports its colour in every notation, and takes only one.
COLOURS = {
    "color_temp": "color_temp_kelvin",
    **{mode: f"{mode}_color" for mode in ("hs", "xy", "rgb", "rgbw", "rgbww")},
}


class Setting(Value):
    service: str
    data: Json
    ids: list[str]


class Before(Value):
    settings: list[Setting]
    others: list[str]
    """What else the call reached."""


def before(house: House, request: Request, allowed: Callable[[Entity], bool]) -> Before | None:
    """An undo asks nobody, so it leaves out a switch that needed approval."""
    return _as_they_are(house.leaves(request.targets), allowed)


def now(house: House, was: Before) -> Before | None:
    """What takes the undo back."""
    return _as_they_are(house.among([id for each in was.settings for id in each.ids]), bool)


def _as_they_are(entities: Iterable[Entity], allowed: Callable[[Entity], bool]) -> Before | None:
    alike: defaultdict[str, list[Entity]] = defaultdict(list)
    others = []
    for entity in entities:
        can = entity.domain in ("light", "switch") and entity.state in ("on", "off")
        if can and allowed(entity):
            alike[digest(entity.domain, entity.state, _look(entity))].append(entity)
        elif entity.state != "unavailable":
            others.append(entity.id)
    settings = [
        Setting(service=f"{e[0].domain}.turn_{e[0].state}", data=_look(e[0]), ids=[x.id for x in e])
        for e in alike.values()
    ]
    return Before(settings=settings, others=others) if settings else None


async def restore(link: Link, was: Before) -> str:
    left, count = list(was.others), 0
    for setting in was.settings:
        ids = [e.id for e in link.house.among(setting.ids) if e.state != "unavailable"]
        left += [f"{id} (unavailable)" for id in setting.ids if id not in ids]
        try:
            if ids:
                await link.call(setting.service, ids, setting.data)
            count += len(ids)
        except RefusedError as error:
            left.append(f"{', '.join(ids)} ({error})")
    done = f"Lights and switches put back: {count}."
    if left:
        raise VagusError(f"{done} Not undone: {one_line(', '.join(left), 1_000)}.")
    return done


def _look(entity: Entity) -> Json:
    if entity.domain != "light" or entity.state != "on":
        return {}
    had, mode = entity.attributes, str(entity.attributes.get("color_mode"))
    look = {key: had.get(key) for key in ("brightness", COLOURS.get(mode, "brightness"))}
    if mode == "white":
        look = {"white": had.get("brightness")}
    if had.get("effect") in (had.get("effect_list") or ()):
        look["effect"] = had["effect"]
    return {key: value for key, value in look.items() if value is not None}
