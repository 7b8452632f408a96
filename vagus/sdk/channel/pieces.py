"""A long text, as messages that a service takes."""

import re
from dataclasses import replace
from itertools import accumulate

from wcwidth import iter_graphemes

from vagus.sdk.channel.transport import Outgoing, Transport

_BREAKS = (r"\n\n", r"\n", r"[。！？]|[.!?] ", r"[ ，；、]")
_FENCE = re.compile(r"^( {0,8})(`{3,10}|~{3,10})([^`\n]{0,20})$", re.M)
# For opening a code block again, and closing it.
_FENCE_UNITS = 80
_LEAST_UNITS = 2 * _FENCE_UNITS


def messages(whole: Outgoing, transport: Transport) -> list[Outgoing]:
    """The last one has the buttons."""
    parts = _fitting(replace(whole, buttons=()), transport, transport.max_text)
    return [*parts[:-1], *(replace(last, buttons=whole.buttons) for last in parts[-1:])]


def _fitting(whole: Outgoing, transport: Transport, units: int) -> list[Outgoing]:
    found, cut = [], pieces if whole.literal else markdown_pieces
    for text in cut(whole.text, units):
        part, half = replace(whole, text=text), units // 2
        if half < _LEAST_UNITS or transport.fits(part):
            found.append(part)
        else:
            # Two halves that each end at a break leave a few words over, as a message of their own.
            slack = half // 3 if len(cut(text, half)) > 2 else 0
            found += _fitting(part, transport, half + slack)
    return found


def markdown_pieces(text: str, units: int) -> list[str]:
    """A code block that is cut is closed, and opened again in the next piece."""
    if len(cut := pieces(text, units)) < 2 or not _FENCE.search(text):
        return cut
    found, block = [], None
    for piece in pieces(text, units - _FENCE_UNITS):
        lines = [block[0], piece] if block else [piece]
        for fence in _FENCE.finditer(piece):
            if not block:
                block = fence
            elif fence[2].startswith(block[2]) and not fence[3].strip():
                block = None
        found.append("\n".join([*lines, block[1] + block[2]] if block else lines))
    return found


def pieces(text: str, units: int) -> list[str]:
    """Cut after a paragraph, line, sentence or word, and never within a character.

    Services count `units` of UTF-16, in which an emoji is two."""
    found, start = [], 0
    while start < len(text):
        end = start + _first_cut(text[start : start + units + 1], units)
        found.append(text[start:end])
        start = end
    return [piece.strip("\n") for piece in found if piece.strip()]


def _first_cut(text: str, units: int) -> int:
    fits = len(text.encode("utf-16-le")[: 2 * units].decode("utf-16-le", "ignore"))
    if fits == len(text):
        return fits
    whole = {end for end in accumulate(map(len, iter_graphemes(text))) if end <= fits}
    for pattern in _BREAKS:
        ends = whole & {found.end() for found in re.compile(pattern).finditer(text, fits // 2)}
        if ends:
            return max(ends)
    return max(whole, default=fits)
