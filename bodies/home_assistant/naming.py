"""From the words that people use to entities."""

import difflib
import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache

from bodies.home_assistant.house import Entity, Named
from vagus import VagusError
from vagus.sdk import one_line

FILLERS = frozenset(["the", "my", "in", "of", "on", "all", "的", "里"])
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_ENTITY_ID = re.compile(r"[a-z_]+\.[a-z0-9_]+")


@lru_cache(maxsize=20_000)
def words(text: str) -> tuple[str, ...]:
    """Without letter case, accents or a plural s."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    found = _WORD.findall(unicodedata.normalize("NFC", plain))
    return tuple(word.removesuffix("s") if len(word) > 3 else word for word in found)


def search(entities: Iterable[Entity], query: str) -> list[Entity]:
    """Those that have every word in their names, place or kind, the likeliest first."""
    wanted = set(words(query)) - FILLERS

    def has_all(names: Iterable[str]) -> bool:
        held = {word for name in names for word in words(name)}
        return all(
            word in held or (len(word) > 3 and any(own.startswith(word) for own in held))
            for word in wanted
        )

    def described(entity: Entity) -> list[str]:
        around = (name for each in entity.entry.areas + entity.entry.devices for name in each.names)
        return [*entity.names, *around, entity.device_class]

    return sorted(
        (entity for entity in entities if has_all(described(entity))),
        key=lambda e: (
            not _is_called(e.names, query),
            not e.is_primary,
            not has_all(e.names),
            e.id,
        ),
    )


def the_one(entities: list[Entity], name: str, kind: str = "entity") -> Entity:
    """Never a guess among several, nor a near miss of an id."""
    if _ENTITY_ID.fullmatch(id := name.strip().lower()):
        found = [entity for entity in entities if entity.id == id]
    else:
        found = search(entities, name) if set(words(name)) - FILLERS else []
        found = [entity for entity in entities if _is_called(entity.names, name)] or found
        found = [entity for entity in found if entity.is_primary] or found
    if len(found) == 1:
        return found[0]
    if found:
        choices = "; ".join(entity.line() for entity in found[:8])
        raise VagusError(f"{one_line(name, 60)!r} fits {len(found)}. Give the ids meant: {choices}")
    raise VagusError(f"No {kind} is called {one_line(name, 60)!r}.{suggestion(entities, name)}")


def suggestion(entities: Iterable[Entity], name: str) -> str:
    ids = {known.casefold(): entity.id for entity in entities for known in entity.names}
    near = dict.fromkeys(ids[known] for known in difflib.get_close_matches(name.casefold(), ids))
    return f" The nearest: {', '.join(near)}." if near else " Look with find_entities."


def narrowed(entities: list[Entity], area: str, device: str, label: str) -> list[Entity]:
    """Those in this area or on this floor, of this device, and with this label."""
    filters: dict[str, tuple[str, Callable[[Entity], tuple[Named, ...]]]] = {
        "area": (area, lambda entity: entity.entry.areas),
        "device": (device, lambda entity: entity.entry.devices),
        "label": (label, lambda entity: entity.entry.labels),
    }
    kept = entities
    for kind, (name, of) in filters.items():
        if name.strip():
            known = {each for entity in entities for each in of(entity)}
            if not (meant := {each for each in known if _is_called((each.id, *each.names), name)}):
                names = one_line(", ".join(sorted({each.name for each in known})), 600) or "none"
                raise VagusError(
                    f"No entity has the {kind} {one_line(name, 60)!r}. Known: {names}."
                )
            kept = [entity for entity in kept if meant.intersection(of(entity))]
    return kept


def _is_called(names: Iterable[str], name: str) -> bool:
    wanted = words(re.sub(r"(?i)^the ", "", name))
    return any(
        known == name or (wanted and words(known) in (wanted, words(name))) for known in names
    )
