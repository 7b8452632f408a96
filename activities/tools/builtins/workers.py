"""delegate: goals for workers, which are tasks that run side by side."""

from typing import Annotated

from pydantic import Field

from activities.tools.builtins.context import BrainContext
from activities.tools.builtins.offer import built_in, for_strong_model
from activities.workers import Report, reports
from vagus.core.limits import Limits
from vagus.core.orders import Text
from vagus.core.permission import SCRIPTS
from vagus.core.scope import Scope, Share
from vagus.core.waits import ForTask, ForWorkers
from vagus.core.workers import AT_ONCE, MOST_AT_ONCE, side_by_side, worded
from vagus.errors import VagusError


@built_in(effect="read", resumable=True, confines=True, group=SCRIPTS, offered=for_strong_model)
async def delegate(
    goals: Annotated[list[Text], Field(min_length=1)],
    context: BrainContext,
    at_once: Annotated[int, Field(ge=1, le=MOST_AT_ONCE)] = AT_ONCE,
) -> list[Report]:
    """Give each goal to a worker with your tools, side by side, and get their results in order.
    A worker sees only its goal, which must stand alone. For parts that each take judgement over
    several calls."""
    if context.scope.kind == "chat":
        context.wait = ForTask(text="Waiting for a task to run the workers")
        return []
    found = await reports(context.services.store, context.id)
    if found and found.all_ended:
        context.workers = found.scopes
        return found.results
    scope, limits = context.scope, context.services.live.settings
    allowed = scope.shares[-1].workers if scope.is_worker else limits.max_workers
    allowed -= scope.workers_started
    # If some have started, it has been past the limits, and they may count against it by now.
    if not found:
        _keep_to_limits(scope, limits, len(goals), allowed)
    at_once = side_by_side(scope, min(at_once, len(goals)))
    share = Share(
        call=context.id,
        # Those that run together cannot spend it all, so their parent can still go on.
        parts=at_once + 1,
        workers=max(allowed // len(goals) - 1, 0),
    )
    context.wait = worded(ForWorkers(text="", count=len(goals), at_once=at_once, share=share))
    return []


def _keep_to_limits(scope: Scope, limits: Limits, count: int, allowed: int) -> None:
    if len(scope.shares) >= limits.max_worker_depth:
        raise VagusError(
            f"Workers go no deeper than {limits.max_worker_depth} (VAGUS_MAX_WORKER_DEPTH). "
            "Do this work yourself."
        )
    if count > allowed:
        raise VagusError(
            f"That is {count:,} workers, and this task may start {max(allowed, 0):,} more "
            f"(VAGUS_MAX_WORKERS is {limits.max_workers:,} for the whole order). "
            "Give each worker more to do, or do the work in a script."
        )
