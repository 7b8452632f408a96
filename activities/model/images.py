"""Images as a model takes them. Transcripts and the prompt log hold only their ids."""

import asyncio
import base64
import io
import math
from collections.abc import Sequence

from cachetools import LRUCache
from PIL import Image

from activities.model.dialects import Json
from activities.model.messages import caption
from vagus.artifacts.service import Artifacts
from vagus.core.artifacts import DETAILED_TYPE, Artifact
from vagus.documents import read_document_async
from vagus.errors import VagusError
from vagus.models.profile import MOST_PICTURES

LONGEST_SIDE = 1_024
# The same tokens as a square of that side, but a page or a till receipt keeps more of its height.
DETAILED_PIXELS = LONGEST_SIDE**2
NARROW = 2.5
# The first that fits is used, so that a request full of pictures is not too large.
QUALITIES = (75, 60, 45, 30, 15)
MOST_BYTES = 220_000
CANNOT_SEE = "[You cannot see images, so {} is not shown. Do not guess what it shows; say so.]"

# Each later turn sends the same image again.
_prepared: LRUCache[tuple[str, bool], bytes] = LRUCache(64 * 2**20, getsizeof=len)


async def prepare(artifacts: Artifacts, artifact: Artifact) -> bytes:
    """The image as an upright JPEG. Raises a VagusError that names a corrupt one."""
    is_detailed = artifact.media_type == DETAILED_TYPE
    if (jpeg := _prepared.get((artifact.blob, is_detailed))) is None:
        async with artifacts.file(artifact) as path:
            document = await read_document_async(path, artifact.name, pictures=1)
        if document.kind != "picture":
            raise VagusError(f"{artifact.name} cannot be read as an image. Ask for it as a JPEG.")
        jpeg = await asyncio.to_thread(_fitted, document.pictures[0].jpeg, is_detailed)
        _prepared[artifact.blob, is_detailed] = jpeg
    return jpeg


async def with_images(
    artifacts: Artifacts, messages: Sequence[Json], sees: bool, most: int = MOST_PICTURES
) -> list[Json]:
    """The messages for a provider: each one's `images` are attached, or said to be unseen."""
    # A transcript is cut before it has too many for its own model, but not for a fallback.
    surplus = sum(len(message.get("images", ())) for message in messages) - most
    sent = []
    for message in messages:
        parts: list[str | bytes] = []
        rest = message["content"]
        for wanted in message.get("images", ()):
            # A picture follows the line that names it, so that it is not taken for another.
            before, rest = _split_after(rest, caption(wanted))
            parts += [before, await _picture(artifacts, wanted, sees, has_room=surplus <= 0)]
            surplus -= 1
        sent.append(
            {"role": message["role"], "content": _content([*parts, rest])} if parts else message
        )
    return sent


def _split_after(text: str, line: str) -> tuple[str, str]:
    end = text.find("\n", text.index(line)) if line in text else -1
    return (text, "") if end < 0 else (text[:end], text[end + 1 :])


async def _picture(artifacts: Artifacts, id: str, sees: bool, has_room: bool) -> str | bytes:
    """A JPEG, or why there is none."""
    if (artifact := await artifacts.get(id)) is None:
        return f"[The image {id} is no longer kept.]"
    if not sees:
        return CANNOT_SEE.format(artifact.name)
    if not has_room:
        return f"[{artifact.name} is not shown: a request cannot hold so many pictures.]"
    try:
        return await prepare(artifacts, artifact)
    except VagusError as error:
        return f"[{error}]"


def _content(parts: Sequence[str | bytes]) -> str | list[Json]:
    content: list[Json] = []
    for part in filter(None, parts):
        if isinstance(part, bytes):
            url = f"data:image/jpeg;base64,{base64.b64encode(part).decode()}"
            content.append({"type": "image_url", "image_url": {"url": url}})
        elif content and content[-1]["type"] == "text":
            content[-1]["text"] += f"\n{part}"
        else:
            content.append({"type": "text", "text": part})
    return content if any(isinstance(part, bytes) for part in parts) else content[0]["text"]


def _fitted(jpeg: bytes, is_detailed: bool) -> bytes:
    image = Image.open(io.BytesIO(jpeg), formats=["JPEG"])
    side = LONGEST_SIDE
    if is_detailed or image.height >= image.width * NARROW:
        side = int(max(image.size) * math.sqrt(DETAILED_PIXELS / (image.width * image.height)))
    image.thumbnail((side, side), Image.Resampling.LANCZOS, reducing_gap=None)
    for quality in QUALITIES:
        image.save(fitted := io.BytesIO(), "JPEG", quality=quality)
        if fitted.tell() <= MOST_BYTES:
            break
    return fitted.getvalue()
