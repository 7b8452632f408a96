"""delegate: goals for workers, which are tasks that run side by side."""

from typing import Annotated

from pydantic import Field

from activities.tools.builtins.context import BrainContext
from activities.tools.builtins.offer import built_in, for_strong_model
from activities.workers import Report, reports
from vagus.core.budget import left_for
from vagus.core.orders import Text
from vagus.core.permission import SCRIPTS
from vagus.core.scope import Share
from vagus.core.waits import ForTask, ForWorkers
from vagus.core.workers import progress, worker_id
from vagus.errors import VagusError

AT_ONCE, MOST_AT_ONCE = 8, 32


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
    found = await reports(context.services.store, context.id, len(goals))
    if found.all_ended:
        context.workers = found.scopes
        return found.results
    context.wait = ForWorkers(
        text=progress(0, len(goals)),
        call=context.id,
        count=len(goals),
        at_once=at_once,
        share=await _share(context, len(goals), at_once),
    )
    return []


async def _share(context: BrainContext, count: int, at_once: int) -> Share:
    """Those that run together cannot spend all that is left, so their parent can still go on."""
    scope, limits = context.scope, context.services.live.settings
    if len(scope.shares) >= limits.max_worker_depth:
        raise VagusError(
            f"Workers go no deeper than {limits.max_worker_depth} (VAGUS_MAX_WORKER_DEPTH). "
            "Do this work yourself."
        )
    allowed = scope.shares[-1].workers if scope.shares else limits.max_workers
    allowed -= await _workers_so_far(context, count)
    if count > allowed:
        raise VagusError(
            f"That is {count:,} workers, and this task may start {max(allowed, 0):,} more "
            f"(VAGUS_MAX_WORKERS is {limits.max_workers:,} for the whole order). "
            "Give each worker more to do, or do the work in a script."
        )
    left = left_for(scope, limits, await context.services.store.ledger.spent(scope))
    parts = min(count, at_once) + 1
    return Share(
        call=context.id,
        tokens=left.tokens // parts,
        cost=left.cost / parts,
        workers=(allowed - count) // count,
    )


async def _workers_so_far(context: BrainContext, count: int) -> int:
    """Without this call's own, which a reset may have left."""
    own = {worker_id(context.id, at) for at in range(count)}
    below = (await context.services.tasks.lineage(context.scope.id))[1:]
    shares = (task.view.scope.shares for task in below)
    return sum(1 for each in shares if each and own.isdisjoint(share.worker for share in each))
