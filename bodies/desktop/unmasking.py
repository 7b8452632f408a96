"""Puts back the secrets that a model saw as masks, but only into the file that holds them."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property

from bodies.desktop.place import Place
from bodies.desktop.text import plain
from vagus import VagusError
from vagus.sdk import BARE_MASK, MASK, keys_in, mask_of

# Where a secret that only the brain knows may begin and end.
_PIECES = (r"\S+", r"[\w.+/=~-]+", r"[\w-]+", r"""[^\n"']+""", r"(?<=[=:]) *([^\n]*\S)")
_LINE = re.compile(r"[^\r\n]+")
_INSIDE_A_KEY = re.compile(r"[\w+/-]{2}")
_BEFORE_A_VALUE = re.compile(r"""([=:]\s*|Bearer )["']?\Z""")


def holds_a_mask(text: str) -> bool:
    return BARE_MASK in text or bool(MASK.search(text))


def in_sight(found: list[re.Match[str]], place: Place, has_a_mask: bool) -> list[re.Match[str]]:
    """Those of an edit's matches that the model can have meant: it sees none inside a secret."""
    if not found:
        return []
    text = found[0].string
    edges = (edge for each in found for edge in each.span() if edge)
    cuts_a_word = any(_INSIDE_A_KEY.match(text, edge - 1) for edge in edges)
    spans = keys_in(text, place.cache if cuts_a_word else None)

    def is_inside(edge: int) -> bool:
        before = bisect_left(spans, (edge, 0))
        return before > 0 and edge < spans[before - 1][1]

    whole, secrets = [m for m in found if not any(map(is_inside, m.span()))], set(spans)
    return whole if has_a_mask else [m for m in whole if m.span() not in secrets] or whole


class Unmasking:
    def __init__(self, place: Place, name: str, held: str) -> None:
        """`held` is the file's text now."""
        self._place, self._name, self._held = place, name, plain(held)

    def of_tags(self, text: str) -> str:
        return MASK.sub(lambda found: self._value_of(found[0]), text)

    def of_bare_masks(self, text: str) -> str:
        """One with no tag is known by the rest of its line. Where no line fits, it is mere text."""
        if BARE_MASK not in text:
            return text
        gone = set(self._held.split("\n")).difference(plain(text).split("\n"))
        return _LINE.sub(lambda line: self._line_for(line[0], gone), text)

    def require_none_lost(self, text: str) -> None:
        """`text` is all that the file is to hold."""
        has_more = text.count(BARE_MASK) > self._held.count(BARE_MASK)
        if has_more and any(key not in plain(text) for key in self._keys):
            raise self._refusal(f"{BARE_MASK} would take the place of a secret in {self._name}")

    def _value_of(self, mask: str) -> str:
        if mask in self._held:
            return mask
        if value := self._by_mask.get(mask) or self._pieces_by_mask.get(mask):
            return value
        raise self._refusal(f"{mask} stands for a secret that {self._name} does not hold")

    def _line_for(self, line: str, gone: set[str]) -> str:
        parts = line.split(BARE_MASK)
        if len(parts) == 1 or line in self._held or not _BEFORE_A_VALUE.search(parts[0]):
            return line
        pattern = re.compile(r"\S{6,}".join(map(re.escape, parts)))
        fitting = [each for each in gone if pattern.fullmatch(each)]
        if len(fitting) > 1:
            raise self._refusal(f"{BARE_MASK} could stand for several secrets in {self._name}")
        return fitting[0] if fitting else line

    def _refusal(self, why: str) -> VagusError:
        self._place.call.untouched = True
        return VagusError(
            f"Nothing was written: {why}. A mask is kept only in the file that it was read from, "
            "and only as it was shown. Change the other lines with edit_file, copy the whole file "
            "with copy_files, or ask the owner to fill the value in."
        )

    @cached_property
    def _keys(self) -> set[str]:
        spans = keys_in(self._held, self._place.cache) if self._held else []
        return {self._held[start:end] for start, end in spans}

    @cached_property
    def _by_mask(self) -> dict[str, str]:
        return {mask_of(key, self._place.call.mask_key): key for key in self._keys}

    @cached_property
    def _pieces_by_mask(self) -> dict[str, str]:
        return {mask_of(piece, self._place.call.mask_key): piece for piece in set(self._pieces())}

    def _pieces(self) -> Iterator[str]:
        for pattern in _PIECES:
            yield from (piece for piece in re.findall(pattern, self._held) if len(piece) >= 4)
