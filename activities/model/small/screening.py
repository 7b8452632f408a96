"""Stops the calls of a small model's that would spoil a file, and tells it what to do instead."""

import re
from collections.abc import Callable, Iterator, Sequence

from activities.model.small import tallies
from activities.model.small.doubts import is_to_update, unread
from activities.model.small.kinds import of_another_kind
from activities.tools.toolbox import Toolbox
from vagus.core.transcript import (
    Cut,
    MadeCall,
    Row,
    Said,
    StepOpened,
    ToolCall,
    calls_in,
    in_view,
    role_of,
)

_ADDS = re.compile(r"(?i)\b(?:add\w*|append\w*|with|end)\b")


def screened(
    said: Said,
    order: str,
    chain: Sequence[Row],
    own_files: Sequence[str],
    toolbox: Toolbox,
    note: Callable[[str, str], str],
) -> Said:
    """`own_files` were made for this order. `note` renders a template with its detail."""
    rows = in_view(chain)
    if any(role_of(row) == "correction" for row in rows):
        # The order's words no longer say what is wanted.
        return said
    made = calls_in(rows)
    # What it did before a cut is out of sight.
    is_whole = not isinstance(chain[0].content, Cut)

    def objections(call: ToolCall) -> Iterator[str]:
        with_it = [*made, MadeCall(id="", step=0, call=call, answer=None)]
        if is_whole and (names := unread(order, with_it)):
            yield note("read_first", ", ".join(names))
        name = _path(call).rpartition("/")[2]
        if name and _appends(call) and is_to_update(name, order) and not _ADDS.search(order):
            yield note("edit_instead", "")
        if others := of_another_kind(order, call):
            yield note("other_kind", others)
        if is_whole and tallies.is_a_guess(order, call, made):
            yield note("count_first", "")
        raised = {each.call.problem for each in made}
        if dispute := tallies.disputed(order, call, made):
            objection = note("count_again", dispute.tally)
            if dispute.is_certain or objection not in raised:
                yield objection
        yield from (doubt for doubt in doubts(call) if doubt not in raised)

    def doubts(call: ToolCall) -> Iterator[str]:
        """Code may be wrong about these, so each is raised once and the model may insist."""
        if is_whole and _appends(call) and not _has_written(_path(call), rows):
            # Sent back, it appends its answer again, below the one that was refused.
            if any(f"/{_plain(own)}".endswith(f"/{_path(call)}") for own in own_files):
                yield note("written_before", _path(call))
            elif any(each.is_done and each.call.arguments == call.arguments for each in made):
                yield note("added_before", _path(call))

    def screen(call: ToolCall) -> ToolCall:
        spec = toolbox.tools.get(call.tool)
        if call.problem or not spec or spec.effect == "read":
            return call
        return tallies.in_order(order, call, made).but(problem=next(objections(call), None))

    return said.but(calls=tuple(map(screen, said.calls)))


def _has_written(path: str, rows: list[Row]) -> bool:
    """In an earlier step, or in this attempt at the present one."""
    start, step = 0, 0
    for at, row in enumerate(rows):
        if isinstance(row.content, StepOpened):
            start, step = at, row.content.step
    calls = [*(made for made in calls_in(rows) if made.step < step), *calls_in(rows[start:])]
    return any(made.is_done and _path(made.call) == path for made in calls)


def _appends(call: ToolCall) -> bool:
    return bool(call.arguments.get("append"))


def _path(call: ToolCall) -> str:
    return _plain(str(call.arguments.get("path", "")))


def _plain(path: str) -> str:
    return path.replace("\\", "/").removeprefix("./")
