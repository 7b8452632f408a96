"""What Home Assistant has said of the home: its entities, where they are, and its services."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from vagus.sdk import one_line

Json = dict[str, Any]
NO_READING = ("unavailable", "unknown")


@dataclass(frozen=True)
class Named:
    """An area, floor, device or label."""

    id: str
    name: str
    aliases: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name, *self.aliases)


@dataclass(frozen=True)
class Registered:
    """What the registries add to an entity's state. Some entities are in none."""

    aliases: tuple[str, ...] = ()
    areas: tuple[Named, ...] = ()
    """Its area, then that area's floor."""
    devices: tuple[Named, ...] = ()
    """Its device, then the one of which that is a part."""
    labels: tuple[Named, ...] = ()
    category: str | None = None
    hidden: bool = False
    wraps: str | None = None
    """The switch that it shows as another kind of device."""


@dataclass(frozen=True)
class Entity:
    id: str
    state: str
    attributes: Json
    changed: str
    entry: Registered

    @property
    def domain(self) -> str:
        return self.id.partition(".")[0]

    @property
    def name(self) -> str:
        return one_line(str(self.attributes.get("friendly_name") or self.id), 80)

    @property
    def names(self) -> tuple[str, ...]:
        return (self.id, self.name, *self.entry.aliases)

    @property
    def area(self) -> str:
        return self.entry.areas[0].name if self.entry.areas else ""

    @property
    def device_class(self) -> str:
        return str(self.attributes.get("device_class") or "")

    @property
    def unit(self) -> str:
        return str(self.attributes.get("unit_of_measurement") or "")

    @property
    def is_primary(self) -> bool:
        """Only these are meant by an area, a device or a label."""
        return not self.entry.hidden and not self.entry.category

    @property
    def members(self) -> list[str]:
        """What a group or a scene holds."""
        lists = (self.attributes.get(key) for key in ("entity_id", "group_entities"))
        return list(dict.fromkeys(str(m) for held in lists if isinstance(held, list) for m in held))

    def line(self) -> str:
        shown = [one_line(f"{self.state} {self.unit}", 80)]
        if self.domain == "light" and isinstance(level := self.attributes.get("brightness"), int):
            shown.append(f"{round(level / 2.55)}%")
        where = f", in {self.area}" if self.area else ""
        return f"{self.id} ({self.name}{where}): {', '.join(shown)}"


@dataclass
class House:
    states: dict[str, Json] = field(default_factory=dict)
    entries: dict[str, Registered] = field(default_factory=dict)
    services: dict[str, dict[str, Json]] = field(default_factory=dict)

    def __iter__(self) -> Iterator[Entity]:
        return iter(self.among(self.states))

    def get(self, id: str) -> Entity | None:
        if not (state := self.states.get(id)):
            return None
        entry = self.entries.get(id) or Registered()
        return Entity(id, state["state"], state["attributes"], state["last_changed"], entry)

    def among(self, ids: Iterable[str]) -> list[Entity]:
        return [entity for id in ids if (entity := self.get(id))]

    def leaves(self, entities: Iterable[Entity], only: str | None = None) -> list[Entity]:
        """With groups and scenes, or `only` those of one domain, replaced by what they hold."""
        found, seen, left = [], set(), list(entities)
        for entity in left:
            if entity.id not in seen:
                seen.add(entity.id)
                if entity.members and only in (None, entity.domain):
                    left += self.among(entity.members)
                else:
                    found.append(entity)
        return found


def read_registries(entities: Iterable[Json], **registries: list[Json]) -> dict[str, Registered]:
    """`registries` are the lists of `area`, `floor`, `device` and `label`."""
    rows = {
        kind: {row["id" if kind == "device" else f"{kind}_id"]: row for row in listed}
        for kind, listed in registries.items()
    }

    def named(kind: str, ids: Iterable[str | None]) -> tuple[Named, ...]:
        found = ((id, rows[kind][id]) for id in dict.fromkeys(ids) if id and id in rows[kind])
        return tuple(
            Named(id, row.get("name_by_user") or row["name"] or id, tuple(row.get("aliases", ())))
            for id, row in found
        )

    def entry(entity: Json) -> Registered:
        device = rows["device"].get(entity["device_id"], {})
        parent = rows["device"].get(device.get("parent_device_id"), {})
        area_id = entity["area_id"] or device.get("area_id") or parent.get("area_id")
        area = rows["area"].get(area_id, {})
        labels = (id for row in (entity, device, parent, area) for id in row.get("labels", ()))
        return Registered(
            # A null among them stands for the entity's own name.
            aliases=tuple(filter(None, entity["aliases"])),
            areas=named("area", [area_id]) + named("floor", [area.get("floor_id")]),
            devices=named("device", [device.get("id"), parent.get("id")]),
            labels=named("label", labels),
            category=entity["entity_category"],
            hidden=bool(entity["hidden_by"]),
            wraps=entity["options"].get("switch_as_x", {}).get("entity_id"),
        )

    return {entity["entity_id"]: entry(entity) for entity in entities}
