"""What a sentence states, as far as its words can tell. Pure."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

from vagus.memory.terms import UNSPACED, folded, term_of, words_and_pairs

# Of a longer text, only names and numbers are its own words.
SHORT_TEXT_TERMS = 12
# So few terms meet by chance. Without spaces, each pair of characters is one.
FEW_TERMS, FEW_PAIRS = 2, 5
FARTHEST_APART = 3

Terms = frozenset[int]

BREAK = re.compile(r"(\s*\n\s*(?:- )?|(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[DM]r\.) +|(?<=[。！？]))")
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
_LONG_CODE = re.compile(r"(?=[^\W_]{4})[a-z]*\d", re.ASCII)
_CLAUSE_END = re.compile(r"[,;:()\[\]\"=\u3001]|\B'|'\B")
_BEFORE_A_VERB = frozenset(
    "a also always am an are do does had has have is just m re really s still ve very was".split()  # noqa: SIM905
    + list("也很都还就最真对是有在的了")
)
_THE_PERSON = _PERSON.difference(["me"]).union("我你您人户")
# "Would like" is a wish, and no liking.
_ANOTHER = frozenset(["he", "she", "they", "would", *"他她它妈爸子儿友姐哥弟妹师婆公事板"])


def sentences(text: str) -> list[str]:
    return BREAK.split(text)[::2]


def key_words(text: str) -> list[str]:
    words, pairs = words_and_pairs(_EMPTY_CHARACTERS.sub(" ", text))
    paired = set("".join(pairs))
    return [word for word in words if word not in _EMPTY_WORDS and word not in paired] + pairs


def key_terms(text: str) -> Terms:
    """Its words and names, without those that any sentence may have."""
    return frozenset(map(term_of, key_words(text)))


def all_terms(text: str) -> Terms:
    words, _ = words_and_pairs(text)
    is_personal = not _PERSON.isdisjoint(words) or re.search("[我你您]|主人|用户", text)
    keys = () if text.isascii() else key_words(text)
    return frozenset(map(term_of, [*words, *keys])).union([_ONESELF] if is_personal else [])


def _statement(sentence: str) -> Terms:
    """One key word alone says too little."""
    if len(terms := key_terms(sentence)) != 1:
        return terms
    every = all_terms(sentence)
    return terms | {_ONESELF} if _ONESELF in every else every


def covers(statement: Terms, other: Terms) -> bool:
    return other - {_ONESELF} <= statement


def statements(text: str) -> dict[Terms, str]:
    """Its sentences, by the terms that another must have to say the same."""
    found = {_statement(each): each for each in sentences(text) if key_terms(each)}
    # Among others, a heading or a greeting says nothing by itself.
    telling = {t: each for t, each in found.items() if len(t) > 2 or _CODE.search(each)}
    return telling or found


def is_common(word: str) -> bool:
    return term_of(word) in _COMMON


def own_terms(text: str) -> Terms:
    """Those that may give it away by themselves."""
    words = key_words(text)
    if len(words) > SHORT_TEXT_TERMS:
        words = key_words(" ".join(_NAME.findall(text)))
    telling = (word for word in words if len(word) > (2 if word.isascii() else 1))
    return frozenset(map(term_of, telling)) - _COMMON


def _subject(sentence: str, word: str) -> str:
    """The word of its clause that comes before this one."""
    before = re.split(rf"(?<![a-z\d]){re.escape(word)}", folded(sentence), maxsplit=1)[0]
    words, _ = words_and_pairs(_CLAUSE_END.split(before)[-1])
    if not {"would", "d"}.isdisjoint(words[-2:]):
        return "would"
    telling = (each for each in reversed(words) if each not in _BEFORE_A_VERB)
    return next((each for each in telling if not re.fullmatch("[a-z]{4,}ly", each)), "")


def _is_plainly_in(statement: Terms, sentence: str) -> bool:
    """Its words stand together there, and are not said of someone else."""
    words = key_words(sentence)
    if not (places := [at for at, word in enumerate(words) if term_of(word) in statement]):
        return False
    terms, subject = {term_of(words[at]) for at in places}, _subject(sentence, words[places[0]])
    if len(terms) == 1:
        if _ONESELF in statement:
            return subject in _THE_PERSON
        return any(key_terms(clause) == terms for clause in _CLAUSE_END.split(sentence))
    pairs = pairwise(places)
    if not any(b - a <= FARTHEST_APART and words[a] != words[b] for a, b in pairs):
        return False
    is_named = subject.isascii() and key_terms(subject) - _COMMON
    return not (is_named or subject in _ANOTHER)


def _is_slight(statement: Terms, sentence: str) -> bool:
    """Its key words alone do not tell it from what others say, as with "Likes tea"."""
    words = set(key_words(sentence))
    is_short = len(words) <= (FEW_TERMS if any(map(str.isascii, words)) else FEW_PAIRS)
    return (
        is_short and not any(map(_LONG_CODE.match, words)) and _is_plainly_in(statement, sentence)
    )


class Statements:
    def __init__(self, texts: Iterable[str]) -> None:
        self._by_term: defaultdict[int, dict[Terms, bool]] = defaultdict(dict)
        for text in texts:
            for each, sentence in statements(text).items():
                known = self._by_term[min(each)]
                known[each] = known.get(each, True) and _is_slight(each, sentence)

    def made_in(self, sentence: str, terms: Terms) -> Iterator[Terms]:
        """With these of its terms."""
        for term in self._by_term.keys() & terms:
            for each, is_slight in self._by_term[term].items():
                if each <= terms and (not is_slight or _is_plainly_in(each, sentence)):
                    yield each
