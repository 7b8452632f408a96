"""Parts of a text that are shown without the rest, and must not give a secret away for that.

The brain masks what it knows for a secret. It would not know half of one, one line of a private
key, or a value that has been parted from its name."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from bodies.desktop.contents import MARGIN_CHARACTERS
from vagus.sdk import BARE_MASK, keys_in

LONGEST_KEY = 200

Span = tuple[int, int]

_IN_A_KEY = re.compile(r"""[!#-&(-+\--~]{2}""")
_MAY_BE_A_VENDORS = re.compile(r"(?a)(?<![\w+/-])(?=[a-zA-Z_+/-]*+\d)[\w+/-]{16}")


def edge_near(text: str, at: int, step: int) -> int:
    """The nearest place in that direction where a cut parts no word, which might be a key that
    only the brain knows."""
    for edge in range(at, at + step * LONGEST_KEY, step):
        if edge <= 0 or not _IN_A_KEY.match(text, edge - 1):
            return edge
    return at


def excerpts(text: str, spans: Sequence[Span], cache: Path) -> list[str]:
    """Each span's text, with a mask for what the brain would miss. They are in order."""
    # The vendors' rules take time and memory to load.
    rules = cache if any(_MAY_BE_A_VENDORS.search(text, *_wide(each)) for each in spans) else None
    secrets = [
        (start + first, start + last)
        for start, end in _surroundings(spans)
        for first, last in keys_in(text[start:end], rules)
    ]
    return [_excerpt(text, span, secrets, rules) for span in spans]


def masked_cells(text: str, cache: Path) -> Callable[[list[str]], list[str]]:
    """For the rows of this table, in which a heading may be all that shows a cell for a secret."""
    rules = cache if _MAY_BE_A_VENDORS.search(text) else None
    secrets = {text[start:end] for start, end in keys_in(text, rules)}

    def masked(cell: str) -> str:
        return BARE_MASK if cell.strip() in secrets and not keys_in(cell, rules) else cell

    return lambda row: [masked(cell) for cell in row] if secrets else row


def _wide(span: Span) -> Span:
    return max(span[0] - 16, 0), span[1] + 16


def _surroundings(spans: Sequence[Span]) -> list[Span]:
    found: list[Span] = []
    for start, end in spans:
        start = max(start - MARGIN_CHARACTERS, 0)
        if found and start <= found[-1][1]:
            start = found.pop()[0]
        found.append((start, end + MARGIN_CHARACTERS // 4))
    return found


def _excerpt(text: str, span: Span, secrets: list[Span], rules: Path | None) -> str:
    start, end = span
    shown = text[start:end]
    if not (inside := list(_overlapping(secrets, span))):
        return shown
    known = keys_in(shown, rules)
    for first, last in reversed(inside):
        if not any(a <= first - start and last - start <= b for a, b in known):
            shown = shown[: max(first - start, 0)] + BARE_MASK + shown[last - start :]
    return shown


def _overlapping(secrets: list[Span], span: Span) -> Iterator[Span]:
    at = bisect_right(secrets, span[0], key=lambda secret: secret[1])
    while at < len(secrets) and secrets[at][0] < span[1]:
        yield secrets[at]
        at += 1
