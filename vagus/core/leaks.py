"""Whether a link or a search, chosen after outside text, could carry the owner's data out.

A link counts by where it came from, never by how it looks. Choosing among given links also says
something, a letter at a time, so choices are rationed, and need approval once private text is in
view.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Literal

from vagus.core.addresses import links_in, stands_in, without_links
from vagus.core.recipients import texts_in
from vagus.core.tools import ToolSpec
from vagus.core.transcript import Answered, MadeCall, Row, Said, calls_in

SEARCH = "web_search"
FREE_CHOICES = 12
# A word this long, of letters and digits together, is taken for a key.
KEY_LENGTH = 16

Origin = Literal["named", "found", "listed", "chosen"]
"""The owner's words; a search that no outside text shaped; the next link of the owner's own
texts, in their order; or any other of the links in view."""

_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")


def words_in(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _is_key(word: str) -> bool:
    return len(word) >= KEY_LENGTH and not word.isalpha() and not word.isdigit()


@dataclass(frozen=True)
class Seen:
    """All that the model had in view when it made a call."""

    rows: Sequence[Row]
    specs: Mapping[str, ToolSpec]
    owners_words: str
    has_read_private: bool

    @cached_property
    def is_private(self) -> bool:
        return self.has_read_private or any(map(_is_key, self._background - self._public))

    def foreign_words(self, text: str) -> list[str]:
        """The words of a search that could say something of the owner's."""
        free = self._own if self.is_private else self._own | self._public
        foreign = words_in(text) - free
        if not self.is_private:
            foreign = {word for word in foreign if word in self._background or _is_code(word)}
        return sorted(foreign)

    def origin(self, link: str, followed: Collection[str]) -> Origin | None:
        """None if nothing but the model gave it. `followed` are the job's earlier links."""
        if stands_in(link, self.owners_words):
            return "named"
        listed: list[str] = []
        given: set[str] = set()
        may_be_planted = False
        for made, is_clean in self._calls:
            spec, answer = self.specs.get(made.call.tool), made.answer
            is_clean = is_clean or self._is_owners(made)
            may_be_planted |= not is_clean and (spec is None or spec.effect != "read")
            if answer is None or not made.is_done:
                continue
            links = links_in(answer.text)
            if made.call.tool == SEARCH and links_in(" ".join(texts_in(made.call.arguments))):
                # An engine may give back the link that it was asked for.
                continue
            if answer.from_web:
                given.update(links)
                is_found = made.call.tool == SEARCH and (is_clean or not self.is_private)
                if is_found and _is_among(link, links):
                    return "found"
            # Any other tool may echo its arguments, or what the model has written down.
            elif is_clean and not may_be_planted:
                listed += links
        if link in listed and set(takewhile(link.__ne__, listed)) <= set(followed):
            return "listed"
        return "chosen" if _is_among(link, [*given, *listed]) else None

    def _is_owners(self, made: MadeCall) -> bool:
        return words_in(" ".join(texts_in(made.call.arguments))) <= self._own

    @cached_property
    def _calls(self) -> list[tuple[MadeCall, bool]]:
        """Each with whether it was made before any outside text."""
        clean = {row.id for row in self.rows if isinstance(row.content, Said) and row.content.clean}
        return [(made, made.row in clean) for made in calls_in(self.rows)]

    @cached_property
    def _own(self) -> set[str]:
        return {word for word in words_in(self.owners_words) if not _is_key(word)}

    @cached_property
    def _public(self) -> set[str]:
        answers = (row.content for row in self.rows if isinstance(row.content, Answered))
        return words_in(" ".join(answer.text for answer in answers if answer.from_web))

    @cached_property
    def _background(self) -> set[str]:
        """What the prompt holds of the owner's: the order, memories, and other tools' results."""
        texts = [self.owners_words]
        for content in (row.content for row in self.rows):
            if content.kind in ("told", "step") or (
                content.kind == "answered" and not content.from_web
            ):
                texts.append(content.text)
        return words_in(without_links(" ".join(texts)))


def _is_code(word: str) -> bool:
    """A plain word or a year that the model thought of is neither private nor an encoding."""
    return len(word) >= KEY_LENGTH or not (word.isalpha() or re.fullmatch(r"(19|20)\d\d", word))


def _is_among(link: str, links: Collection[str]) -> bool:
    return link in links or any(link == each.partition("#")[0] for each in links)
