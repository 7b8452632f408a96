"""Puts a view's memories in order for a query, by a weighted sum of signals."""

from datetime import date

import numpy as np

from vagus.memory.index import Flags, Floats, View
from vagus.memory.query import Query
from vagus.memory.signals import signals

# Fitted to labelled questions and rounded; docs/memory.md says how. The first two are set higher
# than the fit, so that the memory which has the very words comes before those beside it.
WEIGHTS = {
    "own_words": 1.0,
    "all_words": 2.0,
    "near_words": 3.3,
    "words_around": 1.7,
    "meaning": 1.6,
    "answers_alike": 1.5,
    "meaning_after": 0.5,
    "meaning_before": 0.8,
    "meaning_around": 2.2,
    "theirs": 2.1,
    "timely": 2.9,
    "asks": -0.6,
    "opens": 0.6,
    "tells_when": 0.6,
    "answers_when": 1.4,
}
# Sums of the share of the query's words and the closeness in meaning.
RELEVANT = 0.6
RELEVANT_BY_WORDS_ALONE = 0.25
FAINTLY_CLOSE = 0.2


def rank(
    view: View,
    query: Query,
    closeness: Floats | None,
    echoes: Flags,
    today: date,
    *,
    limit: int,
    relevant_only: bool,
) -> list[int]:
    """Memories' numbers, best first. `closeness` is NaN for one that has no vector yet."""
    if closeness is None:
        closeness = np.full(len(view), np.nan, np.float32)
    known = ~np.isnan(closeness)
    closeness = np.nan_to_num(closeness)
    usual = float(closeness[known].mean()) if known.sum() > 100 else 0
    found = signals(view, query, (closeness - usual) * known, echoes, today)
    words = found["own_words"]
    if relevant_only:
        bar = np.where(known, RELEVANT, RELEVANT_BY_WORDS_ALONE)
        passes = words + closeness.clip(0) >= bar
    else:
        passes = (found["near_words"] > 0) | (closeness > FAINTLY_CLOSE) | (found["timely"] > 0.9)
        passes |= found["theirs"] > 0
    places = np.flatnonzero(passes & ~echoes)
    scores = np.zeros(len(places), np.float32)
    for name, weight in WEIGHTS.items():
        scores += weight * found[name][places]
    if len(places) > limit:
        best = np.argpartition(-scores, limit)[:limit]
        places, scores = places[best], scores[best]
    newest_of_equals = np.lexsort((-view.days[places], -scores))
    return [int(number) for number in view.numbers[places[newest_of_equals]]]
