"""What some words ask about past work: which files, which words and which days. Pure."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from vagus.memory.query import MAX_TERMS, understand
from vagus.memory.statements import key_words
from vagus.memory.terms import folded, term_of

YEARS_BACK = 3

_FILE = r"(?<![\w+.-])[\w+.-]{0,200}\.[a-z]\w{0,9}(?![\w-]|\.\w)"
_DID = r"(?:\w+ed|did|done|made|wrote|written|ran|run|sent|built|found|been)"
_OF_ITS_WORK = re.compile(
    rf"\b(?:(?:did|have|were) you|you(?:['’]ve| have| just)* {_DID}"
    r"|(?:last|latest|previous|recent|earlier|past) (?:task|job|order|change|edit|work)s?)\b"
    r"|你.{0,20}[做干改写删动][了过]|(?:上一?|最近的?|刚才的?)个?任务"
)
_ONLY_ASKS = re.compile(
    r"(?:(?:please )?(?:(?:tell|remind|show) me|explain|describe|list|summari[sz]e) "
    r"(?:what|which|how|why|when)|wh(?:at|ich|en|ere|y)|how|did|have)\b(?:(?![.?!;] |\n).)*"
    r"|[^。；\n]*(?:什么|哪些|吗)[^。；，\n]*"
)
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_COUNTS = "a one two three four five six seven eight nine ten".split()  # noqa: SIM905
_AGO = re.compile(rf"\b(\d{{1,3}}|{'|'.join(_COUNTS)}) (day|week|month)s? ago\b")
# Its length in days, and how far off people are when they count in it.
_UNITS = {"day": (1, 0), "week": (7, 4), "month": (30, 15)}
_MONTHS = "january february march april may june july august september october november december"
# Any question about past work may have these.
_GENERAL = frozenset(
    map(
        term_of,
        f"""
        task job order work change edit modify touch make file last latest previous recent
        recently earlier past happen exactly finish show list remind anything everything far
        today yesterday morning afternoon evening night tonight day week month minute hour ago
        {" ".join(_WEEKDAYS)}
        """.split(),
    )
)
_GENERAL_CHINESE = re.compile(
    "任务|最近|刚才|[今昨前][天晚]|上[一周个]+月?|修改|文件|什么|哪些|[做干改里过]"
)


@dataclass(frozen=True)
class Question:
    files: frozenset[str]
    terms: frozenset[int]
    """A file's whole name is one term."""
    periods: tuple[tuple[date, date], ...]
    is_of_its_work: bool

    def is_within(self, day: date) -> bool:
        return any(first <= day <= last for first, last in self.periods)


def files_in(text: str) -> frozenset[str]:
    """Chinese runs on into a name, so names of Latin letters alone count too."""
    text = folded(text)
    return frozenset([*re.findall(_FILE, text), *re.findall(_FILE, text, re.ASCII)])


def only_asks_what_was_done(order: str) -> bool:
    text = folded(order).strip()
    return bool(_OF_ITS_WORK.search(text) and _ONLY_ASKS.fullmatch(text))


def question_in(text: str, today: date) -> Question:
    text = folded(text)
    rest = re.sub(_FILE, " ", text, flags=re.ASCII)
    years = range(today.year, today.year - YEARS_BACK, -1)
    periods = (*understand(rest, ()).periods(years, today), *_relative(rest, today))
    words = key_words(_GENERAL_CHINESE.sub(" ", _AGO.sub(" ", rest)))
    if periods:
        words = [word for word in words if not (word[0].isdigit() or word in _MONTHS.split())]
    terms = [term for term in map(term_of, words) if term not in _GENERAL][:MAX_TERMS]
    return Question(
        files=files_in(text),
        terms=frozenset([*terms, *map(term_of, re.findall(_FILE, text, re.ASCII)[:MAX_TERMS])]),
        periods=periods,
        is_of_its_work=bool(_OF_ITS_WORK.search(text)),
    )


def _relative(text: str, today: date) -> Iterator[tuple[date, date]]:
    if re.search(r"\b(this (morning|afternoon|evening)|tonight)\b", text):
        yield today, today
    if "this week" in text:
        yield today - timedelta(today.weekday()), today
    if "this month" in text:
        yield today.replace(day=1), today
    for number, name in enumerate(_WEEKDAYS):
        if name in text:
            day = today - timedelta((today.weekday() - number) % 7 or 7)
            yield day, day
    for count, unit in _AGO.findall(text):
        length, slack = _UNITS[unit]
        back = length * (int(count) if count.isdigit() else max(_COUNTS.index(count), 1))
        yield today - timedelta(back + slack), today - timedelta(back - slack)
