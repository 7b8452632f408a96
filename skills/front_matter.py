"""A skill's front matter. Real files break strict YAML, so what can be read is read."""

import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from vagus.core.base import MAX_NESTING

MAX_CHARACTERS = 16_384
MAX_ALIASES = 20

_OPENING = re.compile(r"\s*---+[ \t]*\n")
_CLOSING = re.compile(r"^(?:---+|\.\.\.)[ \t]*$\n?", re.MULTILINE)
_KEY = re.compile(r"(\w[\w-]*)[ \t]*[:：][ \t]*(.*)")
_WORDS = ("name", "description")
# An escape past the end of Unicode raises one of the last two.
_NOT_YAML = (yaml.YAMLError, ValueError, OverflowError)
_CLOSERS = {'"': '"', "'": "'", "[": "]", "{": "}"}


class BrokenSkillError(Exception):
    def __init__(self, line: int, reason: str) -> None:
        super().__init__(f"line {line}: {reason}")


@dataclass
class FrontMatter:
    values: dict[str, Any] = field(default_factory=dict)
    """By key, in lower case. Every scalar is a string, so a trigger `no` stays a word."""
    lines: dict[str, int] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


@dataclass
class _Field:
    key: str
    line: int
    value: str
    """As written, with the lines that continue it."""


def split(text: str) -> tuple[FrontMatter, str]:
    """The front matter and the Markdown after it."""
    if not (opening := _OPENING.match(text)):
        return FrontMatter(), text
    first = opening[0].count("\n") + 1
    if not (closing := _CLOSING.search(text, opening.end())):
        raise BrokenSkillError(first - 1, "the front matter never ends. Close it with a line ---")
    block = text[opening.end() : closing.start()]
    if len(block) > MAX_CHARACTERS:
        raise BrokenSkillError(first, f"front matter holds at most {MAX_CHARACTERS:,} characters")
    block = re.sub(r"(?m)^[ \t]+", lambda indent: indent[0].expandtabs(2), block)
    return _read(block, first), text[closing.end() :]


def _read(block: str, first: int) -> FrontMatter:
    entries = _entries(block, first)
    matter = FrontMatter(lines={entry.key: entry.line for entry in entries})
    try:
        whole = _load(block, first) or {}
    except _NOT_YAML:
        whole = None
    if isinstance(whole, dict):
        matter.values = {key.lower(): value for key, value in whole.items()}
    elif not entries:
        raise BrokenSkillError(first, "the front matter has no fields. Write each as key: value")
    for entry in entries:
        if not isinstance(matter.values.get(entry.key), str if entry.key in _WORDS else list):
            _read_alone(entry, matter, is_valid=isinstance(whole, dict))
    return matter


def _entries(block: str, first: int) -> list[_Field]:
    entries: list[_Field] = []
    for number, line in enumerate(block.split("\n"), first):
        if keyed := _KEY.fullmatch(line):
            entries.append(_Field(keyed[1].lower(), number, keyed[2]))
        elif entries and not line.startswith("#"):
            entries[-1].value += f"\n{line}"
    return entries


def _read_alone(entry: _Field, matter: FrontMatter, is_valid: bool) -> None:
    if is_valid and entry.key in matter.values and entry.key not in _WORDS:
        return
    try:
        value = _load(f"key: {entry.value}", entry.line)["key"]
    except _NOT_YAML:
        value = None
    written = entry.value.strip()
    if value is not None and (entry.key not in _WORDS or isinstance(value, str)):
        matter.values[entry.key] = value
    elif entry.key == "triggers":
        raise BrokenSkillError(entry.line, "triggers is not valid YAML. Write it as [one, two]")
    elif entry.key not in _WORDS:
        matter.warnings.append(f"line {entry.line}: {entry.key} is not valid YAML, and is ignored")
    elif (closer := _CLOSERS.get(written[:1])) and closer not in written[1:]:
        raise BrokenSkillError(entry.line, f"{entry.key} opens a {written[0]} and never closes it")
    else:
        matter.values[entry.key] = re.sub(r"\A[>|][+-]?\s*\n", "", written)
        matter.warnings.append(f"line {entry.line}: {entry.key} is not YAML text; read as written")


def _load(text: str, first: int) -> Any:
    depth = aliases = 0
    for event in yaml.parse(text, yaml.BaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        aliases += isinstance(event, yaml.AliasEvent)
        if depth > MAX_NESTING or aliases > MAX_ALIASES:
            raise BrokenSkillError(
                first + (event.start_mark.line if event.start_mark else 0),
                f"front matter has at most {MAX_ALIASES} aliases and {MAX_NESTING} levels",
            )
    return yaml.load(text, yaml.BaseLoader)
