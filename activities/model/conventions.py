"""What a folder's own files say about working in it. Its body knows which files those are."""

import asyncio
import logging
import re
from collections.abc import Callable, Sequence

from pydantic import TypeAdapter, ValidationError

from vagus.core.base import Value, explain, one_line
from vagus.core.scope import Scope
from vagus.core.transcript import Row, Told, in_view
from vagus.core.weight import start_within, weight
from vagus.core.window import BYTES_PER_TOKEN
from vagus.devices import avatars
from vagus.devices.router import Router

MOST_WEIGHT = 32_000
WINDOW_SHARE = 0.125
MOST_FILES = 20

log = logging.getLogger(__name__)


class Convention(Value):
    path: str
    text: str


class Shown(Value):
    """What to append to a transcript."""

    told: tuple[Told, ...] = ()
    tainted_by: str | None = None


_FILES = TypeAdapter(list[Convention])


async def read(
    router: Router, body: str, folder: str, mask: Callable[[str], str]
) -> list[Convention] | None:
    """Nearest last. None if the body gives no answer."""
    if (seen := await avatars.glance(router, body, folder, conventions=True)) is None:
        return None
    try:
        files = _FILES.validate_json(seen)[-MOST_FILES:]
    except ValidationError as error:
        log.warning("The conventions that %s gave cannot be read: %s", body, explain(error))
        return []
    # Twice what can be shown, so that no key is cut before it is recognised.
    return [
        each.but(text=await asyncio.to_thread(mask, each.text[: 2 * MOST_WEIGHT].strip()))
        for each in files
        if each.text.strip()
    ]


def fitted(files: Sequence[Convention], window: int) -> str:
    """Long files share what the short ones leave, so none is crowded out."""
    room = min(MOST_WEIGHT, int(window * WINDOW_SHARE * BYTES_PER_TOKEN))
    kept: dict[Convention, str] = {}
    for at, file in enumerate(sorted(files, key=lambda each: weight(each.text))):
        kept[file] = start_within(file.text, room // (len(files) - at))
        room -= weight(kept[file])
    return "\n\n".join(_quoted(file, kept[file]) for file in files)


def _quoted(file: Convention, text: str) -> str:
    """Each line is marked, so that none can pass for the owner's words or for a step."""
    quote = "\n".join(f"> {line}".rstrip() for line in text.splitlines())
    rest = "" if text == file.text else "\n[It is cut here. Read the file for the rest.]"
    return f"{one_line(file.path, 1_000)}:\n{quote}{rest}"


def source_of(files: Sequence[Convention]) -> str | None:
    """With no path, as a taint is in every history."""
    name = re.split(r"[/\\]", files[-1].path)[-1] if files else ""
    return f"the folder's {one_line(name, 60)}" if files else None


def last_shown(chain: Sequence[Row]) -> Told | None:
    told = (row.content for row in reversed(in_view(chain)) if isinstance(row.content, Told))
    return next((each for each in told if each.role == "conventions"), None)


def shown_in(chain: Sequence[Row], scope: Scope) -> str:
    """For a prompt that stands alone. The task's taint covers only what its transcript shows."""
    told = None if scope.confined else last_shown(chain)
    return told.text if told else ""
