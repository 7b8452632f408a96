"""How a model's window is shared out, and where to cut a transcript that no longer fits."""

import math
from collections.abc import Sequence

from vagus.core.transcript import Answered, Row, Told, asides_in, role_of, unfolded
from vagus.core.weight import weight

# Fewer than English needs and as many as Chinese does, so the estimate errs on the safe side.
BYTES_PER_TOKEN = 3
# What 1024 by 1024 pixels come to, at one token for each 750.
IMAGE_TOKENS = 1_400
CORRECTIONS_KEPT = 5

# Shares of the window: where a cut is announced, where it falls due, and what it leaves.
WARN_AT, CUT_AT, CUT_TO, LEAST_KEPT = 0.55, 0.85, 0.4, 0.25
# One turn's results cannot leap from before the warning to past the cut.
RESULT_SHARE, TURN_SHARE = 0.2, CUT_AT - WARN_AT
MOST_RESULT_TOKENS = 25_000
LEAST_RESULT_WEIGHT = 1_500

_PICTURED = Told | Answered
_LATEST_KEPT = ("order", "conventions", "step", "aside", "words")


def estimate_tokens(text: str) -> int:
    return weight(text) // BYTES_PER_TOKEN + 1


def pictures_in(rows: Sequence[Row]) -> int:
    rows = unfolded(rows)
    return sum(len(row.content.images) for row in rows if isinstance(row.content, _PICTURED))


def size(rows: Sequence[Row]) -> int:
    words = sum(row.weight // BYTES_PER_TOKEN + 1 for row in rows)
    return words + pictures_in(rows) * IMAGE_TOKENS


def result_room(window: int, earlier: Sequence[Row] = (), side_by_side: int = 1) -> int:
    """The weight of a result that is shown at once, after these `earlier` ones of its turn."""
    left = (window * TURN_SHARE - size(earlier)) / side_by_side
    tokens = min(window * RESULT_SHARE, MOST_RESULT_TOKENS, left)
    return max(int(tokens * BYTES_PER_TOKEN), LEAST_RESULT_WEIGHT)


def picture_room(
    window: int, most: int, text: int, earlier: Sequence[Row] = (), side_by_side: int = 1
) -> int:
    """How many pictures may follow a text of this weight. A request holds `most` of them."""
    left, free = window * TURN_SHARE - size(earlier), most - pictures_in(earlier)
    fitting = min(
        (left / side_by_side - text / BYTES_PER_TOKEN) / IMAGE_TOKENS, free / side_by_side
    )
    # However small the window, a picture that is asked for by itself can be seen.
    return max(int(fitting), int(left > 0 and free > 0))


def for_new_epoch(rows: Sequence[Row]) -> list[Row]:
    """Without what stayed only so that the prompt would grow: old asides, and the warning."""
    kept = [row for row in rows if role_of(row) not in ("aside", "warning")]
    if not (asides := asides_in(rows)):
        return kept
    id, aside = asides.popitem()
    alone = Row(id=id, content=aside.but(text=aside.in_full or aside.text, in_full=None))
    staying = {id, *(row.id for row in kept)}
    return [alone if row.id == id else row for row in rows if row.id in staying]


def groups(rows: Sequence[Row]) -> list[list[Row]]:
    """Rows that stay or go together: a turn's calls and all their results."""
    grouped: list[list[Row]] = []
    for row in rows:
        if grouped and isinstance(row.content, Answered):
            grouped[-1].append(row)
        else:
            grouped.append([row])
    return grouped


def split(
    rows: Sequence[Row], room: int, pictures: float = math.inf
) -> tuple[list[Row], list[Row]]:
    """(kept, dropped). Kept: the order, its corrections, the folder's conventions, this step or
    turn, and what else fits.

    `pictures` is how many of those may stay. The last group's stay anyway, being yet unseen.
    """
    grouped = groups(rows)
    last = {role_of(group[0]): at for at, group in enumerate(grouped)}
    keep = {last[role] for role in _LATEST_KEPT if role in last}
    corrections = [at for at, group in enumerate(grouped) if role_of(group[0]) == "correction"]
    keep.update(corrections[-CORRECTIONS_KEPT:])
    room -= sum(size(grouped[at]) for at in keep)
    pictures -= sum(pictures_in(grouped[at]) for at in keep)
    for at in reversed(range(len(grouped))):
        if at not in keep:
            room -= size(grouped[at])
            pictures -= pictures_in(grouped[at])
            if room < 0 or (pictures < 0 and pictures_in(grouped[at]) and at < len(grouped) - 1):
                break
            keep.add(at)
    return (
        [row for at, group in enumerate(grouped) if at in keep for row in group],
        [row for at, group in enumerate(grouped) if at not in keep for row in group],
    )
