"""Text with Telegram's entities. They go beside the text, so no character in it is ever markup."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from typing import NamedTuple

from telegram import MessageEntity

from vagus.sdk import whole_characters

_CODE = ("code", "pre")
_STYLES = ("bold", "italic", "strikethrough")
# Telegram removes these before it looks for names and commands.
_REMOVED = re.compile("[\r\u202a-\u202e\u030a\u0333\u033f]")
# What Telegram makes live by itself, except in code: a name notifies its owner, and one tap on a
# command sends it. A web address is matched only to pass over what is inside it.
_LIVE = re.compile(
    r"""(?<![\w.-])https?://[a-z0-9-]+(?:\.[a-z0-9-]+)+(?::\d{1,4})?[/?\#][^\s<>"«»]*
    | (?P<trap> \b(?:tg|ton|tonsite)://\S+
    | (?<!\w)@[a-z0-9_]{2,}
    | (?<![\w/<>])/[a-z0-9_]+(?:@[a-z0-9_]+)?(?![\w/<>]) )""",
    re.IGNORECASE | re.VERBOSE,
)


class Span(NamedTuple):
    kind: str
    start: int
    end: int
    detail: str = ""
    """A link's address, or a code block's language."""


class Styled:
    def __init__(self, text: str = "") -> None:
        self.text = ""
        self._spans: list[Span] = []
        self._open: list[str] = []
        self.write(text)

    def write(self, text: str) -> None:
        self.text += re.sub("[\u2028\u2029]", "\n", _REMOVED.sub("", whole_characters(text)))

    def is_in(self, kind: str) -> bool:
        return kind in self._open

    @contextmanager
    def span(self, kind: str, detail: str = "") -> Iterator[None]:
        """Telegram nests no entity in one of its own kind, and no code in a link."""
        is_void = self.is_in(kind) or (kind == "code" and self.is_in("text_link"))
        start = len(self.text)
        self._open.append(kind)
        yield
        self._open.pop()
        if not is_void and self.text[start:].strip():
            self._spans.append(Span(kind, start, len(self.text), detail))

    def entities(self) -> list[MessageEntity]:
        spans = [*self._spans, *self._defused()]
        code = sorted((span for span in spans if span.kind in _CODE), key=lambda span: span.start)
        spans = [
            part
            for span in spans
            for part in (_around(span, code) if span.kind in _STYLES else [span])
        ]
        spans.sort(key=lambda span: (span.start, -span.end, span.kind != "blockquote"))
        units = [0, *accumulate(2 if ord(each) > 0xFFFF else 1 for each in self.text)]
        return [
            MessageEntity(
                kind,
                units[start],
                units[end] - units[start],
                url=detail if kind == "text_link" else None,
                language=detail if kind == "pre" and detail else None,
            )
            for kind, start, end, detail in spans
        ]

    def _defused(self) -> Iterator[Span]:
        inert = [span for span in self._spans if span.kind in (*_CODE, "text_link")]
        start = 0
        for span in [*sorted(inert, key=lambda span: span.start), Span("", len(self.text), 0)]:
            for found in _LIVE.finditer(self.text, start, span.start):
                if found["trap"]:
                    yield Span("code", *found.span())
            start = span.end


def _around(style: Span, code: list[Span]) -> Iterator[Span]:
    """Code can have no style."""
    start = style.start
    for each in code:
        if each.end > start and each.start < style.end:
            if each.start > start:
                yield style._replace(start=start, end=each.start)
            start = each.end
    if start < style.end:
        yield style._replace(start=start)
