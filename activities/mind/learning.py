"""Keeps the calls that carried an order out, as a routine for the same order."""

from collections.abc import Sequence

from activities.tools.toolbox import Toolboxes
from vagus.core.task import TaskView
from vagus.core.transcript import Cut, Row, StepOpened, Told, calls_in
from vagus.store.store import Store
from vagus.tasks.learning import Routine, keepable, order_key, stands_alone


async def keep_routine(
    store: Store, toolboxes: Toolboxes, view: TaskView, rows: Sequence[Row]
) -> None:
    """`rows` is the transcript of a done task, since its last cut."""
    scope = view.scope
    told = (row.content for row in rows if isinstance(row.content, Told))
    # Then its own calls are not the whole of the work, or not what the order's words ask for.
    if any(each.sub_task or each.role == "correction" for each in told):
        return
    if isinstance(rows[0].content, Cut) or scope.tainted_by or scope.continues or not view.plan:
        return
    # An imported task took up its plan midway.
    if next(row.content.step for row in rows if isinstance(row.content, StepOpened)) > 1:
        return
    texts = await store.transcripts.step_texts(view.plan)
    steps = keepable(calls_in(rows), texts, (await toolboxes.of(scope)).tools)
    if not steps:
        return
    goal, who = await store.tasks.goal(scope.id), scope.requester
    is_order = scope.message and scope.id == scope.family
    words = await store.conversations.message(scope.message) if scope.message and is_order else None
    said = words.text if words and stands_alone(words.text, goal, scope.agent) else None
    key = order_key(scope.agent, who, goal)
    routine = Routine(id=key, agent=scope.agent, requester=who, goal=goal, steps=steps)
    await store.routines.keep(routine, said and order_key(scope.agent, who, said))
