"""Pictures as a model takes them: upright JPEGs of a bounded size, without metadata."""

import io
import math
from collections.abc import Sequence

import pi_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from vagus.documents.types import Document, Picture, Request, UnreadableError

# Models shrink what is larger. A page is then about 1,500 tokens, and 8-point print is legible.
LONGEST_SIDE = 1_568
AREA = 1_150_000
QUALITY = 75
MAX_PIXELS = 120_000_000
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "HEIF")

pi_heif.register_heif_opener()
# Pillow's own limit goes by the stored size, though a JPEG is decoded at as little as an eighth.
Image.MAX_IMAGE_PIXELS = None


def read(request: Request) -> Document:
    try:
        image = open_picture(request.data())
    except UnidentifiedImageError:
        raise UnreadableError(
            f"cannot be read as an image: it is corrupt, or none of {', '.join(FORMATS)}. "
            "Save it again, as a JPEG."
        ) from None
    # A scanner's or a fax's TIFF has pages. The frames of other formats are one picture.
    count = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
    if count == 1:
        picture = Picture("", as_jpeg(image))
        return Document("picture", pictures=(picture,) if request.pictures else ())
    pages = range(1, count + 1)
    shown, next_page = chosen(pages, request)
    pictures = []
    for number in shown:
        image.seek(number - 1)
        pictures.append(Picture(f"page {number}", as_jpeg(image)))
    return Document("picture", pictures=tuple(pictures), scans=tuple(pages), next_page=next_page)


def chosen(pages: Sequence[int], request: Request) -> tuple[list[int], int | None]:
    """The pages to show, and the first that is left for later."""
    wanted = [number for number in pages if number >= request.from_page]
    return wanted[: request.pictures], next(iter(wanted[request.pictures :]), None)


def open_picture(data: bytes) -> Image.Image:
    return Image.open(io.BytesIO(data), formats=FORMATS)


def scale_for(width: float, height: float) -> float:
    return min(LONGEST_SIDE / max(width, height), math.sqrt(AREA / (width * height)))


def _size_for(image: Image.Image) -> tuple[int, int]:
    scale = min(1, scale_for(*image.size))
    return max(1, int(image.width * scale)), max(1, int(image.height * scale))


def as_jpeg(image: Image.Image) -> bytes:
    image.draft("RGB", _size_for(image))
    if image.width * image.height > MAX_PIXELS:
        raise UnreadableError(f"has over {MAX_PIXELS:,} pixels. Save it smaller.")
    jpeg = io.BytesIO()
    _on_white(_shrunk(ImageOps.exif_transpose(image))).save(jpeg, "JPEG", quality=QUALITY)
    return jpeg.getvalue()


def _shrunk(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):
        # Sixteen-bit grey would otherwise be clipped to white.
        image = image.convert("I").point(lambda level: level * (1 / 256)).convert("L")
    if image.has_transparency_data or image.mode == "P":
        image = image.convert("RGBA")
    elif image.mode == "1":
        image = image.convert("L")
    image.thumbnail(_size_for(image), Image.Resampling.LANCZOS)
    return image


def _on_white(image: Image.Image) -> Image.Image:
    """A new image, so it carries no metadata, such as where a photo was taken."""
    page, layer = Image.new("RGB", image.size, "white"), image.convert("RGBA")
    page.paste(layer, mask=layer)
    return page
