"""Which files take text, and which are documents, whose place text must never take."""

import re
from pathlib import Path
from typing import Literal

from bodies.desktop import disk
from bodies.desktop.place import Place
from vagus import VagusError
from vagus.sdk import TEXT_KINDS, kind_of

Format = Literal["text", "word", "sheet"]

_WRITTEN: dict[str, Format] = {".docx": "word", ".xlsx": "sheet"}
_ONLY_EDITED: dict[str, Format] = {
    ".docm": "word",
    ".dotx": "word",
    ".xlsm": "sheet",
    ".xltx": "sheet",
}
# By the reader's kind. Endings that text files have too, such as .key, .dot and .ts, are left out.
_SUFFIXES = {
    "pdf": "pdf",
    "word": "docx docm dotx dotm doc odt ott pages wps wpd",
    "sheet": "xlsx xlsm xltx xltm xlsb xls xlt ods ots numbers",
    "slides": "pptx pptm potx ppsx ppt pps odp",
    "epub": "epub",
    "picture": "jpg jpeg jpe jfif png gif webp bmp tif tiff heic heif avif",
    "binary": "zip tar gz tgz bz2 xz zst 7z rar jar whl apk dmg iso exe dll psd ico icns jxl dng "
    "odg xps mobi azw3 vsdx mp3 m4a wav flac ogg opus aac mp4 m4v mov mkv avi webm wmv sqlite "
    "sqlite3 accdb mdb parquet ttf otf woff woff2",
    "text": "txt md markdown csv tsv json html htm xml rtf",
}
_KINDS = {f".{suffix}": kind for kind, each in _SUFFIXES.items() for suffix in each.split()}
_STARTS = {
    "jpg jpeg jpe jfif": rb"\xff\xd8\xff",
    "png": rb"\x89PNG",
    "gif": rb"GIF8",
    "webp": rb"RIFF",
    "bmp": rb"BM",
    "tif tiff": rb"II|MM",
    "heic heif avif": rb"....ftyp",
    "doc xls xlt ppt pps": rb"\xd0\xcf",
    "docx docm dotx xlsx xlsm xltx pptx pptm ppsx": rb"PK(?!.{28}mimetype)",
    "odt ods odp": rb"PK.{28}mimetype",
    "zip": rb"PK",
}
_START = {f".{suffix}": start for names, start in _STARTS.items() for suffix in names.split()}
_NOUNS = {
    "pdf": "a PDF",
    "word": "a word processor's document",
    "sheet": "a workbook",
    "slides": "a presentation",
    "outlook": "an Outlook message",
    "epub": "an e-book",
    "picture": "a picture",
    "binary": "not text",
    "text": "text",
}
_STORED_HEADER = re.compile(r"^(content-type|message-id|received):", re.IGNORECASE | re.MULTILINE)
_INSTEAD = {"pdf": ".docx", "word": ".docx", "slides": ".docx", "epub": ".docx", "sheet": ".xlsx"}


def format_of(place: Place, file: Path, editing: bool = False) -> Format:
    """How it is written, by its name or that of a link to it, and by what it holds now."""
    names = [file, *sorted(place.spellings(file))]
    suffix = next((s for s in map(_suffix, names) if _KINDS.get(s, "text") != "text"), "")
    shown, held = place.show(file), kind_held(file)
    if format := (_WRITTEN | _ONLY_EDITED if editing else _WRITTEN).get(suffix):
        if held in (format, "") or (held == "text" and not editing):
            return format
        fix = "Write it anew with write_file." if held == "text" else "Choose another name."
        raise VagusError(f"{shown} is really {_NOUNS[held]}, and was left alone. {fix}")
    if suffix:
        raise VagusError(
            f"Nothing was written: text cannot become a {suffix} file, as {shown} is. "
            + _fix(file, _KINDS[suffix])
        )
    if held not in ("text", ""):
        raise VagusError(
            f"Nothing was written: {shown} is {_NOUNS[held]}, whatever its name says. "
            "Choose another name, or delete it first."
        )
    return "text"


def kind_held(file: Path) -> str:
    """Empty if it holds nothing, or only the zeros that a crash leaves."""
    if not file.is_file():
        return ""
    if not any(piece.strip(b"\0") for piece in disk.pieces(file, 0, file.stat().st_size)):
        return ""
    return "text" if (kind := kind_of(file)) in TEXT_KINDS else kind


def require_rich_text_kept(shown: str, file: Path, start: str, content: str, append: bool) -> None:
    """Rich text is text on disk, but only as a whole."""
    is_rich = _suffix(file) == ".rtf" or start.startswith("{\\rtf")
    if is_rich and ((append and start) or not content.startswith("{\\rtf")):
        raise VagusError(
            f"Nothing was written: {shown} is rich text. " + _fix(file.with_suffix(".rtf"), "word")
        )


def require_mail_kept(shown: str, file: Path, start: str, content: str) -> None:
    """Mail is read as its words, which lack its attachments and most of its headers."""
    loses_headers = _STORED_HEADER.search(start) and not _STORED_HEADER.search(content)
    if loses_headers and kind_of(file) in ("mail", "mbox"):
        raise VagusError(
            f"Nothing was written: {shown} is mail, whose headers and attachments this would "
            'lose. To change it, read it with view="source". To discard it, delete it first.'
        )


def misnaming(place: Place, source: Path, target: Path) -> str:
    """Why the file's new name would promise a format that it does not have; empty if not."""
    old, new = _suffix(source), _suffix(target)
    start = _START.get(new)
    if (
        old == new
        or new not in _KINDS
        or (start and start == _START.get(old) and b"PK" not in start)
    ):
        return ""
    try:
        held, wanted = kind_held(source), _KINDS[new]
        first = b"".join(disk.pieces(source, 0, 64)) if held else b""
    except OSError:
        return ""
    starts_right = not start or re.match(start, first, re.DOTALL)
    if held in ("", "binary") or (wanted in (held, "binary") and held != "text" and starts_right):
        return ""
    if held == wanted == "text":
        return ""
    fix = f"Keep its ending {source.suffix}".rstrip()
    if new in _WRITTEN or wanted == "text":
        fix += f", or make {target.name} with write_file"
    return f"{place.show(source)} is {_NOUNS[held]}, and a new name does not make it a {new}. {fix}"


def _suffix(path: Path) -> str:
    # Windows drops the dots and spaces at a name's end.
    return Path(path.name.rstrip(". ")).suffix.lower()


def _fix(file: Path, kind: str) -> str:
    if suffix := _INSTEAD.get(kind):
        return (
            f"write_file makes a real {file.stem}{suffix}, or a text file such as {file.stem}.md."
        )
    return "Give a text file's name, such as .txt or .svg, or make it with a program."
