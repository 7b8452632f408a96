"""Whether a chat is at work on a message, for those who must stop it."""

from vagus.store.store import Store


async def work_on(store: Store, message: str) -> str | None:
    """What a `stop` names it by: the message, or the task whose results the chat goes on with.
    None if it has been answered, or waits for such a task."""
    if (answer := await store.conversations.last_answer(message)) is None:
        return message
    task = await store.tasks.get(answer.task) if answer.asks and answer.task else None
    outcome = task.view.outcome if task else None
    return answer.task if outcome and outcome.call else None
