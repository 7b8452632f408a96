"""Where to cut a transcript that no longer fits the model's window."""

from collections.abc import Sequence

from vagus.domain.transcript import Answered, Row, Told, role_of

# Fewer than English needs and as many as Chinese does, so the estimate errs on the safe side.
BYTES_PER_TOKEN = 3
# What 1024 by 1024 pixels come to, at one token for each 750.
IMAGE_TOKENS = 1_400
CORRECTIONS_KEPT = 5

_PICTURED = Told | Answered


def estimate_tokens(text: str) -> int:
    return len(text.encode()) // BYTES_PER_TOKEN + 1


def size(rows: Sequence[Row]) -> int:
    images = sum(len(row.content.images) for row in rows if isinstance(row.content, _PICTURED))
    words = sum(row.byte_count // BYTES_PER_TOKEN + 1 for row in rows)
    return words + images * IMAGE_TOKENS


def groups(rows: Sequence[Row]) -> list[list[Row]]:
    """Rows that stay or go together: a turn's calls and all their results."""
    grouped: list[list[Row]] = []
    for row in rows:
        if grouped and isinstance(row.content, Answered):
            grouped[-1].append(row)
        else:
            grouped.append([row])
    return grouped


def split(rows: Sequence[Row], room: int) -> tuple[list[Row], list[Row]]:
    """(kept, dropped). Kept: the order, its corrections, this step or turn, and what else fits."""
    grouped = groups(rows)
    last = {role_of(group[0]): at for at, group in enumerate(grouped)}
    keep = {last[role] for role in ("order", "step", "aside", "words") if role in last}
    corrections = [at for at, group in enumerate(grouped) if role_of(group[0]) == "correction"]
    keep.update(corrections[-CORRECTIONS_KEPT:])
    room -= sum(size(grouped[at]) for at in keep)
    for at in reversed(range(len(grouped))):
        if at not in keep:
            room -= size(grouped[at])
            if room < 0:
                break
            keep.add(at)
    return (
        [row for at, group in enumerate(grouped) if at in keep for row in group],
        [row for at, group in enumerate(grouped) if at not in keep for row in group],
    )
