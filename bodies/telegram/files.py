"""Which files Telegram can show in the chat. All others go as documents, byte for byte."""

from typing import Literal

from PIL import Image

from vagus import ArtifactFile

MAX_PHOTO_BYTES = 10_000_000
MAX_SIDES = 10_000
# sendPhoto takes 20, but shrinks a long screenshot until it cannot be read.
MAX_RATIO = 4

Form = Literal["photo", "voice", "document"]


def form_of(file: ArtifactFile) -> Form:
    with file.path.open("rb") as stream:
        start = stream.read(36)
    if start.startswith(b"OggS") and start.endswith(b"OpusHead"):
        return "voice"
    return "photo" if file.size <= MAX_PHOTO_BYTES and _is_photo(file) else "document"


def _is_photo(file: ArtifactFile) -> bool:
    """A photo becomes a JPEG, which neither moves nor lets anything show through."""
    try:
        with Image.open(file.path, formats=("JPEG", "PNG", "WEBP")) as image:
            return (
                sum(image.size) <= MAX_SIDES
                and max(image.size) <= MAX_RATIO * min(image.size)
                and (image.format == "MPO" or not getattr(image, "is_animated", False))
                and not (image.has_transparency_data and _shows_through(image))
            )
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return False


def _shows_through(image: Image.Image) -> bool:
    return image.convert("RGBA").getchannel("A").getextrema() != (255, 255)
