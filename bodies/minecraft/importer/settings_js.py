"""settings.js, which is read as text and never run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyjson5
from pydantic import ValidationError

from bodies.minecraft.importer.files import CUT_SHORT, Notes, mentions, read_source
from bodies.minecraft.settings import GameSettings
from vagus import VagusError
from vagus.sdk import MAX_NESTING

MAX_CHARACTERS = 200_000
SERVER = {"host": "host", "port": "port", "auth": "auth", "minecraft_version": "version"}
READ = (*SERVER, "profiles", "base_profile")

_TOKEN = re.compile(
    r"""(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))
    |"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|`(?:\\.|[^`\\])*`?
    |[\w$]+|\|\||\?\?|\S""",
    re.DOTALL | re.VERBOSE,
)
_OPENINGS = (("settings", "="), ("export", "default"), ("exports", "="))
_DEPTH = dict.fromkeys("{[(", 1) | dict.fromkeys("}])", -1)


@dataclass(frozen=True)
class Server:
    game: dict[str, Any]
    """Fields of GameSettings."""
    profiles: list[Path]
    base_profile: Path | None


def is_settings(path: Path) -> bool:
    return path.suffix.lower() in (".js", ".mjs") and mentions(
        path, r"\b(minecraft_version|base_profile|mindserver_port)\b"
    )


def read_settings(path: Path, notes: Notes) -> Server:
    text = read_source(path)
    if len(text) > MAX_CHARACTERS:
        raise VagusError(f"It has over {MAX_CHARACTERS:,} characters, which no such file has.")
    entries, rest = _entries([t[0] for t in _TOKEN.finditer(text) if not t["comment"]])
    values = {}
    for name in (name for name in READ if name in entries):
        # In `process.env.PORT || 25565`, the last is what holds when nothing else is set.
        *_, default = _split(entries[name], ("||", "??"))
        try:
            values[name] = pyjson5.decode("".join(map(_quoted, default)), maxdepth=MAX_NESTING)
        except pyjson5.Json5Exception:
            notes.leave(path, name, "it is computed, and the file is never run.")
    later = re.findall(r"\bsettings (?:\. (\w+)|\[ .(\w+). \]) = (?!=)", " ".join(rest))
    changed = dict.fromkeys(name for names in later if (name := "".join(names)) in READ)
    notes.leave(path, [f"A later change to {name}" for name in changed], "the file is never run.")
    notes.leave(path, [name for name in entries if name not in READ], "not about the server.")
    game = {}
    for name, field in SERVER.items():
        try:
            if values.get(name) is not None:
                given = str(values[name]).strip()
                game[field] = getattr(GameSettings.model_validate({field: given}), field)
        except ValidationError as error:
            notes.fault(path, error)
    base = notes.part(str, values.get("base_profile"), path, "base_profile")
    if base and not base.lower().endswith(".json"):
        base = f"profiles/defaults/{base.lower()}.json"
    listed = notes.each(str, values.get("profiles"), path, "profile")
    notes.files += 1
    return Server(game, [_beside(path, n) for n in listed], _beside(path, base) if base else None)


def _beside(path: Path, name: str) -> Path:
    return path.parent / name.strip().replace("\\", "/").replace("\0", "")


def _quoted(token: str) -> str:
    is_plain_template = re.fullmatch(r"`[^`$\"\n]*`", token)
    return f'"{token[1:-1]}"' if is_plain_template else f"{token} " if token.isalpha() else token


def _entries(tokens: list[str]) -> tuple[dict[str, list[str]], list[str]]:
    """The tokens of each value in the settings object, and all that follow it."""
    starts = (
        at
        for at, token in enumerate(tokens)
        if token == "{" and tuple(t.lower() for t in tokens[max(at - 2, 0) : at]) in _OPENINGS
    )
    if (start := next(starts, None)) is None:
        raise VagusError("It has no `const settings = { ... }`.")
    depth = 0
    for end in range(start, len(tokens)):
        if not (depth := depth + _DEPTH.get(tokens[end], 0)):
            break
    else:
        raise VagusError(CUT_SHORT)
    entries = {}
    for entry in filter(None, _split(tokens[start + 1 : end], (",",))):
        name = entry[0].strip("\"'").strip().lower() if entry[0] != "." else "A spread object"
        entries[name] = entry[2:] if entry[1:2] == [":"] else entry
    return entries, tokens[end:]


def _split(tokens: list[str], separators: tuple[str, ...]) -> Iterator[list[str]]:
    """At the separators that are outside all brackets."""
    start = depth = 0
    for at, token in enumerate(tokens):
        depth += _DEPTH.get(token, 0)
        if not depth and token in separators:
            yield tokens[start:at]
            start = at + 1
    yield tokens[start:]
