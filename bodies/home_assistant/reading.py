"""Finding entities, and reading their states and services, a screenful at a time."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Annotated, Any, TypedDict

from pydantic import Field

from bodies.home_assistant.changes import is_watched
from bodies.home_assistant.house import Entity, Json
from bodies.home_assistant.link import Link
from bodies.home_assistant.naming import narrowed, search, suggestion, the_one
from bodies.home_assistant.request import services_of
from vagus import Body, CallContext, VagusError
from vagus.sdk import one_line

# With the counts below it, a list stays under what the brain shows of a result.
MAX_CHARACTERS = 3_000
# A camera's picture is a link that holds its token.
PRIVATE = ("access_token", "entity_picture", "entity_picture_local")

Words = Annotated[str, Field(max_length=255)]
Area = Annotated[Words, Field(description="A room or a floor")]


class State(TypedDict):
    entity_id: str
    name: str
    state: str
    unit: str
    area: str
    last_changed: str
    attributes: dict[str, Any]


class Service(TypedDict):
    service: str
    fields: dict[str, dict[str, Any]]


def state_of(entity: Entity) -> State:
    return State(
        entity_id=entity.id,
        name=entity.name,
        state=entity.state,
        unit=entity.unit,
        area=entity.area,
        last_changed=entity.changed,
        attributes={key: value for key, value in entity.attributes.items() if key not in PRIVATE},
    )


def add_tools(body: Body, link: Link) -> None:
    house = link.house

    @body.tool(effect="read", outside=True, group="home", returns=list[State])
    async def find_entities(
        name: Annotated[Words, Field(description="Words of a name, in its own language")] = "",
        area: Area = "",
        domain: Annotated[Words, Field(description="As in light, lock, sensor, climate")] = "",
        state: Annotated[Words, Field(description="As in on, open, unlocked")] = "",
        label: Words = "",
        *,
        call: CallContext,
    ) -> str | list[State]:
        """Find the home's lights, switches, locks, sensors and other devices, with their states.
        With no arguments, count what each room has."""
        everything = list(house)
        domain, state = domain.strip().lower(), state.strip().lower()
        if not (name + area + domain + state + label).strip() and not call.scripted:
            return f"The home has {_census(everything)}"
        if domain and not any(entity.domain == domain for entity in everything):
            raise VagusError(f"No entity has that domain. The home has {_census(everything)}")
        near = [e for e in narrowed(everything, area, "", label) if domain in ("", e.domain)]
        found = search((e for e in near if state in ("", e.state.lower())), name)
        if call.scripted:
            return [state_of(entity) for entity in found]
        if not found:
            return f"Nothing matches.{suggestion(near, name) if name and not state else ''}"
        lines = [entity.line() for entity in found]
        if (shown := fitted(lines)) == "\n".join(lines):
            return shown
        return f"{shown}\nNarrow it down. In all, {_census(found)}"

    @body.tool(effect="read", outside=True, group="home", returns=State)
    async def get_state(
        entity: Annotated[Words, Field(description="Its id or name")], call: CallContext
    ) -> str | State:
        """Read one of the home's devices or sensors, with all its attributes."""
        found = the_one(list(house), entity)
        if call.scripted:
            return state_of(found)
        watched = "yes" if is_watched(found, link.options.watched) else "no"
        attributes = (
            f"{key}: {one_line(json.dumps(value, ensure_ascii=False), 300)}"
            for key, value in found.attributes.items()
            if value is not None and key not in PRIVATE
        )
        return fitted([found.line(), f"since: {found.changed}", f"watched: {watched}", *attributes])

    @body.tool(effect="read", group="home", returns=list[Service])
    async def list_services(
        domain: Annotated[Words, Field(description="As in climate, or climate.set_temperature")],
        call: CallContext,
    ) -> str | list[Service]:
        """List what can be done with a kind of device in the home, and the data that it takes."""
        domain, _, action = domain.strip().lower().partition(".")
        services = services_of(house, domain)
        if call.scripted:
            names = [action] if action in services else services
            return [_service(f"{domain}.{name}", services[name]) for name in names]
        if action in services:
            fields = _fields(services[action])
            lines = (one_line(f"{name}: {_kind(field)}", 300) for name, field in fields)
            return fitted([f"{domain}.{action}", *lines])
        return fitted(
            f"{domain}.{name}({', '.join(field for field, _ in _fields(service))})"
            for name, service in services.items()
        )


def fitted(lines: Iterable[str]) -> str:
    lines, size = list(lines), 0
    for count, line in enumerate(lines):
        if (size := size + len(line) + 1) > MAX_CHARACTERS:
            return "\n".join([*lines[:count], f"… and {len(lines) - count:,} more."])
    return "\n".join(lines)


def _census(entities: list[Entity]) -> str:
    def counted(names: Iterable[str]) -> str:
        return one_line(", ".join(f"{name} {n}" for name, n in Counter(names).most_common()), 440)

    domains = counted(entity.domain for entity in entities)
    areas = counted(entity.area or "none" for entity in entities)
    return f"{len(entities):,} entities. By domain: {domains}. By area: {areas}."


def _service(name: str, service: Json) -> Service:
    fields = {
        field.removesuffix("?"): {"required": field[-1] != "?", "selector": about.get("selector")}
        for field, about in _fields(service)
    }
    return Service(service=name, fields=fields)


def _fields(section: Json) -> Iterator[tuple[str, Json]]:
    for name, field in (section.get("fields") or {}).items():
        if "fields" in field:
            yield from _fields(field)
        else:
            yield name + "?" * (not field.get("required")), field


def _kind(field: Json) -> str:
    example = f", as in {field['example']}" if "example" in field else ""
    return json.dumps(field.get("selector", "any"), ensure_ascii=False) + example
