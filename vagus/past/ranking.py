"""Which past work answers a question, best first. Pure."""

import math
from collections import Counter
from collections.abc import Sequence
from datetime import tzinfo

from vagus.core.base import first_of_each
from vagus.past.index import Entry, packed
from vagus.past.question import Question

# Shares of the question's words, where a rare word weighs more.
STRONG, WEAK = 0.6, 0.3


def ranked(
    entries: Sequence[Entry], question: Question, zone: tzinfo, is_asked: bool
) -> list[tuple[Entry, int]]:
    """The runs of one schedule or rule are given as the best of them, with how many more match.
    `is_asked` if the words are known to be about past work."""
    is_asked = is_asked or question.is_of_its_work
    shares = _shares(entries, question)
    changed = {entry.id for entry in entries if entry.files & question.files}
    bar = WEAK if is_asked else STRONG
    found = [entry for entry in entries if entry.id in changed or shares[entry.id] >= bar]
    if is_asked and not found and not question.files and (question.periods or not question.terms):
        found = list(entries)
    timely = [entry for entry in found if question.is_within(entry.time.astimezone(zone).date())]
    # People misremember days, so a match by words counts outside the days that they name.
    if timely or (question.periods and not any(shares[entry.id] >= bar for entry in found)):
        found = timely
    found.sort(
        key=lambda e: (e.id in changed, round(shares[e.id], 1), e.trigger is None, e.time),
        reverse=True,
    )
    runs = Counter(map(_series, found))
    return [(entry, runs[_series(entry)] - 1) for entry in first_of_each(found, _series)]


def _series(entry: Entry) -> tuple[str | None, str | None]:
    return entry.trigger, None if entry.trigger else entry.id


def _shares(entries: Sequence[Entry], question: Question) -> dict[str, float]:
    sums, total = dict.fromkeys((entry.id for entry in entries), 0.0), 0.0
    size = len(set(map(_series, entries)))
    for term in question.terms:
        needle = packed([term])
        holders = [entry for entry in entries if needle in entry.terms]
        rarity = math.log1p(size / (len(set(map(_series, holders))) or 1))
        total += rarity
        for entry in holders:
            sums[entry.id] += rarity
    return {id: weight / (total or 1) for id, weight in sums.items()}
