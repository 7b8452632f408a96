"""What passes between a script and the tools that it calls."""

import json
import math
from collections.abc import Callable, Iterator
from datetime import date, time
from decimal import Decimal
from pathlib import PurePath

from pydantic import JsonValue
from pydantic_monty import ExternalSettledResult, MontyClassProxy

from activities.tools.returned import Returned
from vagus.core.artifacts import Artifact, is_id
from vagus.core.base import MAX_NESTING, JsonObject
from vagus.core.transcript import Answered
from vagus.sdk.protocol import FILE_KEY, Result
from vagus.sdk.results import as_json, whole_characters

# A value that is no text counts as this many characters.
ITEM_SIZE = 8
LONGEST_SECRET = 4_096

_UNSURE = "It may have done part of its work, or all of it. Check before you go on."


def masked_json(text: str, mask: Callable[[str], str]) -> str:
    """Each string is masked as it reads, since escapes could hide a secret or be broken."""

    def masked(value: JsonValue, name: str = "") -> JsonValue:
        match value:
            case str() if (line := _field(name, value)) and (line := mask(line)).endswith('"'):
                return mask(line.partition('": "')[2][:-1])
            case str():
                return mask(value)
            case list():
                return [masked(each) for each in value]
            case dict():
                return {mask(key): masked(each, key) for key, each in value.items()}
        return value

    try:
        # A script cannot hold half a character.
        data = json.loads(whole_characters(json.dumps(json.loads(text), ensure_ascii=False)))
        # One scan of it all is far quicker than one for each string, and mostly finds nothing.
        lines = "\n".join(_as_read(data))
        return as_json(data if mask(lines) == lines else masked(data))
    except (ValueError, RecursionError):
        return as_json(mask(text))


def _field(name: str, value: str) -> str:
    """Some values are secrets only by their name, as a password is. Empty if this cannot be."""
    can_be = name and '"' not in name and "\n" not in value and len(value) <= LONGEST_SECRET
    return f'"{name}": "{value}"' if can_be else ""


def _as_read(value: JsonValue, name: str = "") -> Iterator[str]:
    match value:
        case str():
            yield from (value, _field(name, value))
        case list():
            for each in value:
                yield from _as_read(each)
        case dict():
            for key, each in value.items():
                yield key
                yield from _as_read(each, key)


def for_script(answer: Answered, result: Result, returned: Returned) -> Answered:
    """A file comes as its reference, with the words that went with it."""
    if answer.status != "done":
        return answer
    if result.is_lost or returned.lost:
        return answer.but(text=" ".join(returned.lost) or answer.text, is_data=False, is_lost=True)
    if returned.file:
        return answer.but(text=as_json(as_file(returned.file, answer.text)), is_data=True)
    if not (files := [as_file(each) for each in returned.illustrations]):
        return answer

    def or_file(found: JsonObject) -> JsonObject:
        at = found.get(FILE_KEY)
        return files[at] if isinstance(at, int) and 0 <= at < len(files) else found

    if answer.is_data:
        return answer.but(text=as_json(json.loads(answer.text, object_hook=or_file)))
    return answer.but(text=as_json({"text": answer.text, "pictures": files}), is_data=True)


def as_file(artifact: Artifact, text: str = "") -> JsonObject:
    return artifact.info().model_dump() | {"text": text}


def as_result(tool: str, answer: Answered) -> ExternalSettledResult:
    if answer.is_lost:
        why = f"{tool} was done, but what it gave was lost. {answer.text}"
        return {"exception": RuntimeError(why)}
    if answer.status == "done":
        return {"return_value": json.loads(answer.text) if answer.is_data else answer.text}
    is_sure = answer.status == "failed" or answer.untouched
    text = answer.text if is_sure else f"{answer.text} {_UNSURE}".strip()
    return {"exception": RuntimeError(f"{tool}: {text}")}


class Export:
    """Turns a script's values into JSON data, within a size. A list that holds another twice, and
    so on, is tiny in the script and endless outside it."""

    def __init__(self, limit: int, to_show: bool = False) -> None:
        """`to_show`: what JSON cannot hold, such as an exception, becomes text."""
        self._limit, self._to_show = limit, to_show
        self.size = 0

    def of(self, value: object, depth: int = 0) -> JsonValue:
        self.size += max(len(value), ITEM_SIZE) if isinstance(value, str) else ITEM_SIZE
        if self.size > self._limit:
            raise ValueError(f"is over {self._limit:,} characters")
        if depth >= MAX_NESTING:
            raise ValueError(f"is nested more than {MAX_NESTING} levels deep")
        match value:
            case float() if not math.isfinite(value):
                if self._to_show:
                    return str(value)
                raise ValueError(f"holds {value}, which JSON cannot")
            case int() if value.bit_length() > 1_000:
                raise ValueError("holds a number that is too long")
            case None | bool() | int() | float() | str():
                return value
            case dict():
                return {str(self.of(k, depth + 1)): self.of(v, depth + 1) for k, v in value.items()}
            case list() | tuple():
                return [self.of(each, depth + 1) for each in value]
            case set() | frozenset():
                # A set's own order differs from one process to the next.
                return sorted((self.of(each, depth + 1) for each in value), key=repr)
            case MontyClassProxy():
                return self.of(value.attributes, depth)
            case date() | time():
                return value.isoformat()
            case Decimal() | PurePath():
                return str(value)
        if self._to_show:
            return self.of(repr(value), depth)
        raise ValueError(f"holds a {type(value).__name__}, which JSON cannot")


def with_ids(value: JsonValue) -> JsonValue:
    """A file that one tool returned can be given to the next as it is."""
    match value:
        case {"artifact_id": str(id), "kind": _, "size": _, "source": _} if is_id(id):
            return id
        case dict():
            return {key: with_ids(each) for key, each in value.items()}
        case list():
            return [with_ids(each) for each in value]
    return value
