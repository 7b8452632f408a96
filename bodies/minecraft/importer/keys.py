"""keys.json, and adding its keys to .env. No message here holds a key."""

import io
import os
import re
from pathlib import Path

from dotenv import dotenv_values

from bodies.minecraft.importer.files import Notes, count, mentions, read_object
from bodies.minecraft.importer.providers import KEYS
from vagus import VagusError
from vagus.host import BY_VARIABLE, read_text

_KEY = re.compile(r"[\w.:+/=~-]+", re.ASCII)
_PLACEHOLDER = re.compile(r"\byour|(?<![a-z0-9])(x{3,}|here|none|null|optional)$|\.\.\.", re.I)
_VARIABLE = re.compile(r"[A-Z][A-Z0-9_]{0,40}_(KEY|ID|TOKEN)")


def is_keys(path: Path) -> bool:
    variable = rf"\A[^{{]*\{{[^{{}}\[]*\b({'|'.join(KEYS)})\s*\W?\s*:"
    return mentions(path, variable) or (
        path.name.lower() == "keys.json" and not mentions(path, ":")
    )


def read_keys(path: Path, notes: Notes) -> dict[str, str]:
    """By the names that litellm wants."""
    keys: dict[str, str] = {}
    empty = 0
    for typed, value in read_object(path).items():
        name, key = typed.strip().upper(), value.strip() if isinstance(value, str) else value
        if key in (None, ""):
            empty += 1
        elif name not in KEYS:
            shown = name if _VARIABLE.fullmatch(name) else "An entry"
            notes.leave(path, shown, "litellm has no provider that reads it.")
        elif not isinstance(key, str) or not _KEY.fullmatch(key) or _PLACEHOLDER.search(key):
            notes.leave(path, name, "it does not look like a key.")
        elif keys.setdefault(KEYS[name], key) != key:
            notes.leave(path, name, f"an earlier entry gave {KEYS[name]}.")
    if empty:
        notes.leave(path, count(empty, "key"), "empty.")
    notes.files += 1
    return keys


def add_keys(home: Path, keys: dict[str, str], notes: Notes) -> None:
    path = home / ".env"
    try:
        text = read_text(path) if path.exists() else ""
        there = dotenv_values(stream=io.StringIO(text), interpolate=False)
        fresh = {name: key for name, key in keys.items() if not there.get(name)}
        if fresh:
            _append(path, "\n" * (text[-1:] not in ("", "\n")), fresh)
    except (OSError, VagusError) as error:
        cause = error.strerror if isinstance(error, OSError) else str(error).rstrip(".")
        notes.problems.append(f"{path} cannot be written ({cause}). Fix that, and import again.")
        return
    if same := [name for name, key in keys.items() if there.get(name) == key]:
        notes.left.append(f"{', '.join(same)}: already in {path}.")
    if other := [name for name, key in keys.items() if there.get(name) not in (None, "", key)]:
        notes.left.append(f"{', '.join(other)}: {path} has another value, which stays.")
    if fresh:
        notes.took.append(f"{', '.join(fresh)}, into {path}.")
    if overruled := [name for name, key in fresh.items() if os.environ.get(name, key) != key]:
        notes.took[-1] += f" The environment has its own {', '.join(overruled)}, which wins."
    first = next((n for n in BY_VARIABLE if n in fresh or os.environ.get(n)), None)
    if first in fresh:
        notes.took[-1] += (
            f" Unless VAGUS_MODEL is set, {first} also makes {BY_VARIABLE[first].defaults[0]} "
            "the default model, for every agent that has none of its own."
        )


def _append(path: Path, opening: str, keys: dict[str, str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    path.touch(mode=0o600)
    path.chmod(0o600)
    with path.open("a", encoding="utf-8") as file:
        file.write(opening + "".join(f"{name}={key}\n" for name, key in keys.items()))
