"""What BrainCraft's save files have in common."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter

from vagus import VagusError
from vagus.host import read_time
from vagus.sdk import one_line

_STANDARD = TypeAdapter(datetime)


def _time(value: object) -> datetime | None:
    """One that cannot be read costs a memory its date, and no more."""
    try:
        time = _STANDARD.validate_python(value)
    except ValueError:
        try:
            time = read_time(value).replace(tzinfo=None)
        except VagusError:
            return None
    return time if 1971 < time.year < 3000 else None


def in_words(value: Any) -> str:
    """Models wrote parts of these files unchecked, so text may come in any shape."""
    if isinstance(value, dict):
        parts = ((name.replace("_", " "), in_words(inner)) for name, inner in value.items())
        return "; ".join(f"{name}: {text}" for name, text in parts if text)
    if isinstance(value, list):
        return ", ".join(filter(None, map(in_words, value)))
    text = "" if value is None else str(value)
    return text.replace("\0", "").encode(errors="replace").decode().strip()


def _listed(value: Any) -> list[str]:
    return list(filter(None, map(in_words, value if isinstance(value, list) else [value])))


def _filled(text: str) -> str:
    if not text:
        raise ValueError("is empty")
    return text


def labelled(*parts: tuple[str, str]) -> str:
    """Those of the (label, text) pairs that have text, a line each."""
    return "\n".join(f"{label}: {text}" if label else text for label, text in parts if text)


def short(items: list[str], limit: int) -> tuple[str, ...]:
    return tuple(one_line(item, limit) for item in items)


When = Annotated[datetime | None, BeforeValidator(_time)]
Words = Annotated[str, BeforeValidator(in_words)]
Needed = Annotated[Words, AfterValidator(_filled)]
Phrases = Annotated[list[str], BeforeValidator(_listed)]
Word = Annotated[str, BeforeValidator(lambda value: in_words(value).lower())]
Share = Annotated[float, Field(allow_inf_nan=False), AfterValidator(lambda x: min(max(x, 0), 1))]
