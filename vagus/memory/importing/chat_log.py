"""Chat logs in JSON Lines: `{id, conversation, speaker, text, time}`, of which only text is needed.

The other fields that `vagus memory export` writes are read too.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from vagus.core.base import digest, explain
from vagus.errors import VagusError
from vagus.memory.importing.reading import Reading, storable, text_and_caveats
from vagus.memory.importing.times import is_day_first, read_time
from vagus.memory.types import NewMemory

LABELS = ("id", "conversation", "speaker")
EXPORTED = ("source", "origin", "accepted", "evidence", "sources")


def read_chat_log(path: Path) -> Reading:
    text, caveats = text_and_caveats(path)
    reading = Reading(caveats=caveats)
    if text.lstrip().startswith("[") and _is_json(text):
        raise VagusError("It is one JSON array. Write one object a line, as `jq -c '.[]'` does.")
    # Logs that were joined end to end keep their byte order marks.
    lines = [line.strip().removeprefix("\ufeff") for line in text.split("\n")]
    day_first = is_day_first(_times(lines))
    seen: dict[tuple[str | None, str], tuple[int, NewMemory]] = {}
    for number, line in enumerate(lines, 1):
        if not line:
            continue
        try:
            entry = _entry(_fields(line), f"{path.name}, line {number}", day_first)
        except VagusError as error:
            reading.problems.append(f"line {number}: {error}")
            continue
        first, earlier = seen.setdefault((entry.conversation, entry.id), (number, entry))
        if first == number:
            reading.entries.append(entry)
        elif earlier.text != entry.text:
            reading.problems.append(f"line {number}: Line {first} has its id. Give it another.")
    return reading


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _times(lines: Iterable[str]) -> Iterator[object]:
    for line in lines:
        with suppress(VagusError):
            yield _fields(line).get("time")


def _fields(line: str) -> dict[str, Any]:
    try:
        data = json.loads(line, strict=False)
    except (ValueError, RecursionError) as error:
        raise VagusError(f"It is not JSON ({getattr(error, 'msg', 'too big')}).") from None
    if not isinstance(data, dict):
        raise VagusError("It is not an object with id, conversation, speaker, text and time.")
    return {key.strip().lower(): value for key, value in data.items() if value not in (None, "")}


def _entry(given: dict[str, Any], place: str, day_first: bool | None) -> NewMemory:
    if "text" not in given:
        raise VagusError("It has no text.")
    fields = {name: _as_text(given[name]) for name in (*LABELS, "text") if name in given}
    fields.setdefault("id", f"turn-{digest(fields, given.get('time'))[:12]}")
    fields |= {"kind": "turn", "source": place}
    if "kind" in given and "agent" in given:
        fields |= {"source": None} | {n: given[n] for n in ("kind", *EXPORTED) if n in given}
    if "time" in given:
        fields["time"] = read_time(given["time"], day_first)
    try:
        return NewMemory.model_validate(fields)
    except ValidationError as error:
        raise VagusError(f"{explain(error)}.") from None


def _as_text(value: object) -> object:
    if isinstance(value, str):
        return storable(value)
    return str(value) if type(value) in (int, float) else value
