"""Which tools are likeliest to serve some words."""

import math
import re
from collections import Counter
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


def rank(query: str, tools: Mapping[str, str]) -> list[tuple[str, float]]:
    """Tools, given as name and description, best first. Rare words and names weigh most."""
    wanted = words_of(query)
    in_name = {name: words_of(name) & wanted for name in tools}
    matches = {name: in_name[name] | (words_of(text) & wanted) for name, text in tools.items()}
    spread = Counter(word for matched in matches.values() for word in matched)
    scores = {
        name: sum(
            math.log(1 + len(tools) / spread[word]) * (2 if word in in_name[name] else 1)
            for word in matched
        )
        for name, matched in matches.items()
    }
    return sorted(scores.items(), key=lambda scored: -scored[1])
