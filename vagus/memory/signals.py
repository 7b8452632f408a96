"""The signs that a memory answers a query, each an array over a view."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from weakref import WeakKeyDictionary

import numpy as np

from vagus.memory.index import Flags, Floats, Integers, View
from vagus.memory.query import Query
from vagus.memory.terms import ASKS, TELLS_WHEN

# BM25's two constants.
SATURATION, LENGTH_BIAS = 0.9, 0.5
# How much a word counts for a memory when it is in the one this many steps later.
NEIGHBOURS = {0: 1.0, -1: 0.5, 1: 0.3, -2: 0.25, 2: 0.2}
SURROUNDINGS = dict.fromkeys(range(-8, 9), 1.0)
EPOCH = date(1970, 1, 1)
DAYS_TO_TELL = 7

_dampings: WeakKeyDictionary[View, tuple[Floats, Floats]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Keywords:
    own: Floats
    """The share of the query's words that a memory has, where a rare word weighs more."""
    near: Floats
    around: Floats
    """BM25 with its neighbours, and with its wider surroundings. Both are at most 1."""


def keywords(view: View, query: Query, muted: Flags) -> Keywords:
    size = len(view)
    own, near, around = np.zeros((3, size), np.float32)
    if view not in _dampings:
        _dampings[view] = _damping(view, NEIGHBOURS), _damping(view, SURROUNDINGS)
    near_damping, around_damping = _dampings[view]
    total = 0.0
    for term in (*query.words, *query.pairs):
        counts = np.bincount(view.places(term), minlength=size) * ~muted
        holders = np.flatnonzero(counts)
        spread = max(len(holders), 1)
        rarity = float(np.log1p((size - spread + 0.5) / (spread + 0.5)))
        total += rarity * bool(len(holders) or term in query.words)
        own[holders] += rarity
        for scores, reach, damping in (
            (near, NEIGHBOURS, near_damping),
            (around, SURROUNDINGS, around_damping),
        ):
            if len(holders):
                reached = _spread(view, holders, counts[holders], reach)
                share = np.count_nonzero(reached) / size
                # A word that is near every memory tells none apart.
                weight = rarity * float(1 - share / 2)
                scores += weight * reached / (reached + damping)
    own /= total or 1
    # Where even the best has few of the words, meaning should decide.
    trust = float(own.max()) ** 0.5
    return Keywords(own, trust * near / (near.max() or 1), trust * around / (around.max() or 1))


def _spread(view: View, holders: Integers, counts: Integers, reach: Mapping[int, float]) -> Floats:
    reached = np.zeros(len(view), np.float32)
    amounts = counts.astype(np.float32)
    for step, weight in reach.items():
        joined = view.joined(-step)[holders] if step else slice(None)
        reached[holders[joined] - step] += weight * amounts[joined]
    return reached


def _damping(view: View, reach: Mapping[int, float]) -> Floats:
    lengths = view.lengths + sum(
        weight * view.beside(view.lengths, step) for step, weight in reach.items() if step
    )
    relative = lengths / max(float(lengths.mean()), 1)
    return np.asarray(SATURATION * (1 - LENGTH_BIAS + LENGTH_BIAS * relative), np.float32)


def best_around(view: View, values: Floats) -> Floats:
    best = values.copy()
    for step in SURROUNDINGS:
        if step:
            np.maximum(best, view.beside(values, step), out=best)
    return best


def is_theirs(view: View, query: Query) -> Floats:
    """Whether someone that the query names said each turn, or is named in each other memory."""
    mentions = np.zeros(len(view), np.float32)
    for term in query.names:
        mentions += view.has(term) / np.float32(len(query.names))
    speaks = np.isin(view.speaker, [view.speakers[name] for name in query.speakers])
    return np.where(view.is_turn, speaks, np.maximum(speaks, mentions)).astype(np.float32)


def is_timely(view: View, query: Query, today: date) -> Floats:
    """1 within a period that the query names, fading after it: people tell of things later."""
    timely = np.zeros(len(view), np.float32)
    latest = min(EPOCH.year + int(view.days.max() / 365.25) + 1, date.max.year)
    for first, last in query.periods(range(latest, max(latest - 12, 0), -1), today):
        early, late = (first - EPOCH).days - view.days, view.days - (last - EPOCH).days - 1
        distance = np.maximum(early, late / DAYS_TO_TELL).clip(0, 50).astype(np.float32)
        np.maximum(timely, np.exp(-distance), out=timely)
    return timely


def signals(
    view: View, query: Query, closeness: Floats, echoes: Flags, today: date
) -> dict[str, Floats]:
    """`closeness` is in meaning, and zero where that is not known."""
    # An earlier asking leads to its answer, but only if someone else spoke next.
    is_answered = view.joined(1) & (view.beside(view.speaker, 1) != view.speaker)
    muted = echoes & ~is_answered
    words, closeness = keywords(view, query, muted), closeness * ~muted
    asks, tells_when = view.has(ASKS) & view.is_turn, view.has(TELLS_WHEN)
    found = {
        "own_words": words.own,
        "all_words": words.own**4,
        "near_words": words.near,
        "words_around": words.around,
        "meaning": closeness,
        "answers_alike": view.beside(closeness * asks, -1),
        "meaning_after": view.beside(closeness, 1),
        "meaning_before": view.beside(closeness, -2),
        "meaning_around": best_around(view, closeness),
        "theirs": is_theirs(view, query),
        "timely": is_timely(view, query, today),
        "asks": asks,
        "opens": view.is_turn & ~view.joined(-1),
        "tells_when": tells_when & view.is_turn,
        "answers_when": tells_when & query.asks_when,
    }
    return {name: values.astype(np.float32, copy=False) for name, values in found.items()}
