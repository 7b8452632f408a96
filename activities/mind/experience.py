"""Turns the end of a task into an experience, which changes the agent's self."""

from collections import defaultdict

from activities.mind.learning import keep_routine
from activities.tools.toolbox import Toolboxes
from vagus.core.base import digest, one_line
from vagus.core.scope import Scope
from vagus.core.task import Outcome, TaskView
from vagus.core.transcript import Said, calls_in, in_view
from vagus.mind.types import Experience, Record
from vagus.store.store import Store
from vagus.store.tables import now

ERRORS_KEPT = 4


async def record_end(
    store: Store, toolboxes: Toolboxes, view: TaskView, outcome: Outcome, event: str
) -> None:
    """The owner's routines teach nothing, nor does a task called off before it met trouble.
    Workers count as part of their parent."""
    if view.scope.is_worker:
        return
    chain = await store.transcripts.since_cut(view.head)
    rows = in_view(chain)
    has_thought = any(isinstance(row.content, Said) and not row.content.literal for row in rows)
    is_routine = not has_thought and (view.scope.requester.kind == "owner" or view.scope.trigger)
    if is_routine or (outcome.status != "done" and not view.errors):
        return
    if outcome.status == "done" and has_thought:
        await keep_routine(store, toolboxes, view, chain)
    tools: defaultdict[str, Record] = defaultdict(Record)
    errors = []
    for made in calls_in(rows):
        if "__" in made.call.tool and made.answer and made.answer.status != "cancelled":
            worked = made.answer.status == "done"
            tools[made.call.tool] += Record(worked=int(worked), failed=int(not worked))
            errors += [] if worked else [f"{made.call.tool}: {made.answer.text}"]
    distinct = dict.fromkeys(one_line(error, 300) for error in [*errors, *view.errors])
    scope = view.scope
    experience = Experience(
        id=event,
        task=scope.id,
        agent=scope.agent,
        requester=scope.requester,
        kind="done" if outcome.status == "done" else "failed",
        goal=one_line(await store.tasks.goal(scope.id), 300),
        text=one_line(outcome.text, 300),
        errors=tuple(distinct)[-ERRORS_KEPT:],
        tools=tools,
        source=scope.tainted_by,
        time=now(),
    )
    await store.minds.record(experience)


async def record_refusal(store: Store, scope: Scope, goal: str, reply: str) -> None:
    experience = Experience(
        id=digest("refused", scope.id),
        task=scope.id,
        agent=scope.agent,
        requester=scope.requester,
        kind="refused",
        goal=one_line(goal, 300),
        text=one_line(reply, 300),
        time=now(),
    )
    await store.minds.record(experience)
