"""Keys as people write them: `ctrl+shift+t`, `alt+tab enter`."""

import re
from typing import NamedTuple

from vagus import VagusError

MODIFIERS = {
    **dict.fromkeys(["ctrl", "control"], "Ctrl"),
    **dict.fromkeys(["alt", "option"], "Alt"),
    **dict.fromkeys(["meta", "cmd", "command", "super", "win"], "Meta"),
    "shift": "Shift",
}
_ARROWS = ("Up", "Down", "Left", "Right")
_OTHERS = "Enter Escape Backspace Tab Space Delete Insert Home End PageUp PageDown"
NAMED = {
    **{name.lower(): name for name in _OTHERS.split()},
    **{f"f{number}": f"F{number}" for number in range(1, 13)},
    **{f"{prefix}{way}".lower(): f"Arrow{way}" for way in _ARROWS for prefix in ("", "Arrow")},
    "return": "Enter",
    "esc": "Escape",
    "del": "Delete",
    "plus": "+",
}


class Chord(NamedTuple):
    key: str
    held: list[str]


def chords(text: str) -> list[Chord]:
    """All are read before any is pressed."""
    words = re.sub(r"(?<=\w) *\+ *(?=\S)", "+", text.lower()).replace("_", "").split()
    if not words:
        raise VagusError("Give the keys as text, such as ctrl+s.")
    return [_chord(word) for word in words]


def _chord(word: str) -> Chord:
    *held, key = re.split(r"\+(?!$)", word)
    is_character = len(key) == 1 and key.isascii() and key.isprintable()
    if not (is_character or key in NAMED or key in MODIFIERS) or set(held) - MODIFIERS.keys():
        raise VagusError(
            f"{word} is no key. Write as in ctrl+shift+t, enter, tab, esc, down or f5. "
            "To write words, use the action type."
        )
    return Chord((NAMED | MODIFIERS).get(key, key), [MODIFIERS[each] for each in held])
