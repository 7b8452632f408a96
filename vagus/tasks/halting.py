"""A player's "stop" and "go", which need no model."""

from contextlib import suppress

from vagus.brain import Brain
from vagus.core.chat import Place
from vagus.core.task import TaskView
from vagus.errors import ConflictError
from vagus.tasks import service as tasks

TASKS_READ = 200


async def halt(brain: Brain, place: Place) -> str:
    """Cancel their own orders. With the right to stop, pause all else on that body's stack too."""
    here, who = await _on_stack(brain, place), place.requester
    own = [view for view in here if view.scope.requester == who]
    may_stop = await _may_stop(brain, place)
    others = [view for view in here if view not in own and may_stop]
    # Those below come first, so that none of them gets the turn meanwhile.
    await _signal(brain, others, "pause")
    await _signal(brain, own, "cancel")
    if any(view.scope.requester.kind == "owner" for view in others):
        return "Stopped. My owner's task is paused until they resume it."
    if others:
        return "Stopped. My other work is paused until you tell me to go."
    if own or not here:
        return "Stopped." if own else "I am not doing anything."
    return "You have no open order, and may not stop my other work."


async def _signal(brain: Brain, views: list[TaskView], signal: str) -> None:
    for view in views:
        # It has ended meanwhile.
        with suppress(ConflictError):
            await tasks.signal_task(brain, view.scope.id, signal)


async def go_on(brain: Brain, place: Place) -> str:
    """The owner's own tasks wait for the owner."""
    may_stop = await _may_stop(brain, place)
    paused = [
        view
        for view in await _on_stack(brain, place)
        if view.paused
        if view.scope.requester == place.requester
        or (may_stop and view.scope.requester.kind != "owner")
    ]
    await _signal(brain, paused, "resume")
    return "Going on." if paused else "Nothing is paused that you may resume."


async def _on_stack(brain: Brain, place: Place) -> list[TaskView]:
    found = await brain.store.tasks.newest_open(place.agent, TASKS_READ)
    views = (task.view for task in reversed(found))
    return [view for view in views if view.scope.stack == place.body and view.parent is None]


async def _may_stop(brain: Brain, place: Place) -> bool:
    profile = (await brain.store.minds.get(place.agent)).profile
    return place.player is None or profile.friend(place.requester).may_stop
