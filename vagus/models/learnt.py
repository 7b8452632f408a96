"""What providers' answers have shown of their models, kept in the home for every process."""

import logging
import secrets
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from vagus.core.base import Value, digest
from vagus.models.choice import ModelChoice

FILE = "models-learnt.json"
# A tier is raised, a server gets a larger window, a key gains a model: all is tried anew in time.
KEPT_SECONDS = 7 * 86_400

log = logging.getLogger(__name__)


class Lesson(Value):
    name: str
    since: float
    window: int | None = None
    """The provider refused a request that was longer, in Vagus's own count of tokens."""
    accepted: int = 0
    """About the longest request that it has answered."""
    blind: bool = False
    gave_way_to: str | None = None
    """It is a default that its provider no longer knows."""


_LESSONS = TypeAdapter(dict[str, Lesson])


class Learnt:
    def __init__(self, home: Path) -> None:
        self._file = home / FILE
        self._lessons: dict[str, Lesson] = {}
        self._read_at: tuple[int, int] | None = None

    def of(self, choice: ModelChoice) -> Lesson:
        lesson = self._all().get(_key(choice))
        return lesson if lesson and _holds(lesson) else Lesson(name=choice.name, since=0)

    def was_retired(self, choice: ModelChoice) -> bool:
        """Even if so long ago that it is being tried again."""
        lesson = self._all().get(_key(choice))
        return bool(lesson and lesson.gave_way_to)

    def note(self, choice: ModelChoice, **changes: Any) -> None:
        lesson = self.of(choice).but(**changes)
        if changes.keys() != {"accepted"} or not lesson.since:
            lesson = lesson.but(since=time.time())
        self._lessons = self._all() | {_key(choice): lesson}
        draft = self._file.with_suffix(f".{secrets.token_hex(4)}")
        try:
            draft.write_bytes(_LESSONS.dump_json(self._lessons, exclude_defaults=True, indent=1))
            draft.replace(self._file)
            self._all()
        except OSError as error:
            log.warning(
                "What was learnt of %s is kept only until a restart: %s", choice.name, error
            )

    def remarks(self) -> list[str]:
        remarks = []
        for lesson in filter(_holds, self._all().values()):
            if lesson.gave_way_to:
                remarks.append(retirement(lesson.name, lesson.gave_way_to))
            if lesson.window:
                remarks.append(f"{lesson.name} takes only about {lesson.window:,} tokens.")
            if lesson.blind:
                remarks.append(f"{lesson.name} refused images, so it is sent none.")
        return remarks

    def _all(self) -> dict[str, Lesson]:
        if self._read_at and not self._file.exists():
            self._lessons, self._read_at = {}, None
        with suppress(OSError, ValidationError):
            status = self._file.stat()
            if (version := (status.st_ino, status.st_mtime_ns)) != self._read_at:
                self._read_at = version
                self._lessons = _LESSONS.validate_json(self._file.read_bytes())
        return self._lessons


@cache
def learnt_in(home: Path) -> Learnt:
    return Learnt(home)


def retirement(name: str, successor: str) -> str:
    return (
        f"The provider no longer knows the model {name}, so Vagus now uses {successor}. "
        "To choose another, run `vagus setup`."
    )


def _holds(lesson: Lesson) -> bool:
    return time.time() - lesson.since < KEPT_SECONDS


def _key(choice: ModelChoice) -> str:
    """Setting a window or vision, or another key, starts afresh."""
    key = choice.key.get_secret_value() if choice.key and not choice.local else None
    return digest(choice.name, choice.url, choice.window, choice.vision, key)
