"""Whether an address was given to the model, or made up by it after it read outside text."""

from collections.abc import Mapping, Sequence

from vagus.core.tools import ToolSpec
from vagus.core.transcript import Row, StepOpened, Told, calls_in


def was_given(
    link: str, rows: Sequence[Row], specs: Mapping[str, ToolSpec], clean_start: bool
) -> bool:
    """`clean_start`: the rows begin with a person's own order, before any outside text."""
    if not link:
        return False
    opening = next((at for at, row in enumerate(rows) if isinstance(row.content, StepOpened)), 0)
    for row in rows[: opening + 1] if clean_start else ():
        if isinstance(row.content, Told | StepOpened) and link in row.content.text:
            return True
    if any(
        isinstance(c := row.content, Told) and c.role == "words" and link in c.text for row in rows
    ):
        return True
    has_written = False
    for made in calls_in(rows):
        spec = specs.get(made.call.tool)
        if spec is None or made.answer is None:
            continue
        has_written = has_written or spec.effect != "read"
        # The model could plant an address by writing it down, or by having a tool echo it.
        planted = (has_written and not spec.link) or link in str(made.call.arguments)
        if made.answer.status == "done" and link in made.answer.text and not planted:
            return True
    return False
