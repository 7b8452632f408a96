"""What a query asks for: its words, whom it names and which days."""

import calendar
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

from vagus.memory.terms import UNSPACED, folded, term_of, words_and_pairs

MAX_TERMS = 48

_FILLERS = frozenset(
    """a about after again all also am an and any are as at be been before being both but by can
    could d did do does doing for from had has have having he her here hers him his how i if in
    into is it its just ll m me more most my no not of on or other our ours please re s she should
    so some such t than that the their theirs them then there these they this those to too us ve
    very was we were what when where which while who whom whose why will with would you your yours
    什么 怎么 哪里 哪个 哪些 多少 时候 我们 你们 他们 一个 一下 这个 那个 可以
    我的 你的 他的 她的 是什 的是 在哪""".split()  # noqa: SIM905
) | frozenset("我你他她它的了是在吗呢吧啊么什怎哪谁有和就都也这那个们请一不")
_ASKS_WHEN = re.compile(
    r"^\W*when\b|\bhow long\b|\b(what|which) (day|date|month|year)\b"
    r"|什么时候|何时|哪一?[天年]|多久|几月"
)
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_ORDINAL = r"\d\d?(?!\d)"
_DATES = (
    re.compile(rf"(?<!\d){_YEAR}[-/](?P<month>\d\d?)(?:[-/](?P<day>\d\d?))?(?!\d)"),
    re.compile(rf"(?:{_YEAR} ?年 ?)?(?P<month>\d\d?) ?月(?: ?(?P<day>\d\d?) ?[日号])?"),
    re.compile(
        rf"\b(?:(?P<day>{_ORDINAL})(?:st|nd|rd|th)? (?:of )?)?"
        r"(?P<month>january|february|march|april|june|july|august|september|october|november"
        # These are also words or names, so they count only beside a number, or after "in".
        r"|december|(?:(?<=\d )|(?<=\bin )|(?<=\bof )|(?=\w+\.? \d))"
        rf"(?:{'|'.join(_MONTHS)}|sept))\b\.?"
        rf"(?: (?P<later_day>{_ORDINAL})(?:st|nd|rd|th)?)?(?:,? ?{_YEAR})?"
    ),
    re.compile(rf"(?<![\da-z]){_YEAR}(?![\da-z])"),
)
_DAYS_AGO = {
    r"\btoday\b|今天": (0, 0),
    r"\byesterday\b|\blast night\b|昨[天晚]": (1, 1),
    r"前天": (2, 2),
    r"\blast week\b|上周|上个?星期": (13, 3),
    r"\blast month\b|上个?月": (60, 10),
}


@dataclass(frozen=True)
class Query:
    text: str
    words: tuple[int, ...]
    pairs: tuple[int, ...]
    """Pairs of characters, which may or may not be words."""
    speakers: tuple[str, ...]
    """The speakers that it names."""
    names: tuple[int, ...]
    """The terms of those names, which are not among `words`."""
    as_said: str
    """With "I" for a speaker's name, as that speaker would have put it."""
    asks_when: bool

    def periods(self, years: Iterable[int], today: date) -> list[tuple[date, date]]:
        """The first and last day of each. A date without a year may be in any of `years`."""
        text = folded(self.text)
        periods = [
            (today - timedelta(first), today - timedelta(last))
            for pattern, (first, last) in _DAYS_AGO.items()
            if re.search(pattern, text)
        ]
        # Beside a date, "last week" counts from that date.
        return list(_dates(text, list(years)))[:24] or periods


def _dates(text: str, years: list[int]) -> Iterator[tuple[date, date]]:
    for pattern in _DATES:
        for match in pattern.finditer(text):
            parts = match.groupdict()
            for year in [int(parts["year"])] if parts["year"] else years:
                with suppress(ValueError):
                    yield _period(
                        year, parts.get("month"), parts.get("day") or parts.get("later_day")
                    )
        text = pattern.sub(" ", text)


def _period(year: int, month: str | None, day: str | None) -> tuple[date, date]:
    if month is None:
        return date(year, 1, 1), date(year, 12, 31)
    number = int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1
    if day:
        return date(year, number, int(day)), date(year, number, int(day))
    return date(year, number, 1), date(year, number, calendar.monthrange(year, number)[1])


def _mentions(text: str, speaker: str) -> re.Pattern[str] | None:
    """By the whole name or the first, if the text has either."""
    for name in (speaker.strip(), *speaker.split()[:1]):
        if len(name) > 1 and name.lower() in text.lower() and name.lower() not in _FILLERS:
            letter = "(?!)" if re.match(f"[{UNSPACED}]", name) else "[0-9A-Za-z\u00c0-\u052f]"
            pattern = re.compile(rf"(?<!{letter})((?i:{re.escape(name)}))(?!{letter})(['’]s\b)?")
            if pattern.search(text):
                return pattern
    return None


def _first_person(mention: re.Match[str]) -> str:
    return "我" if re.match(f"[{UNSPACED}]", mention[1]) else "my" if mention[2] else "I"


def _terms(words: Iterable[str]) -> tuple[int, ...]:
    return tuple(dict.fromkeys(term_of(word) for word in words if word not in _FILLERS))[:MAX_TERMS]


def understand(text: str, speakers: Iterable[str]) -> Query:
    named, names, rest, as_said = [], [], text, text
    for speaker in speakers:
        if pattern := _mentions(text, speaker):
            named.append(speaker)
            words, pairs = words_and_pairs(pattern.findall(text)[0][0])
            names += pairs or words
            rest, as_said = pattern.sub(" ", rest), pattern.sub(_first_person, as_said)
    words, pairs = words_and_pairs(rest)
    if not _terms(words + pairs):
        # Nothing but names, or words such as "The Who".
        words, pairs = words_and_pairs(text)
        as_said = text
    return Query(
        text=text,
        words=_terms(words) or tuple(map(term_of, words[:MAX_TERMS])) * (len(words) <= 2),
        pairs=_terms(pairs),
        speakers=tuple(named),
        names=_terms(names),
        as_said=as_said,
        asks_when=bool(_ASKS_WHEN.search(text.lower())),
    )
