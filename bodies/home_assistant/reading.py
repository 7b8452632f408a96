"""Finding entities, and reading their states and services, a screenful at a time."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Annotated

from pydantic import Field

from bodies.home_assistant.changes import is_watched
from bodies.home_assistant.house import Entity, Json
from bodies.home_assistant.link import Link
from bodies.home_assistant.naming import narrowed, search, suggestion, the_one
from bodies.home_assistant.request import services_of
from vagus import Body, VagusError
from vagus.sdk import one_line

# With the counts below it, a list stays under what the brain shows of a result.
MAX_CHARACTERS = 3_000
# A camera's picture is a link that holds its token.
PRIVATE = ("access_token", "entity_picture", "entity_picture_local")

Words = Annotated[str, Field(max_length=255)]
Area = Annotated[Words, Field(description="A room or a floor")]


def add_tools(body: Body, link: Link) -> None:
    house = link.house

    @body.tool(effect="read", outside=True, group="home")
    async def find_entities(
        name: Annotated[Words, Field(description="Words of a name, in its own language")] = "",
        area: Area = "",
        domain: Annotated[Words, Field(description="As in light, lock, sensor, climate")] = "",
        state: Annotated[Words, Field(description="As in on, open, unlocked")] = "",
        label: Words = "",
    ) -> str:
        """Find the home's lights, switches, locks, sensors and other devices, with their states.
        With no arguments, count what each room has."""
        everything = list(house)
        domain, state = domain.strip().lower(), state.strip().lower()
        if not (name + area + domain + state + label).strip():
            return f"The home has {_census(everything)}"
        if domain and not any(entity.domain == domain for entity in everything):
            raise VagusError(f"No entity has that domain. The home has {_census(everything)}")
        near = [e for e in narrowed(everything, area, "", label) if domain in ("", e.domain)]
        found = search((e for e in near if state in ("", e.state.lower())), name)
        if not found:
            return f"Nothing matches.{suggestion(near, name) if name and not state else ''}"
        lines = [entity.line() for entity in found]
        if (shown := fitted(lines)) == "\n".join(lines):
            return shown
        return f"{shown}\nNarrow it down. In all, {_census(found)}"

    @body.tool(effect="read", outside=True, group="home")
    async def get_state(entity: Annotated[Words, Field(description="Its id or name")]) -> str:
        """Read one of the home's devices or sensors, with all its attributes."""
        found = the_one(list(house), entity)
        watched = "yes" if is_watched(found, link.options.watched) else "no"
        attributes = (
            f"{key}: {one_line(json.dumps(value, ensure_ascii=False), 300)}"
            for key, value in found.attributes.items()
            if value is not None and key not in PRIVATE
        )
        return fitted([found.line(), f"since: {found.changed}", f"watched: {watched}", *attributes])

    @body.tool(effect="read", group="home")
    async def list_services(
        domain: Annotated[Words, Field(description="As in climate, or climate.set_temperature")],
    ) -> str:
        """List what can be done with a kind of device in the home, and the data that it takes."""
        domain, _, action = domain.strip().lower().partition(".")
        services = services_of(house, domain)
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


def _fields(section: Json) -> Iterator[tuple[str, Json]]:
    for name, field in (section.get("fields") or {}).items():
        if "fields" in field:
            yield from _fields(field)
        else:
            yield name + "?" * (not field.get("required")), field


def _kind(field: Json) -> str:
    example = f", as in {field['example']}" if "example" in field else ""
    return json.dumps(field.get("selector", "any"), ensure_ascii=False) + example
