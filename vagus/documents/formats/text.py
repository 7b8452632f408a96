"""Plain text, from a disk or with a label that names its encoding."""

import codecs

import webencodings

from vagus.documents.encoding import decode
from vagus.documents.types import Document, Part, Request

Caveats = tuple[str, ...]


def read(request: Request) -> Document:
    text, caveats = text_of(request)
    return Document("text", (Part("", text),), caveats=caveats)


def text_of(request: Request) -> tuple[str, Caveats]:
    """Only a server's label is believed: an upload's is a guess."""
    if request.url:
        return as_a_browser(request.data(), request.charset)
    decoded = decode(request.data(), request.name)
    return decoded.text, decoded.caveats


def as_a_browser(data: bytes, label: str | None) -> tuple[str, Caveats]:
    """By the byte order mark, else by the label. A stray byte spoils only itself."""
    encoding = webencodings.lookup(label or "")
    if not encoding and not _is_mostly_utf8(data):
        # A long download is cut, perhaps within a character.
        decoded = decode(data, partial=True)
        return decoded.text, decoded.caveats
    if encoding and encoding.name == "gbk":
        encoding = webencodings.Encoding("gbk", codecs.lookup("gb18030"))
    return webencodings.decode(data, encoding or webencodings.UTF8, errors="replace")[0], ()


def _is_mostly_utf8(data: bytes) -> bool:
    """A page's template may cut a character in half, and the rest is still to be read."""
    valid = data.decode("utf-8", "ignore")
    return len(valid) - len(valid.encode("ascii", "ignore")) > 3 * (len(data) - len(valid.encode()))
