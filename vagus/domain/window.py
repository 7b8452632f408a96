"""Where to cut a transcript that no longer fits the model's window."""

from collections.abc import Sequence

from vagus.domain.transcript import Answered, Row, StepOpened

# Fewer than English needs and as many as Chinese does, so the estimate errs on the safe side.
BYTES_PER_TOKEN = 3


def estimate_tokens(text: str) -> int:
    return len(text.encode()) // BYTES_PER_TOKEN + 1


def size(rows: Sequence[Row]) -> int:
    return sum(estimate_tokens(row.content.model_dump_json(exclude_defaults=True)) for row in rows)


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
    """(kept, dropped). Kept are the opening row, the current step, and the latest that fit."""
    grouped = groups(rows)
    steps = [at for at, group in enumerate(grouped) if isinstance(group[0].content, StepOpened)]
    keep = {0, *steps[-1:]} if grouped else set()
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
