"""Scores memories against a query."""

import numpy as np

from vagus.services.memory.index import Floats, View
from vagus.services.memory.terms import query_terms


def scores(view: View, query: str) -> Floats:
    total = np.zeros(len(view), np.float32)
    damping = 1.2 * (0.25 + 0.75 * view.lengths / max(view.lengths.mean(), 1))
    for term in query_terms(query):
        counts = view.counts(term)
        spread = np.count_nonzero(counts)
        total += np.log1p((len(view) - spread + 0.5) / (spread + 0.5)) * counts / (counts + damping)
    return total
