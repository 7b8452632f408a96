"""What a run of a schedule or a rule is told of the runs before it.

It is read from those tasks each time, so what has been forgotten there is gone here too."""

from dataclasses import dataclass

from activities.mending import Mending
from activities.model.context import ContextBuilder
from vagus.core.scope import Scope
from vagus.core.transcript import Row, calls_in, is_quiet
from vagus.tasks.store import StoredTask
from vagus.triggers.service import owners_zone
from vagus.triggers.types import Ending

MOST_CHARACTERS = 60_000

_HEADINGS: dict[Ending, str] = {
    "reported": "was reported",
    "quiet": "was quiet, so they have not heard this",
    "failed": "did not finish",
}


@dataclass(frozen=True)
class EarlierRuns:
    text: str = ""
    tainted_by: str | None = None
    has_private: bool = False
    mends: int | None = None


async def earlier_runs(
    builder: ContextBuilder, scope: Scope, needs_model: bool = True
) -> EarlierRuns:
    """To follow the order, in a task that is no sub-task."""
    if not scope.trigger:
        return EarlierRuns()
    if not needs_model:
        return await _for_a_script(builder, scope)
    runs = await _latest(builder, scope)
    parts = ["", builder.note(scope, "may_be_quiet"), await _results(builder, scope, runs)]
    scopes = [run.view.scope for run in runs.values()]
    return EarlierRuns(
        text="\n\n".join(parts).rstrip(),
        tainted_by=next((each.tainted_by for each in scopes if each.tainted_by), None),
        has_private=any(each.has_private for each in scopes),
    )


async def _for_a_script(builder: ContextBuilder, scope: Scope) -> EarlierRuns:
    """A model reads this only if the script fails. A small one could not mend it."""
    trigger = await builder.store.triggers.get(scope.trigger or "")
    if not (trigger and trigger.wish.is_scripted):
        return EarlierRuns()
    may_ask = await Mending(builder.store, trigger, scope.id).may_ask_model()
    if not may_ask or (await builder.profiles.of(scope, "mid")).small:
        return EarlierRuns(mends=0)
    note = builder.note(scope, "routine_runs" if trigger.wish.routine else "may_be_quiet")
    return EarlierRuns(text=f"\n\n{note}", mends=1)


def note_for_planner(builder: ContextBuilder, scope: Scope) -> str:
    """To follow the order. It holds no result, so no outside text shapes the plan."""
    return f"\n\n{builder.note(scope, 'runs_again')}" if scope.trigger else ""


async def note_for_check(builder: ContextBuilder, scope: Scope, rows: list[Row]) -> str:
    """To follow the work, which cannot bear out "as before" by itself."""
    if not scope.trigger:
        return ""
    quiet = builder.note(scope, "was_quiet") if is_quiet(calls_in(rows)) else ""
    results = await _results(builder, scope, await _latest(builder, scope))
    return "".join(f"\n\n{part}" for part in (results, quiet) if part)


async def _latest(builder: ContextBuilder, scope: Scope) -> dict[Ending, StoredTask]:
    """The last run that was reported, then the last quiet one and the last failure if they are
    later. A quiet "no change" alone would leave nothing to compare with."""
    ids = await builder.store.triggers.latest_runs(scope.trigger or "")
    found = {
        task.view.scope.id: task
        for task in await builder.store.tasks.named(tuple(ids.values()))
        if task.view.outcome and task.view.scope.family != scope.family
    }
    runs: dict[Ending, StoredTask] = {}
    for ending in _HEADINGS:
        task = found.get(ids.get(ending, ""))
        if task and all(task.updated > earlier.updated for earlier in runs.values()):
            runs[ending] = task
    return runs


async def _results(builder: ContextBuilder, scope: Scope, runs: dict[Ending, StoredTask]) -> str:
    if not runs:
        return ""
    room = min((await builder.profiles.of(scope, "mid")).window // 4, MOST_CHARACTERS)
    zone, parts = owners_zone(builder.live.settings), []
    for ending, run in runs.items():
        assert run.view.outcome
        text, time = run.view.outcome.text, f"{run.updated.astimezone(zone):%Y-%m-%d %H:%M}"
        if (over := len(text) - room) > 0:
            gap = f"[{over:,} characters are left out. Task {run.view.scope.id} has them.]"
            text = f"{text[: room // 2]}\n{gap}\n{text[-room // 2 :]}"
        quoted = "\n".join(f"> {line}" for line in text.splitlines())
        parts.append(f"The run of {time} {_HEADINGS[ending]}:\n{quoted}")
    return builder.note(scope, "earlier_runs", "\n".join(parts))
