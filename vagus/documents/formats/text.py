"""Plain text, from a disk or with a label that names its encoding."""

import codecs

import webencodings

from vagus.documents.encoding import decode
from vagus.documents.types import Document, Part, Request


def read(request: Request) -> Document:
    return Document("text", (Part("", text_of(request)),))


def text_of(request: Request) -> str:
    """Only a server's label is believed: an upload's is a guess."""
    if request.url and request.charset:
        return as_a_browser(request.data(), request.charset)
    return decode(request.data(), request.name).text


def as_a_browser(data: bytes, label: str | None) -> str:
    """By the byte order mark, else by the label. A stray byte spoils only itself."""
    encoding = webencodings.lookup(label or "")
    if not encoding and not _is_mostly_utf8(data):
        return decode(data).text
    if encoding and encoding.name == "gbk":
        encoding = webencodings.Encoding("gbk", codecs.lookup("gb18030"))
    return str(webencodings.decode(data, encoding or webencodings.UTF8, errors="replace")[0])


def _is_mostly_utf8(data: bytes) -> bool:
    """A page's template may cut a character in half, and the rest is still to be read."""
    valid = data.decode("utf-8", "ignore")
    return len(valid) - len(valid.encode("ascii", "ignore")) > 3 * (len(data) - len(valid.encode()))
