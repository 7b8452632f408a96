"""Finding what some memories say in other text, where it may be reworded, cut short or mixed in."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from vagus.memory.statements import (
    BREAK,
    Statements,
    Terms,
    all_terms,
    covers,
    is_common,
    key_words,
    sentences,
)
from vagus.memory.terms import folded, words_and_pairs

FORGOTTEN = "[forgotten]"
MOST_NEEDLES = 300
LEAST_CLIPPED_TERMS = 3


@dataclass(frozen=True)
class Traces:
    """A sentence tells of `texts` if it has all the key words of a sentence of theirs, or any of
    the `rare` terms. One that is better explained by a `spared` text does not."""

    texts: tuple[str, ...] = ()
    rare: Terms = frozenset()
    spared: tuple[str, ...] = ()
    mark: str = FORGOTTEN
    among: Terms | None = None
    """If given, only the sentences of theirs that consist of these terms count."""
    _seen: dict[str, str] = field(default_factory=dict, init=False, compare=False)
    _kin: dict[object, "Traces"] = field(default_factory=dict, init=False, compare=False)

    def with_rare(self, rare: Terms, among: Terms | None = None) -> "Traces":
        """It shares what has been worked out, which for a whole document is much."""
        if (key := (rare, among)) != (self.rare, self.among) and key not in self._kin:
            other = self._kin[key] = replace(self, rare=rare, among=among)
            vars(other).update(_theirs=self._theirs, _others=self._others, _needles=self._needles)
        return self._kin.get(key, self)

    def found_in(self, text: str) -> bool:
        return self.without(text) != text

    def without(self, text: str) -> str:
        """With the mark in the place of each sentence that tells of them."""
        if (known := self._seen.get(text)) is not None:
            return known
        if not self.may_be_in(text):
            return text
        parts = BREAK.split(text)
        parts[::2] = [self.mark if self._tells(each) else each for each in parts[::2]]
        clean = "".join(parts)
        return self._seen.setdefault(text, text if clean == text else clean)

    def terms_in(self, text: str) -> Terms:
        """Of the sentences that tell of them."""
        told = filter(self._tells, sentences(text)) if self.found_in(text) else ()
        return Terms().union(*map(all_terms, told))

    def may_be_in(self, text: str) -> bool:
        """A quick look, which also serves for JSON."""
        if len(self._needles) > MOST_NEEDLES:
            return True
        plain = folded(text)
        return any(needle in plain for needle in self._needles)

    def _tells(self, sentence: str) -> bool:
        if not self.may_be_in(sentence) or sentence.strip() in self._marks:
            return False
        terms = all_terms(sentence)
        if not self.rare.isdisjoint(terms) or self._is_clipped(sentence):
            return True
        theirs = terms if self.among is None else terms & self.among
        told = list(self._theirs.made_in(sentence, theirs))
        others = list(self._others.made_in(sentence, terms)) if told else []
        return any(not any(covers(other, each) for other in others) for each in told)

    def _is_clipped(self, sentence: str) -> bool:
        """Titles and summaries of calls end in the middle of what they quote."""
        if "…" not in sentence:
            return False
        words, _ = words_and_pairs(sentence.partition("…")[0])
        ends = (" ".join(words[-count - 1 : -1]) for count in range(3, 12))
        end = next((e for e in ends if len(key_words(e)) >= LEAST_CLIPPED_TERMS), None)
        return bool(end and end in self._words and end not in self._spared_words)

    @cached_property
    def _marks(self) -> list[str]:
        return sentences(self.mark)

    @cached_property
    def _theirs(self) -> Statements:
        return Statements(self.texts)

    @cached_property
    def _others(self) -> Statements:
        return Statements(self.spared)

    @cached_property
    def _words(self) -> str:
        return "\n".join(" ".join(words_and_pairs(text)[0]) for text in self.texts)

    @cached_property
    def _spared_words(self) -> str:
        return "\n".join(" ".join(words_and_pairs(text)[0]) for text in self.spared)

    @cached_property
    def _needles(self) -> set[str]:
        """The starts of their words, since endings vary."""
        words: list[str] = []
        for keys in (key_words(each) for text in self.texts for each in sentences(text)):
            words += [word for word in keys if not is_common(word)] or keys
        return {word[: max(4, len(word) - 4)] for word in words}
