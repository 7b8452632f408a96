"""What a file is: by its content, and by its name or media type where the content leaves doubt."""

import io
import re
import zipfile
from pathlib import Path, PurePath
from typing import BinaryIO

from vagus.documents.encoding import NotTextError, decode
from vagus.documents.types import Kind

TEXT_KINDS: frozenset[Kind] = frozenset({"text", "csv", "html", "mail", "mbox", "rtf"})
"""These are text on disk, so `decode` gives their source."""
OLE_MAGIC = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

_START_BYTES = 8_192
_PICTURE = re.compile(
    rb"\xff\xd8\xff|\x89PNG\r\n|GIF8[79]a|II[*+]\0|MM\0[*+]|RIFF....WEBP"
    rb"|BM....\0\0\0\0|....ftyp(hei[cxms]|hev[cx]|m[is]f1|avi[fs])",
    re.DOTALL,
)
_PDF = re.compile(rb"(\xef\xbb\xbf)?\s*%PDF-\d")
_HTML = re.compile(r"\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?<(!doctype html|html)\b", re.I | re.S)
_HEADER_LINES = re.compile(r"([\w-]+:.*\n([ \t].*\n)*){3}")
_MAIL_HEADER = re.compile(r"^(message-id|mime-version|received|return-path):", re.I | re.M)
_ZIP_MEMBERS: dict[str, Kind] = {
    "word/": "word",
    "xl/": "sheet",
    "ppt/": "slides",
}
_ZIP_TYPES: dict[bytes, Kind] = {
    b"application/vnd.oasis.opendocument.text": "word",
    b"application/vnd.oasis.opendocument.spreadsheet": "sheet",
    b"application/vnd.oasis.opendocument.presentation": "slides",
    b"application/epub+zip": "epub",
}
_OLE_STREAMS: dict[str, Kind] = {
    "__properties_version1.0": "outlook",
    "WordDocument": "word",
    "Workbook": "sheet",
    "Book": "sheet",
    "PowerPoint Document": "slides",
}
_SUFFIXES: dict[Kind, str] = {
    "csv": "csv tsv tab",
    "html": "html htm xhtml",
    "mail": "eml mht mhtml",
    "mbox": "mbox",
    "pdf": "pdf",
    "word": "docx docm dotx doc odt",
    "sheet": "xlsx xlsm xltx xlsb xls ods",
    "slides": "pptx pptm ppsx ppt pps odp",
    "outlook": "msg",
    "epub": "epub",
    "picture": "jpg jpeg png gif webp bmp tif tiff heic heif avif",
}
_BY_SUFFIX = {f".{suffix}": kind for kind, each in _SUFFIXES.items() for suffix in each.split()}
_BY_MEDIA_TYPE: dict[str, Kind] = {
    "text/csv": "csv",
    "text/tab-separated-values": "csv",
    "text/html": "html",
    "application/xhtml+xml": "html",
    "message/rfc822": "mail",
    "application/mbox": "mbox",
    "application/pdf": "pdf",
    "application/msword": "word",
    "application/vnd.ms-excel": "sheet",
}


def kind_of(source: Path | bytes, name: str = "", media_type: str | None = None) -> Kind:
    """Reads only the file's start, and the index of an Office file. May raise OSError."""
    if isinstance(source, Path):
        # Opening a pipe or a device could wait for ever.
        if source.exists() and not source.is_file():
            return "binary"
        name = name or source.name
    named = named_kind(name, media_type)
    with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file:
        start = file.read(_START_BYTES)
        if _PDF.match(start) or (named == "pdf" and b"%PDF-" in start[:1024]):
            return "pdf"
        if _PICTURE.match(start):
            return "picture"
        if start.startswith(b"PK\x03\x04"):
            return _in_zip(file) or _damaged(named)
        if start.startswith(OLE_MAGIC):
            return _in_ole(file) or _damaged(named)
    try:
        text = decode(start, partial=True).text
    except NotTextError:
        # A page or a message may say what its encoding is, and may hold stray bytes.
        return named if named in ("html", "mail", "mbox") else _damaged(named)
    return _of_text(text, named, has_suffix=bool(PurePath(name).suffix))


def named_kind(name: str, media_type: str | None = None) -> Kind | None:
    media_type = (media_type or "").partition(";")[0].strip().lower()
    return _BY_MEDIA_TYPE.get(media_type) or _BY_SUFFIX.get(PurePath(name).suffix.lower())


def _damaged(named: Kind | None) -> Kind:
    """The format's own reader says best what is wrong."""
    return "binary" if named is None or named in TEXT_KINDS else named


def _of_text(text: str, named: Kind | None, has_suffix: bool) -> Kind:
    if text.startswith("{\\rtf"):
        return "rtf"
    if named in TEXT_KINDS:
        return named
    # Source code and notes are what their names say, whatever they start with.
    if named is None and has_suffix:
        return "text"
    if _MAIL_HEADER.search(text):
        if text.startswith("From "):
            return "mbox"
        if _HEADER_LINES.match(text) or text.startswith("MIME-Version:"):
            return "mail"
    # Banks and shops export web pages and tab-separated text under Office's names.
    if _HTML.match(text) or (named in ("sheet", "word") and text.lstrip().startswith("<")):
        return "html"
    return "csv" if named == "sheet" else "text"


def _in_zip(file: BinaryIO) -> Kind | None:
    try:
        with zipfile.ZipFile(file) as archive:
            names = archive.namelist()
            if "mimetype" in names:
                with archive.open("mimetype") as member:
                    return _ZIP_TYPES.get(member.read(100).strip().removesuffix(b"-template"))
    except Exception:  # noqa: BLE001 - a damaged archive can raise anything
        return None
    if "[Content_Types].xml" not in names:
        return None
    folders = {name.partition("/")[0] + "/" for name in names}
    return next((kind for folder, kind in _ZIP_MEMBERS.items() if folder in folders), None)


def _in_ole(file: BinaryIO) -> Kind | None:
    import olefile

    try:
        storage = olefile.OleFileIO(file)
        return next((kind for name, kind in _OLE_STREAMS.items() if storage.exists(name)), None)
    except Exception:  # noqa: BLE001 - as above
        return None
