"""What a tool returned or raised, as a Result that is sure to fit in a frame."""

import asyncio
import base64
import json
import logging
import mimetypes
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic_core import to_json, to_jsonable_python

from vagus.core.artifacts import DETAILED_TYPE, UNKNOWN_TYPE
from vagus.core.files import MAX_BULK, MAX_FILE_CHANGES, Bulk, FileChange, counted
from vagus.core.tools import CallStatus, ToolSpec
from vagus.errors import VagusError
from vagus.sdk.protocol import MAX_FRAME_BYTES, MAX_PICTURES, File, Result

# What is left of a frame for its text and file, after the id, the names and a note.
ROOM = MAX_FRAME_BYTES - 32_768
MAX_FILE_BYTES = ROOM // 4 * 3

_SURROGATES = re.compile("[\ud800-\udfff]")

log = logging.getLogger(__name__)


class UnknownOutcomeError(VagusError):
    """Raised by a tool that cannot tell whether it has acted, as when a device stops answering."""


@dataclass(frozen=True)
class Attachment:
    """A file as a tool's result, with words to go with it."""

    name: str
    data: bytes | Path
    """A path is streamed, after the tool has returned."""
    media_type: str | None = None
    """By default, guessed from the name."""
    text: str = ""


@dataclass(frozen=True)
class Illustrated:
    """Text as a tool's result, with pictures that the model is shown right after it."""

    text: str
    pictures: Sequence[Attachment] = ()
    """Each is shown under its `name`, which may be a path or say which page it is."""


Upload = Callable[[Path | bytes, str, str | None], Awaitable[str]]


def whole_characters(text: str) -> str:
    """Replace lone surrogates, which UTF-8 cannot carry."""
    return text if text.isascii() else _SURROGATES.sub("\ufffd", text)


def as_json(value: object, replace: Callable[[object], object] = lambda inner: inner) -> str:
    """`replace` has the first say on what is no JSON data."""

    def as_data(inner: object) -> object:
        other = replace(inner)
        return to_jsonable_python(inner, fallback=str) if other is inner else other

    plain = json.dumps(value, ensure_ascii=False, default=as_data)
    return _SURROGATES.sub(lambda found: f"\\u{ord(found[0]):x}", plain)


def undo_data_of(spec: ToolSpec, data: object) -> str | None:
    if not spec.undoable or data is None:
        return None
    try:
        return as_json(data)
    except (TypeError, ValueError) as error:
        log.error("The undo_data of %s is not JSON data: %s", spec.name, error)
        return None


def result_with(id: str, status: CallStatus | Literal["needs_approval"], text: str) -> Result:
    return Result(id=id, status=status, text=_fitted(text, ROOM))


def result_of_value(id: str, value: object) -> Result:
    if file := attachment_in(value):
        return _result_of_file(id, file)
    if value is None or isinstance(value, str):
        return result_with(id, "done", "Done." if value is None else value)
    try:
        result = result_with(id, "done", text := as_json(value))
        return result.but(is_data=result.text == text)
    except (TypeError, ValueError):
        # The tool has acted, so a value that JSON cannot hold must not make it look failed.
        return result_with(id, "done", repr(value))


def result_lost(id: str, why: str) -> Result:
    return result_with(id, "done", why).but(is_lost=True)


def attachment_in(value: object) -> Attachment | None:
    if isinstance(value, bytes | bytearray | memoryview):
        return Attachment("result.bin", bytes(value))
    return value if isinstance(value, Attachment) else None


def result_of_upload(id: str, file: Attachment, artifact_id: str) -> Result:
    uploaded = File(name=storable(file.name)[-255:], artifact_id=artifact_id)
    return result_with(id, "done", file.text).but(file=uploaded)


async def picture_file(picture: Attachment, upload: Upload | None, detailed: bool = True) -> File:
    """Without `upload`, as in the brain's own tools, it holds the bytes."""
    media_type = DETAILED_TYPE if detailed else picture.media_type or UNKNOWN_TYPE
    file, data = File(name=storable(picture.name)[-255:], media_type=media_type), picture.data
    if upload:
        return file.but(artifact_id=await upload(data, _file_name(picture), media_type))
    data = await asyncio.to_thread(data.read_bytes) if isinstance(data, Path) else data
    return file.but(base64=base64.b64encode(data).decode())


async def result_of_pictures(id: str, value: Illustrated, upload: Upload | None) -> Result:
    files: list[File] = []
    notes: list[str] = []
    for picture in value.pictures[:MAX_PICTURES]:
        try:
            files.append(await picture_file(picture, upload))
        except (VagusError, OSError) as error:
            notes.append(f"[{describe_error(error)} The pictures from there on are not shown.]")
            break
    if not notes and (rest := value.pictures[MAX_PICTURES:]):
        notes.append(
            f"[A result holds {MAX_PICTURES} pictures. The {len(rest):,} from {rest[0].name} on "
            "are not shown: ask for them in another call.]"
        )
    room = ROOM - sum(len(to_json(file.name)) + 200 for file in files)
    text = _fitted("\n".join([*notes, value.text]), room)
    return Result(id=id, status="done", text=text, pictures=tuple(files))


def _file_name(picture: Attachment) -> str:
    """A page of scan.pdf must not be saved or sent on as if it were that file."""
    ending = mimetypes.guess_extension(picture.media_type or "")
    is_right = mimetypes.guess_type(picture.name)[0] == picture.media_type
    return picture.name + ending if ending and not is_right else picture.name


def with_changes(
    result: Result, changes: Sequence[FileChange] | None, bulk: Sequence[Bulk]
) -> Result:
    """Too many are only counted, and the brain looks at the disk when it must know more."""

    def with_bulk(lines: Sequence[Bulk]) -> Result:
        kept = (each.but(places=tuple(map(storable, each.places))) for each in lines)
        return result.but(bulk=tuple(kept)[:MAX_BULK])

    if changes is None:
        return with_bulk(bulk)
    if len(changes) <= MAX_FILE_CHANGES:
        kept = tuple(change.but(path=storable(change.path)) for change in changes)
        if len(to_json(reported := with_bulk(bulk).but(changes=kept))) <= ROOM:
            return reported
    return with_bulk([*counted(changes), *bulk])


def describe_error(error: BaseException) -> str:
    if isinstance(error, VagusError):
        return str(error)
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def _result_of_file(id: str, file: Attachment) -> Result:
    if isinstance(file.data, Path) or len(file.data) > MAX_FILE_BYTES:
        note = f"{file.name} was not sent: a result holds at most {MAX_FILE_BYTES:,} bytes."
        return result_with(id, "done", f"{note}\n{file.text}".rstrip())
    media_type = file.media_type or mimetypes.guess_type(file.name)[0]
    encoded = File(
        name=storable(file.name)[-255:],
        media_type=storable(media_type or "application/octet-stream")[:255],
        base64=base64.b64encode(file.data).decode(),
    )
    text = _fitted(file.text, ROOM - len(encoded.base64) + 1_024)
    return Result(id=id, status="done", text=text, file=encoded)


def storable(text: str) -> str:
    # PostgreSQL keeps no NUL in text.
    return whole_characters(text).replace("\0", "\u2400")


def _fitted(text: str, room: int) -> str:
    kept = storable(text[:room])
    while (size := len(to_json(kept))) > room:
        kept = kept[: int(len(kept) * room / size * 0.99)]
    if len(kept) == len(text):
        return kept
    return f"{kept}\n[Cut to fit: these are the first {len(kept):,} of {len(text):,} characters.]"
