"""Whether a link or a search, chosen after outside text, could carry the owner's data out.

A link counts by where it came from, never by how it looks. Choosing among given links also says
something, a letter at a time, so choices are rationed, and need approval once private text is in
view.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Literal

from vagus.core.addresses import OwnersWords, links_in, plain, without_links
from vagus.core.base import unescaped
from vagus.core.recipients import texts_in
from vagus.core.tools import ASK_MODEL, COMPOUND, ToolSpec
from vagus.core.transcript import Answered, MadeCall, Row, Said, Told, calls_in, role_of

SEARCH = "web_search"
FREE_CHOICES = 12
# Their results are a model's words or a script's, and what they did on the way is not in view.
WRITERS = (*COMPOUND, ASK_MODEL)

Origin = Literal["named", "found", "listed", "chosen"]
"""The owner's words; a search that no outside text shaped; the next link of the owner's own
texts, in their order; or any other of the links in view."""

_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")
# As `$MEMORIES` writes one.
_MEMORY = re.compile(r"^- \[[^\]\n]*\] (.*)$", re.MULTILINE)
_SECRET = re.compile(
    r"\b(pass(word|code|phrase)|pin|(door|gate|alarm|access|security) code|(api|secret) key|token)"
    r"\s*(is\b|[:=])|密码\s*[是为:：]"
    r"|(?<![a-z0-9])(?=[a-z]{0,63}\d)(?=\d{0,63}[a-z])[a-z0-9]{16}",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"\b(?!(?:19|20)\d\d\b)\d{4,}\b")
# No model thinks of such a word for a search, but to encode something.
_ENCODED = re.compile(r"[a-z]{20,}|(?=[a-z]{0,63}\d)[a-z0-9]{8,}|(?:_|[^\w\s]){4,}")


def _words_in(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


@dataclass(frozen=True)
class Seen:
    """All that the model had in view when it made a call."""

    rows: Sequence[Row]
    specs: Mapping[str, ToolSpec]
    owners_words: OwnersWords
    has_read_private: bool

    @cached_property
    def calls(self) -> list[MadeCall]:
        return calls_in(self.rows)

    @cached_property
    def is_private(self) -> bool:
        """Memories are in most prompts, so only one that reads like a secret counts."""
        given = without_links(f"{self.owners_words.text}\n{self._remembered}")
        has_secret = _SECRET.search(given) or _NUMBER.search(self._remembered)
        return self.has_read_private or bool(has_secret)

    def may_search_for(self, query: str) -> bool:
        if self.is_private:
            pieces = query.split(" ") if query else []
            return len(set(pieces)) == len(pieces) and all(map(self._is_owners, pieces))
        encoded = set(_ENCODED.findall(query.casefold()))
        telling = (_words_in(query) & _words_in(self._remembered)) | encoded
        return not telling or telling <= _words_in(self.owners_words.text) | self._public

    def origin(self, link: str, before: Sequence[MadeCall]) -> Origin | None:
        """None if nothing but the model gave it. `before` are the calls up to this one."""
        if self.owners_words.has_link(link):
            return "named"
        listed: list[str] = []
        given: set[str] = set()
        may_be_planted = False
        for made in before:
            spec, answer = self.specs.get(made.call.tool), made.answer
            is_clean, is_search = made.row in self._clean, made.call.tool == SEARCH
            if made.call.tool in WRITERS:
                may_be_planted |= answer is not None and made.call.tool != ASK_MODEL
                given.update(answer.web_links if answer else ())
                continue
            may_be_planted |= not is_clean and (spec is None or spec.effect != "read")
            if answer is None or not made.is_done or _is_echo(made):
                continue
            links = answer.links
            if answer.from_web:
                given.update(links)
                if is_search and (is_clean or not self.is_private) and _is_among(link, links):
                    return "found"
            # Any other tool may echo its arguments, or what the model has written down.
            elif is_clean and not may_be_planted:
                listed += links
        # A call that was made to fail skips its link, which is a choice too.
        opened = [m for m in before if m.is_done or (not m.answer and len(m.call.arguments) == 1)]
        earlier = {plain(each) for each in takewhile(link.__ne__, listed)}
        if link in listed and earlier <= self._links_of(opened):
            return "listed"
        return "chosen" if _is_among(link, [*given, *listed]) else None

    def calls_before(self, call: str) -> list[MadeCall]:
        return list(takewhile(lambda made: made.id != call, self.calls))

    def is_repeat(self, link: str, before: Sequence[MadeCall]) -> bool:
        """Since the person last spoke: how often a page is opened can be a message."""
        latest = {row.id for row in takewhile(lambda r: role_of(r) != "words", self.rows[::-1])}
        return plain(link) in self._links_of([made for made in before if made.row in latest])

    def _links_of(self, calls: Sequence[MadeCall]) -> set[str]:
        return {
            plain(str(made.call.arguments.get(spec.link)))
            for made in calls
            if (spec := self.specs.get(made.call.tool)) and spec.link
        }

    def _is_owners(self, piece: str) -> bool:
        """As they wrote it, or in lower case: marks and capitals could be a code."""
        is_chinese = len(piece) > 1 and not piece.isascii() and piece.isalpha()
        return piece in self._own or (is_chinese and piece in self.owners_words.text)

    @cached_property
    def _own(self) -> set[str]:
        lines = re.split(r"\n|[.!?] ", self.owners_words.text)
        text = " ".join(line for line in lines if not _SECRET.search(without_links(line)))
        pieces = {piece.strip(".,;:!?()'\"") for piece in text.split()} | set(_WORD.findall(text))
        return (pieces | {piece.lower() for piece in pieces}) - {""}

    @cached_property
    def _clean(self) -> set[str]:
        return {row.id for row in self.rows if isinstance(row.content, Said) and row.content.clean}

    @cached_property
    def _public(self) -> set[str]:
        answers = (row.content for row in self.rows if isinstance(row.content, Answered))
        return _words_in(" ".join(unescaped(answer.text) for answer in answers if answer.from_web))

    @cached_property
    def _remembered(self) -> str:
        told = (row.content.text for row in self.rows if isinstance(row.content, Told))
        return "\n".join(memory for text in told for memory in _MEMORY.findall(text))


def links_from_web(calls: Iterable[MadeCall]) -> set[str]:
    answers = (made.answer for made in calls if made.is_done and not _is_echo(made))
    return {link for answer in answers if answer and answer.from_web for link in answer.links}


def _is_echo(made: MadeCall) -> bool:
    """An engine may give back the link that it was asked for."""
    return made.call.tool == SEARCH and bool(links_in(" ".join(texts_in(made.call.arguments))))


def _is_among(link: str, links: Collection[str]) -> bool:
    return link in links or any(link == each.partition("#")[0] for each in links)
