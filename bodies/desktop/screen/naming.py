"""Telling windows, controls and apps apart by the names that a model gives them."""

import difflib
from collections import Counter
from collections.abc import Sequence

from bodies.desktop.screen.wire import Window
from vagus import VagusError

NAMES_SHOWN = 20


def plain(name: str) -> str:
    """Letter case, spacing, quotes and a label's closing colon or dots make no difference."""
    return " ".join(name.casefold().split()).strip('"').rstrip(":：.… ") or name.strip()


def numbered(names: Sequence[str]) -> list[str]:
    """Names that repeat become `OK #1`, `OK #2`."""
    totals, seen, labels = Counter(map(plain, names)), Counter[str](), []
    for name in names:
        seen[plain(name)] += 1
        labels.append(f"{name} #{seen[plain(name)]}" if totals[plain(name)] > 1 else name)
    return labels


def windows_called(name: str, windows: Sequence[Window], in_part: bool = True) -> list[Window]:
    """By its label, else its title, else its app, else a part of either."""
    wanted = plain(name)
    return (
        [window for window in windows if wanted == plain(window.label)]
        or [window for window in windows if wanted == plain(window.title)]
        or [window for window in windows if wanted == plain(window.app)]
        or [w for w in windows if in_part and (wanted in plain(w.title) or wanted in plain(w.app))]
    )


def one_window(name: str, windows: Sequence[Window]) -> Window:
    found = windows_called(name, windows)
    if len(found) == 1:
        return found[0]
    if found:
        raise VagusError(f"Several windows fit {name}: {listed([w.label for w in found])}.")
    raise VagusError(f"No window is called {name}. Open: {listed([w.label for w in windows])}.")


def likeliest(name: str, names: Sequence[str]) -> str:
    by_plain = {plain(each): each for each in names}
    near = [each for each in by_plain if plain(name) in each]
    near += difflib.get_close_matches(plain(name), by_plain, n=NAMES_SHOWN, cutoff=0)
    return listed([by_plain[each] for each in dict.fromkeys(near)])


def listed(names: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in names[:NAMES_SHOWN]) or "none"
