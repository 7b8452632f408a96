"""Reading the TOML file that names the pins."""

import difflib
import re
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import Field, ValidationError

from bodies.embedded.parts import Button, Gauge, Light, Output, Part, PinSensor, Relay, Servo
from bodies.embedded.rules import Condition, Reflex
from vagus import VagusError
from vagus.sdk import Input, decode, explain, one_line

MAX_BYTES = 100_000
MAX_ENTRIES = 100
KINDS: dict[str, type[Part]] = {
    "lights": Light,
    "relays": Relay,
    "servos": Servo,
    "buttons": Button,
    "sensors": Gauge,
}
STATES = {"on": True, "pressed": True, "off": False, "released": False}

Table = TypeVar("Table", bound=Input)


class _WrittenReflex(Input):
    when: Annotated[str, Field(max_length=200)]
    until: Annotated[str, Field(max_length=200)] | None = None
    set: Annotated[dict[str, bool | float], Field(min_length=1)]


@dataclass(frozen=True)
class Wiring:
    parts: Mapping[str, Part]
    reflexes: tuple[Reflex, ...]


def read_wiring(path: Path) -> Wiring:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise VagusError(f"It is over {MAX_BYTES:,} bytes. Name the pins file with --pins.")
        return _wiring(_plain_keys(tomllib.loads(decode(data).text)))
    except OSError as error:
        fix = "Name the pins file with --pins; docs/embedded.md shows one."
        raise VagusError(f"{path}: {error.strerror}. {fix}") from None
    except (ValueError, RecursionError) as error:
        raise VagusError(f"{path} cannot be read: {error}. It must be TOML.") from None
    except VagusError as error:
        raise VagusError(f"{path}: {one_line(str(error), 600)}") from None


def _wiring(sections: dict[str, Any]) -> Wiring:
    entries = _entries(sections)
    parts: dict[str, Part] = {}
    for name, (section, table) in entries.items():
        if section in KINDS:
            kind = PinSensor if section == "sensors" and "pin" in table else KINDS[section]
            parts[name] = _parsed(kind, table, f"[{section}.{name}]")
    if not parts:
        raise VagusError("It names no part. Add one, such as [lights.porch] with pin = 17.")
    reflexes = (
        _reflex(name, table, parts) for name, (_, table) in entries.items() if name not in parts
    )
    return Wiring(parts, tuple(reflexes))


def _entries(sections: dict[str, Any]) -> dict[str, tuple[str, dict[str, Any]]]:
    entries: dict[str, tuple[str, dict[str, Any]]] = {}
    for section, tables in sections.items():
        _require(section, [*KINDS, "reflexes"], "There is no section")
        if not isinstance(tables, dict) or not all(isinstance(t, dict) for t in tables.values()):
            raise VagusError(f"Give each of the {section} a table of its own: [{section}.NAME].")
        for name, table in tables.items():
            if not re.fullmatch(r"[a-z0-9][a-z0-9_]{0,23}", name):
                raise VagusError(
                    f"{name!r} cannot be a name. Use up to 24 of a-z, 0-9 and _; "
                    "a description takes any words."
                )
            if name in entries:
                raise VagusError(f"Two things are named {name}. Rename one.")
            entries[name] = (section, table)
    if len(entries) > MAX_ENTRIES:
        raise VagusError(f"It names over {MAX_ENTRIES} things. Split it between two bodies.")
    return entries


def _parsed(kind: type[Table], table: dict[str, Any], where: str) -> Table:
    for key in table:
        _require(key, kind.model_fields, f"{where} takes no")
    try:
        return kind.model_validate(table)
    except ValidationError as error:
        raise VagusError(f"In {where}, {explain(error)}.") from None


def _reflex(name: str, table: dict[str, Any], parts: Mapping[str, Part]) -> Reflex:
    where = f"[reflexes.{name}]"
    written = _parsed(_WrittenReflex, table, where)
    outputs = [name for name, part in parts.items() if isinstance(part, Output)]
    levels: dict[str, float] = {}
    for output, level in written.set.items():
        _require(output, outputs, f"In {where}, there is no output")
        if isinstance(part := parts[output], Servo):
            if isinstance(level, bool) or not part.min_angle <= level <= part.max_angle:
                angles = f"{part.min_angle:g} to {part.max_angle:g}"
                raise VagusError(f"In {where}, set {output} to an angle from {angles}.")
            levels[output] = level
        elif level in (0, 1):
            levels[output] = bool(level)
        else:
            raise VagusError(f'In {where}, set {output} to "on" or "off".')
    when = _condition(written.when, parts, where)
    until = _condition(written.until, parts, where) if written.until else None
    return Reflex(name, when, until, levels)


def _condition(text: str, parts: Mapping[str, Part], where: str) -> Condition:
    found = re.fullmatch(r"(.+?)([<>]=?|\sis\s)(.+)", one_line(text).lower())
    if not found:
        raise VagusError(f'In {where}, write {text!r} like "boiler > 80" or "door is on".')
    name, comparison, value = _plain(found[1]), found[2].strip(), found[3].strip()
    inputs = [name for name, part in parts.items() if not isinstance(part, Output)]
    _require(name, inputs, f"In {where}, there is no sensor or button")
    if isinstance(part := parts[name], Gauge):
        number = value.removesuffix(part.unit.lower()).strip()
        if comparison != "is" and re.fullmatch(r"[-+]?\d*\.?\d+", number):
            return Condition(name, comparison, float(number))
        raise VagusError(f'In {where}, write {text!r} like "{name} > 80.5", with > or <.')
    if comparison == "is" and value in STATES:
        return Condition(name, comparison, STATES[value])
    raise VagusError(f'In {where}, write {text!r} as "{name} is on" or "{name} is off".')


def _require(word: str, known: Collection[str], missing: str) -> None:
    if word not in known:
        near = difflib.get_close_matches(word, known, n=1)
        choice = f"Choose from: {', '.join(known)}." if known else "Add it."
        fix = f"Did you mean {near[0]}?" if near else choice
        raise VagusError(f"{missing} {one_line(word, 40)!r}. {fix}")


def _plain(key: str) -> str:
    return re.sub(r"[\s-]+", "_", key.strip().lower())


def _plain_keys(table: dict[str, Any]) -> dict[str, Any]:
    plain: dict[str, Any] = {}
    for key, value in table.items():
        if _plain(key) in plain:
            raise VagusError(f"{key!r} is there twice, spelt in two ways. Keep one spelling.")
        plain[_plain(key)] = _plain_keys(value) if isinstance(value, dict) else value
    return plain
