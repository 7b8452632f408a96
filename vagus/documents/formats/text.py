"""Plain text, from a disk or with a label that names its encoding."""

import codecs

import webencodings

from vagus.documents.encoding import NotTextError, decode
from vagus.documents.types import Document, Part, Request


def read(request: Request) -> Document:
    text, problems = text_of(request)
    return Document("text", (Part("", text),), problems=problems)


def text_of(request: Request) -> tuple[str, tuple[str, ...]]:
    """The text and its problems. Only a server's label is believed: an upload's is a guess."""
    if request.url and request.charset:
        return as_a_browser(request.data(), request.charset), ()
    decoded = decode(request.data(), request.name)
    problem = "Bytes that are no text are shown as \ufffd."
    return decoded.text, (problem,) if decoded.strays else ()


def as_a_browser(data: bytes, label: str | None) -> str:
    """By the byte order mark, else by the label. A stray byte spoils only itself."""
    encoding = webencodings.lookup(label or "")
    if not encoding:
        try:
            return decode(data).text
        except NotTextError:
            encoding = webencodings.UTF8
    elif encoding.name == "gbk":
        encoding = webencodings.Encoding("gbk", codecs.lookup("gb18030"))
    return str(webencodings.decode(data, encoding, errors="replace")[0])
