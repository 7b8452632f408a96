"""Finding what some memories say in other text, where it may be reworded, cut short or mixed in."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from vagus.memory.terms import UNSPACED, folded, term_of, words_and_pairs

FORGOTTEN = "[forgotten]"
# Of a longer text, only names and numbers are its own words.
SHORT_TEXT_TERMS = 12
MOST_NEEDLES = 300
LEAST_CLIPPED_TERMS = 3

Terms = frozenset[int]

_BREAK = re.compile(r"(\s*\n\s*(?:- )?|(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[DM]r\.) +|(?<=[。！？]))")
_NAME = re.compile(rf"(?<=[\w,:] )[A-Z][^\W_{UNSPACED}]+|[^\W_{UNSPACED}]*\d[^\W_{UNSPACED}]*")
_CODE = re.compile(r"\w\W+\w*\d{3}")
_EMPTY_WORDS = frozenset(
    """
    a about after again all also always am an and any are as at be because been before being both
    but by can could d did do does doing done each erase forget forgotten for from get
    got had has have having he hello her here hers hi him his how i if in into is it its just keep
    know ll m may me mind mine more most much must my note noted now of off ok okay on
    one only or our ours out over owner person please re really remember s said say says she should
    so some such sure t tell than thank thanks that the their theirs them
    then there these they thing this those to told too up us user ve very was we well were what
    when where which while who whom why will with would yes you your yours
    """.split()  # noqa: SIM905
)
# These tell one statement from another, but give nothing away alone.
_COMMON = frozenset(
    map(
        term_of,
        """
        ask back best big call come day every favorite favourite find first give go good great help
        home last let like little live long look love make many need never new next not old open
        people place plan prefer put right see start still take task think time today try two use
        want way week work year step order result tool device
        喜欢 现在 今天 可以 需要 什么 名字 已经 一个
        """.split(),  # noqa: SIM905
    )
)
_PERSON = frozenset(["i", "me", "my", "you", "your", "owner", "user"])
_ONESELF = term_of("owner")
_EMPTY_CHARACTERS = re.compile(
    "主人|用户|记住|忘记|忘掉|[我你您他她它们的是了在有和对很也都吗呢吧啊请把这那叫]"
)


def sentences(text: str) -> list[str]:
    return _BREAK.split(text)[::2]


def _key_words(text: str) -> list[str]:
    words, pairs = words_and_pairs(_EMPTY_CHARACTERS.sub(" ", text))
    paired = set("".join(pairs))
    return [word for word in words if word not in _EMPTY_WORDS and word not in paired] + pairs


def key_terms(text: str) -> Terms:
    """Its words and names, without those that any sentence may have."""
    return frozenset(map(term_of, _key_words(text)))


def _all_terms(text: str) -> Terms:
    words, _ = words_and_pairs(text)
    is_personal = not _PERSON.isdisjoint(words) or re.search("[我你您]|主人|用户", text)
    return key_terms(text).union(map(term_of, words), [_ONESELF] if is_personal else [])


def _statement(sentence: str) -> Terms:
    """One key word alone says too little."""
    if len(terms := key_terms(sentence)) != 1:
        return terms
    every = _all_terms(sentence)
    return terms | {_ONESELF} if _ONESELF in every else every


def statements(text: str) -> set[Terms]:
    """For each sentence, the terms that another must have to say the same."""
    found = {_statement(each): each for each in sentences(text) if key_terms(each)}
    # Among others, a heading or a greeting says nothing by itself.
    telling = {t for t, each in found.items() if len(t) > 2 or _CODE.search(each)}
    return telling or set(found)


def own_terms(text: str) -> Terms:
    """Those that may give it away by themselves."""
    words = _key_words(text)
    if len(words) > SHORT_TEXT_TERMS:
        words = _key_words(" ".join(_NAME.findall(text)))
    telling = (word for word in words if len(word) > (2 if word.isascii() else 1))
    return frozenset(map(term_of, telling)) - _COMMON


class _Statements:
    def __init__(self, texts: Iterable[str]) -> None:
        self._by_term: defaultdict[int, set[Terms]] = defaultdict(set)
        for each in (each for text in texts for each in statements(text)):
            self._by_term[min(each)].add(each)

    def within(self, terms: Terms) -> Iterator[Terms]:
        return (each for term in terms for each in self._by_term.get(term, ()) if each <= terms)


@dataclass(frozen=True)
class Traces:
    """A sentence tells of `texts` if it has all the key words of a sentence of theirs, or any of
    the `rare` terms. One that is better explained by a `spared` text does not."""

    texts: tuple[str, ...] = ()
    rare: Terms = frozenset()
    spared: tuple[str, ...] = ()
    mark: str = FORGOTTEN
    _seen: dict[str, str] = field(default_factory=dict, init=False, compare=False)

    def with_rare(self, rare: Terms) -> "Traces":
        """It shares what has been worked out, which for a whole document is much."""
        other = replace(self, rare=rare)
        vars(other).update(_theirs=self._theirs, _others=self._others, _needles=self._needles)
        return other

    def found_in(self, text: str) -> bool:
        return self.without(text) != text

    def without(self, text: str) -> str:
        """With the mark in the place of each sentence that tells of them."""
        if (known := self._seen.get(text)) is not None:
            return known
        if not self.may_be_in(text):
            return text
        parts = _BREAK.split(text)
        parts[::2] = [self.mark if self._tells(each) else each for each in parts[::2]]
        return self._seen.setdefault(text, "".join(parts))

    def terms_in(self, text: str) -> Terms:
        """Of the sentences that tell of them."""
        told = filter(self._tells, sentences(text)) if self.found_in(text) else ()
        return key_terms("\n".join(told))

    def may_be_in(self, text: str) -> bool:
        """A quick look, which also serves for JSON."""
        if len(self._needles) > MOST_NEEDLES:
            return True
        plain = text.lower() if text.isascii() else folded(text)
        return any(needle in plain for needle in self._needles)

    def _tells(self, sentence: str) -> bool:
        if not self.may_be_in(sentence) or sentence.strip() in sentences(self.mark):
            return False
        terms = _all_terms(sentence)
        if not self.rare.isdisjoint(terms) or self._is_clipped(sentence):
            return True
        told = list(self._theirs.within(terms))
        others = list(self._others.within(terms)) if told else []
        return any(not any(each - {_ONESELF} <= other for other in others) for each in told)

    def _is_clipped(self, sentence: str) -> bool:
        """Titles and summaries of calls end in the middle of what they quote."""
        if "…" not in sentence:
            return False
        words, _ = words_and_pairs(sentence.partition("…")[0])
        ends = (" ".join(words[-count - 1 : -1]) for count in range(3, 12))
        end = next((e for e in ends if len(_key_words(e)) >= LEAST_CLIPPED_TERMS), None)
        return bool(end and end in self._words and end not in self._spared_words)

    @cached_property
    def _theirs(self) -> _Statements:
        return _Statements(self.texts)

    @cached_property
    def _others(self) -> _Statements:
        return _Statements(self.spared)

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
        for keys in (_key_words(each) for text in self.texts for each in sentences(text)):
            words += [word for word in keys if term_of(word) not in _COMMON] or keys
        return {word[: max(4, len(word) - 4)] for word in words}
