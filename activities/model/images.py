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


async def with_images(artifacts: Artifacts, messages: Sequence[Json], sees: bool) -> list[Json]:
    """The messages for a provider: each one's `images` are attached, or said to be unseen."""
    return [
        await _attached(artifacts, message, sees) if "images" in message else message
        for message in messages
    ]


async def _attached(artifacts: Artifacts, message: Json, sees: bool) -> Json:
    lines, pictures = [message["content"]], []
    for wanted in message["images"]:
        if (artifact := await artifacts.get(wanted)) is None:
            lines.append(f"[The image {wanted} is no longer kept.]")
        elif not sees:
            lines.append(CANNOT_SEE.format(artifact.name))
        else:
            try:
                encoded = base64.b64encode(await prepare(artifacts, artifact)).decode()
            except VagusError as error:
                lines.append(f"[{error}]")
            else:
                url = f"data:image/jpeg;base64,{encoded}"
                pictures.append({"type": "image_url", "image_url": {"url": url}})
    text = "\n".join(filter(None, lines))
    content = [{"type": "text", "text": text or "See this."}, *pictures] if pictures else text
    return {"role": message["role"], "content": content}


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
