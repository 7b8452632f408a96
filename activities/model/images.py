"""Images as a model takes them. Transcripts and the prompt log hold only their ids."""

import asyncio
import base64
import io
from collections.abc import Sequence
from pathlib import Path

from cachetools import LRUCache
from PIL import Image, ImageOps, UnidentifiedImageError

from activities.model.dialects import Json
from vagus.artifacts.service import Artifacts
from vagus.core.artifacts import Artifact
from vagus.core.base import one_line
from vagus.errors import VagusError
from vagus.models.profile import MOST_PICTURES

LONGEST_SIDE = 1_024
QUALITY = 75
MAX_PIXELS = 80_000_000
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
CANNOT_SEE = "[You cannot see images, so {} is not shown. Do not guess what it shows; say so.]"

# Pillow's own limit goes by the stored size, though a JPEG is decoded at as little as an eighth.
Image.MAX_IMAGE_PIXELS = None

# Each later turn sends the same image again.
_prepared: LRUCache[str, bytes] = LRUCache(32 * 2**20, getsizeof=len)


async def prepare(artifacts: Artifacts, artifact: Artifact) -> bytes:
    """The image as an upright JPEG. Raises a VagusError that names a corrupt one."""
    if (jpeg := _prepared.get(artifact.blob)) is None:
        async with artifacts.file(artifact) as path:
            jpeg = _prepared[artifact.blob] = await asyncio.to_thread(_prepare, path, artifact.name)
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
            before, rest = _split_after(rest, wanted)
            parts += [before, await _picture(artifacts, wanted, sees, has_room=surplus <= 0)]
            surplus -= 1
        sent.append(
            {"role": message["role"], "content": _content([*parts, rest])} if parts else message
        )
    return sent


def _split_after(text: str, id: str) -> tuple[str, str]:
    end = text.find("\n", text.index(id)) if id in text else -1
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


def _prepare(path: Path, name: str) -> bytes:
    try:
        with Image.open(path, formats=FORMATS) as image:
            image.draft("RGB", (LONGEST_SIDE, LONGEST_SIDE))
            if image.width * image.height > MAX_PIXELS:
                raise ValueError(f"it has over {MAX_PIXELS:,} pixels")
            small = ImageOps.exif_transpose(_shrunk(image))
        jpeg = io.BytesIO()
        _on_white(small).save(jpeg, "JPEG", quality=QUALITY)
    except UnidentifiedImageError:
        cause = f"it is corrupt, or none of {', '.join(FORMATS)}"
    except Exception as error:  # noqa: BLE001 - Pillow's decoders raise all kinds on a bad file
        cause = one_line(str(error) or type(error).__name__)
    else:
        return jpeg.getvalue()
    raise VagusError(f"{name} cannot be read as an image: {cause}. Ask for it again, as a JPEG.")


def _shrunk(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):
        # Sixteen-bit grey would otherwise be clipped to white.
        image = image.convert("I").point(lambda level: level * (1 / 256)).convert("L")
    if image.has_transparency_data or image.mode in ("P", "1"):
        image = image.convert("RGBA")
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE), Image.Resampling.LANCZOS)
    return image


def _on_white(image: Image.Image) -> Image.Image:
    """A new image, so it carries no metadata, such as where a photo was taken."""
    page, layer = Image.new("RGB", image.size, "white"), image.convert("RGBA")
    page.paste(layer, mask=layer)
    return page
