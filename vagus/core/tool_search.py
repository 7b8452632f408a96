"""Which tools are likeliest to serve some words."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping

# Chinese has no spaces, so each pair of its characters counts as a word.
_WORD = re.compile(r"[a-z0-9\u00c0-\u052f]+|(?=([\u3040-\ud7af]{2}))")
_STEM = 5


def words_of(text: str) -> set[str]:
    found = (match[1] or match[0] for match in _WORD.finditer(text.lower()))
    return {word.removesuffix("s")[:_STEM] for word in found}


def names(text: str, tool: str) -> bool:
    """Whether the text has every word of a tool's name."""
    return words_of(tool) <= words_of(text)


class WordIndex:
    """Of tools, given as name and description."""

    def __init__(self, tools: Mapping[str, str]) -> None:
        self._size = len(tools)
        self._weights: defaultdict[str, dict[str, int]] = defaultdict(dict)
        for name, text in tools.items():
            for word, weight in (
                dict.fromkeys(words_of(text), 1) | dict.fromkeys(words_of(name), 2)
            ).items():
                self._weights[word][name] = weight

    def scores(self, query: str) -> Mapping[str, float]:
        """Of those that match at all. Rare words and names weigh most."""
        scores: defaultdict[str, float] = defaultdict(float)
        for word in sorted(words_of(query) & self._weights.keys()):
            rarity = math.log(1 + self._size / len(self._weights[word]))
            for name, weight in self._weights[word].items():
                scores[name] += rarity * weight
        return dict(scores)


def rank(query: str, tools: Mapping[str, str]) -> list[tuple[str, float]]:
    """All of them, best first."""
    scores = WordIndex(tools).scores(query)
    return sorted(((name, scores.get(name, 0)) for name in tools), key=lambda each: -each[1])
