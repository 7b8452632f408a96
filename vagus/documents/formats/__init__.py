"""A module for each format, with a `read(request)`. Each is imported when a file needs it."""

from importlib import import_module

from vagus.documents.encoding import NotTextError
from vagus.documents.types import Document, Kind, Request, UnreadableError
from vagus.errors import VagusError

_FORMATS: dict[Kind, tuple[str, str]] = {
    "text": ("text", "text"),
    "csv": ("delimited", "a table"),
    "html": ("html", "a web page"),
    "mail": ("mail", "mail"),
    "mbox": ("mail", "mail"),
    "outlook": ("mail", "an Outlook message"),
    "pdf": ("pdf", "a PDF"),
    "word": ("word", "a Word document"),
    "rtf": ("word", "rich text"),
    "epub": ("word", "an e-book"),
    "sheet": ("sheets", "a workbook"),
    "slides": ("slides", "a presentation"),
    "picture": ("pictures", "an image"),
}


def parse(request: Request) -> Document:
    name = request.name
    if request.kind == "binary":
        raise NotTextError(
            f"{name} is not text in a usual encoding, a picture or a known kind of document. "
            "Save it as PDF, or as text in UTF-8."
        )
    module, what = _FORMATS[request.kind]
    try:
        document: Document = import_module(f"{__name__}.{module}").read(request)
    except UnreadableError as error:
        raise VagusError(f"{name} {error}") from None
    except (VagusError, MemoryError):
        raise
    except Exception as error:  # noqa: BLE001 - a damaged file can raise anything in a parser
        raise VagusError(
            f"{name} cannot be read as {what} ({cause(error)}). Save it again."
        ) from None
    return document


def cause(error: Exception) -> str:
    return " ".join(str(error).split())[:100].rstrip(".") or type(error).__name__
