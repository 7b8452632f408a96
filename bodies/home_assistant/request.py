"""A service call with its targets spelt out, so that what is judged is exactly what is sent."""

import difflib
from dataclasses import dataclass

from bodies.home_assistant.house import Entity, House, Json
from bodies.home_assistant.naming import narrowed, the_one
from vagus import VagusError
from vagus.sdk import one_line

# Home Assistant passes each on to the service of that name in the entity's own domain.
GENERIC = ("homeassistant.turn_on", "homeassistant.turn_off", "homeassistant.toggle")


@dataclass(frozen=True)
class Request:
    domain: str
    action: str
    targets: list[Entity]
    data: Json

    @property
    def service(self) -> str:
        return f"{self.domain}.{self.action}"

    @property
    def ids(self) -> list[str]:
        return [entity.id for entity in self.targets]


def services_of(house: House, domain: str) -> dict[str, Json]:
    if domain not in house.services:
        known = one_line(", ".join(sorted(house.services)), 1_500)
        raise VagusError(f"No services are in {one_line(domain, 60)!r}. The domains: {known}.")
    return house.services[domain]


def resolve(
    house: House,
    service: str,
    entities: list[str] | str,
    area: str,
    device: str,
    label: str,
    data: Json,
) -> Request:
    domain, action = _known_service(house, service)
    service, data = f"{domain}.{action}", dict(data)
    names = _listed(entities) + _listed(data.pop("entity_id", None) or [])
    target = house.services[domain][action].get("target")
    if not names and not (area + device + label).strip():
        if target is not None:
            raise VagusError(f'Say what {service} is for: entities, or "all", or an area.')
        return Request(domain, action, [], data)
    domains = _target_domains(house, service, target or {})
    fitting = [
        entity
        for entity in narrowed(list(house), area, device, label)
        if not domains or entity.domain in domains or entity.domain == "group"
    ]
    chosen = []
    for name in names or ["all"]:
        if name.lower() == "all":
            able = (e for e in fitting if e.is_primary and _has_features(e, target or {}))
            chosen += [e for e in able if not _is_collective(e, domain)]
        else:
            chosen.append(the_one(fitting, name, f"entity for {service}"))
    # Old groups mix domains, and Home Assistant would open them itself.
    opened = chosen if domain == "group" else house.leaves(chosen, only="group")
    targets = {e.id: e for e in opened if not domains or e.domain in domains}
    if not targets:
        raise VagusError(f"Nothing there takes {service}. Look with find_entities.")
    return Request(domain, action, list(targets.values()), data)


def _known_service(house: House, service: str) -> tuple[str, str]:
    domain, dot, action = service.strip().lower().partition(".")
    if not dot:
        raise VagusError("Write the service with its domain, as in light.turn_on.")
    if action not in (known := services_of(house, domain)):
        near = difflib.get_close_matches(action, known, n=20, cutoff=0)
        raise VagusError(f"{domain} has no {one_line(action, 60)!r}. It has: {', '.join(near)}.")
    return domain, action


def _target_domains(house: House, service: str, target: Json) -> set[str]:
    """Empty if any entity will do."""
    if service in GENERIC:
        action = service.partition(".")[2]
        return {domain for domain, known in house.services.items() if action in known}
    selectors = target.get("entity") or []
    if not all("domain" in selector for selector in selectors):
        return set()
    return {domain for selector in selectors for domain in selector["domain"]}


def _has_features(entity: Entity, target: Json) -> bool:
    """Named outright, one blind that cannot tilt would fail the call for a whole area."""
    masks = [m for each in target.get("entity") or () for m in each.get("supported_features", ())]
    has = entity.attributes.get("supported_features") or 0
    return not masks or any(has & mask == mask for mask in masks)


def _is_collective(entity: Entity, domain: str) -> bool:
    """A group would reach past the area, and toggle its members twice."""
    return bool(entity.members) and domain not in ("scene", "group")


def _listed(names: object) -> list[str]:
    parts = names if isinstance(names, list) else str(names).split(",")
    return [name for part in parts if (name := str(part).strip())]
