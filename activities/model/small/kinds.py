"""Told to move the spreadsheets, a small model takes a letter along, or their whole folder."""

import re

from vagus.core.transcript import ToolCall

_PICTURES = "jpg jpeg png gif webp heic heif avif bmp tif tiff svg raw dng cr2 cr3 nef arw raf orf"
_SOUNDS = "mp3 m4a aac flac ogg opus wav wma aiff"
_FILMS = "mp4 m4v mov avi mkv webm wmv mpg mpeg"
_EXTENSIONS = {
    "photos": _PICTURES,
    "pictures": _PICTURES,
    "images": _PICTURES,
    "songs": _SOUNDS,
    "videos": _FILMS,
    "spreadsheets": "xlsx xlsm xls ods csv tsv numbers",
    "presentations": "pptx ppt odp key pdf",
    "pdfs": "pdf",
}
_KNOWN = {*" ".join(_EXTENSIONS.values()).split(), "doc", "docx", "odt", "txt", "md", "zip"}
_TAKES_FILES = ("__move_files", "__copy_files", "__delete_files")
_PLACE = r" (?:in|from|to|into) (?:(?:an?|the|my|new|folder|named|called) )*[\w/-]+(?: folder)?"
# The whole order: any further word might widen it, or turn it round.
_PLAIN_ORDER = re.compile(
    r"(?:please )?(?:move|copy|put|delete|remove|get rid of) (?:all (?:of )?)?(?:the|my) "
    rf"({'|'.join(_EXTENSIONS)})(?:{_PLACE}){{0,2}}[.!]?"
)


def of_another_kind(order: str, call: ToolCall) -> str:
    """If the order is about one kind of file, and the call about others: both, in words."""
    plain = _PLAIN_ORDER.fullmatch(order.strip().casefold())
    if not (plain and call.tool.endswith(_TAKES_FILES)):
        return ""
    others = _KNOWN - set(_EXTENSIONS[plain[1]].split())

    def is_wrong(path: str) -> bool:
        # A pattern may end in {jpg,png}. A folder, or *, has no extension at all.
        extensions = re.findall(r"[.,{](\w+)(?=[,}]|$)", path.casefold())
        return not extensions or not others.isdisjoint(extensions)

    given = call.arguments.get("paths", [])
    wrong = list(filter(is_wrong, map(str, given if isinstance(given, list) else [given])))
    return f"{plain[1]}, not {', '.join(wrong)}" if wrong else ""
