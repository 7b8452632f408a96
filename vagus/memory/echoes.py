"""Turns that only ask what is being asked, and so answer nothing. Pure."""

import re
from dataclasses import dataclass

import numpy as np

from vagus.memory.index import Flags, View
from vagus.memory.query import understand
from vagus.memory.terms import folded
from vagus.memory.types import Memory, fingerprint

MOST_READ = 500
# Beyond the words that it shares with the query, a question has only some such as "where is".
MOST_OTHER_WORDS = 20

_QUESTION = re.compile(
    r"[?？]|^\W*(wh(at|en|ere|ich|om?|ose|y)|how|is|are|was|were|do|does|did|can|could|have|has"
    r"|(tell|remind|show) me)\b(?!n?['’]t| not\b)|[吗呢]\W*$|什么|哪|多少|怎么"
)
_OF_ASKING = "tell remind show know remember recall"


def _terms(text: str) -> frozenset[int]:
    query = understand(text, ())
    return frozenset(query.words + query.pairs)


@dataclass(frozen=True)
class Echoes:
    query: str
    message: str = ""
    """The person's words that led to the search, which are in memory already."""

    def candidates(self, view: View) -> list[int]:
        """The numbers of the turns worth reading, latest first."""
        if not (self.message or _QUESTION.search(folded(self.query))):
            # A search by keywords may be for the question.
            return []
        found = np.zeros(len(view), np.bool_)
        for text in filter(None, (self.query, self.message)):
            terms = _terms(text)
            shared = sum((view.has(term) for term in terms), np.zeros(len(view), np.int32))
            is_short = view.lengths <= max(len(text), len(terms) + MOST_OTHER_WORDS)
            found |= (2 * shared >= max(len(terms), 1)) & is_short
        return sorted(view.numbers[found & view.is_turn].tolist(), reverse=True)[:MOST_READ]

    def among(self, turns: dict[int, Memory], view: View) -> Flags:
        asked = _terms(self.query) | _terms(self.message) | _terms(_OF_ASKING)
        same = fingerprint(self.message)
        numbers = [
            number
            for number, turn in turns.items()
            if fingerprint(turn.text) == same
            or (_QUESTION.search(folded(turn.text)) and _terms(turn.text) <= asked)
        ]
        return np.isin(view.numbers, numbers)
