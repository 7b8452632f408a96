"""Where Home Assistant is, and what its owner has said of its entities."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import Field

from vagus import VagusError
from vagus.sdk import Saved, Value, one_line

Verdicts = dict[str, bool]
"""Patterns of entity ids, each with a yes or a no."""


class Options(Value):
    address: str = ""
    token: str = Field("", repr=False)
    watched: Verdicts = {}
    harmless: Verdicts = {}


def saved_options(folder: Path) -> Saved[Options]:
    return Saved(folder / "home_assistant.json", Options)


def verdict(verdicts: Verdicts, entity_id: str) -> bool | None:
    """That of the closest pattern, which is the one with the most fixed characters; no on a tie."""
    matching = (pattern for pattern in verdicts if fnmatchcase(entity_id, pattern))
    closest = max(matching, key=lambda p: (len(p.replace("*", "")), not verdicts[p]), default=None)
    return None if closest is None else verdicts[closest]


def amended(verdicts: Verdicts, yes: Iterable[str], no: Iterable[str], drop: list[str]) -> Verdicts:
    kept = {pattern: said for pattern, said in verdicts.items() if pattern not in drop}
    return kept | dict.fromkeys(patterns(yes), True) | dict.fromkeys(patterns(no), False)


def patterns(written: Iterable[str]) -> list[str]:
    """Each may be a comma list, and a bare domain stands for all its entities."""
    found = [part.strip().lower() for each in written for part in each.split(",") if part.strip()]
    for pattern in found:
        if not re.fullmatch(r"[a-z0-9_*]+(\.[a-z0-9_*]+)?", pattern):
            raise VagusError(
                f"{one_line(pattern, 60)!r} is not a pattern of entity ids. "
                "Write it as light.hall, 'sensor.*_battery' or climate."
            )
    return [pattern if {".", "*"} & set(pattern) else f"{pattern}.*" for pattern in found]


def origin(address: str) -> str:
    """From a host, or any address of a page in Home Assistant, which has no base path."""
    address = address.strip()
    schemes = {"http": "http", "ws": "http", "https": "https", "wss": "https"}
    try:
        parts = urlsplit(address if "://" in address else f"http://{address}")
        default_port = "" if parts.port or "://" in address else ":8123"
        if parts.scheme in schemes and parts.hostname and not re.search(r"[@\s]", parts.netloc):
            parts.hostname.encode("idna")
            return f"{schemes[parts.scheme]}://{parts.netloc.lower()}{default_port}"
    except ValueError:
        pass
    raise VagusError("That is not Home Assistant's address. Write it as http://HOST:8123.")
