"""Whether a chat is at work on a message, and whether a task's end sets it to work again."""

from vagus.core.base import digest
from vagus.core.chat import resumption
from vagus.core.task import TaskView
from vagus.core.transcript import Said
from vagus.store.store import Store


async def resumption_after(store: Store, view: TaskView) -> str | None:
    """The entry for the inbox of the chat that handed its calls to this task. None if no call has
    ended the task, or someone else took it over."""
    scope, outcome = view.scope, view.outcome
    if not (scope.handed and outcome and outcome.call) or view.replaces or scope.confined:
        return None
    turns = (row.content for row in await store.transcripts.whole(view.head))
    if any(isinstance(turn, Said) and not turn.literal for turn in turns):
        return None
    return resumption(scope.id, digest(view.epoch, outcome.status))


async def work_on(store: Store, message: str) -> str | None:
    """What a `stop` names it by: the message, or the task whose results the chat goes on with.
    None if it has been answered, or waits for such a task."""
    if (answer := await store.conversations.last_answer(message)) is None:
        return message
    task = await store.tasks.get(answer.task) if answer.asks and answer.task else None
    outcome = task.view.outcome if task else None
    return answer.task if outcome and outcome.call else None
