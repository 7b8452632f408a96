"""A long text, as messages that WeChat takes."""

import regex

# As Tencent's client counts: an emoji is two.
MAX_UNITS = 4_000
_BREAKS = (r"\n\n", r"\n", r"[。！？]|[.!?] ", r"[ ，；、]")


def pieces(text: str, units: int = MAX_UNITS) -> list[str]:
    """Cut after a paragraph, line, sentence or word, and never within a character."""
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
    whole = {found.end() for found in regex.finditer(r"\X", text) if found.end() <= fits}
    for pattern in _BREAKS:
        ends = whole & {found.end() for found in regex.finditer(pattern, text, pos=fits // 2)}
        if ends:
            return int(max(ends))
    return int(max(whole, default=fits))
