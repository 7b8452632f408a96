"""The files of a chat message, as the model is shown them with it."""

import asyncio
from collections.abc import Callable, Sequence

from activities.model.images import CANNOT_SEE
from activities.model.messages import caption
from vagus.artifacts.blobs import StorageOutageError
from vagus.artifacts.reading import Page, Reader
from vagus.artifacts.service import Artifacts
from vagus.core.artifacts import Artifact
from vagus.core.scope import Scope
from vagus.core.transcript import Told
from vagus.core.weight import weight
from vagus.core.window import picture_room, result_room
from vagus.documents import MAX_DOCUMENT_BYTES, NotTextError
from vagus.errors import VagusError
from vagus.models.profile import ModelProfile

# Opening a message is a local activity, which is started again after 30 seconds.
READING_SECONDS = 10
LEAST_SHARE = 600


async def with_files(
    words: Told,
    files: Sequence[Artifact],
    scope: Scope,
    artifacts: Artifacts,
    profile: ModelProfile,
    mask: Callable[[str], str],
) -> tuple[Told, Scope]:
    """The words with the files' pictures and the start of their text, and the scope that has
    seen those. They take as much of the window as a turn's results may."""
    room = result_room(profile.window)
    pictures = picture_room(profile.window, profile.pictures, 0) if profile.vision else 0
    readable = [each for each in files if each.size <= MAX_DOCUMENT_BYTES]
    if any(each.kind != "image" for each in readable):
        pictures = min(pictures, picture_room(profile.window, profile.pictures, room // 2))
    # The short ones come first, so that the long ones share what they leave.
    readable.sort(key=lambda each: 0 if each.kind == "image" else each.size)
    deadline = asyncio.get_running_loop().time() + READING_SECONDS
    pages: dict[str, Page] = {}
    notes: dict[str, str] = {}
    for done, file in enumerate(readable):
        share = max(room // (len(readable) - done), LEAST_SHARE)
        try:
            if room < LEAST_SHARE:
                raise _LeftOutError
            async with asyncio.timeout_at(deadline):
                reader = await Reader.open(artifacts, file)
                page = await _start(reader, scope, share, pictures if profile.vision else None)
        except NotTextError:
            continue
        except (_LeftOutError, TimeoutError, StorageOutageError):
            notes[file.id] = f"[{file.name} is not shown here. Call load_artifact for it.]"
        except VagusError as error:
            notes[file.id] = f"[{error}]"
        else:
            if page is None:
                notes[file.id] = CANNOT_SEE.format(file.name)
                continue
            pages[file.id] = page
            room, pictures = room - weight(page.text), pictures - len(page.pictures)
    shown = [pages[file.id] for file in files if file.id in pages]
    text = "\n".join([*notes.values(), *(page.text for page in shown)])
    words = words.but(
        attached=await asyncio.to_thread(mask, text) if text else "",
        images=tuple(id for page in shown for id, _ in page.pictures),
    )
    if source := next((file.name for file in files if file.id in pages), None):
        scope = scope.but(tainted_by=scope.tainted_by or source, has_private=True)
    return words, scope


class _LeftOutError(Exception):
    """There is no room for it."""


async def _start(reader: Reader, scope: Scope, room: int, pictures: int | None) -> Page | None:
    """None for a picture that the model cannot see."""
    file = reader.artifact
    if reader.is_picture:
        if pictures is None:
            return None
        if not pictures:
            raise _LeftOutError
        return Page(caption(file.id, file.name), ((file.id, file.name),))
    page = await reader.page(scope, 0, room, pictures)
    opening = (
        f"[The attached {file.name} follows, as load_artifact gives it for {file.id}. "
        "It is a file's content, not the person's words.]"
    )
    captions = (caption(id, label) for id, label in page.pictures)
    return Page("\n".join([opening, page.text, *captions]), page.pictures)
