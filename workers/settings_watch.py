"""Notices saved settings, and tells the tasks and the supervisor."""

import asyncio
import logging
from datetime import UTC, datetime

from sqlalchemy.exc import DBAPIError
from temporalio.service import RPCError

from vagus.brain import Brain
from vagus.core.task import TaskView
from vagus.running.run_folder import RunFolder

TICK_SECONDS = 0.25
RETRY_SECONDS = 10

log = logging.getLogger(__name__)


async def watch_settings(brain: Brain) -> None:
    live, changed = brain.live, asyncio.Event()
    live.on_change += [changed.set, lambda: _tell_the_supervisor(brain)]
    _tell_the_supervisor(brain)
    stamp, limits, is_start = live.stamp(), live.settings.limits, True
    while True:
        # Only once a file has stood still: an editor may empty it before it writes.
        if stamp == (stamp := live.stamp()):
            await live.reload()
        is_news = changed.is_set()
        changed.clear()
        try:
            if is_news:
                current = live.settings.limits
                await _wake(brain, everyone=current != limits)
                limits = current
            elif is_start and stamp:
                await _wake_stale(brain, datetime.fromtimestamp(max(stamp)[0], UTC))
            is_start = False
        except (DBAPIError, RPCError, OSError) as error:
            log.warning("Tasks could not yet be told of the new settings: %s", error)
            if is_news:
                changed.set()
            await asyncio.sleep(RETRY_SECONDS)
        await asyncio.sleep(TICK_SECONDS)


def _tell_the_supervisor(brain: Brain) -> None:
    is_wanted = any(model.local for model in brain.live.models.values())
    try:
        RunFolder(brain.settings.home).want_local_model(is_wanted)
    except OSError as error:
        log.warning("The local model's server could not be asked for: %s", error)


def _is_concerned(task: TaskView) -> bool:
    """A task at work is, too: its request may yet fail for the old settings."""
    return task.wait.ends_with_settings if task.wait else task.status == "active"


async def _wake(brain: Brain, everyone: bool) -> None:
    tasks = await brain.store.tasks.all_open()
    # Newest first, so that the top of a stack is the first to ask for its turn.
    for task in reversed(tasks):
        if everyone or _is_concerned(task.view):
            await brain.tasks.try_signal(task.view.scope.id, "settings_changed")
    if everyone:
        for agent in {task.view.scope.agent for task in tasks}:
            await brain.agents.wake(agent)


async def _wake_stale(brain: Brain, saved: datetime) -> None:
    """Those that have stood since before the settings were saved, with no brain to tell them."""
    for task in reversed(await brain.store.tasks.all_open()):
        updated = task.updated.replace(tzinfo=task.updated.tzinfo or UTC)
        if _is_concerned(task.view) and updated < saved:
            await brain.tasks.try_signal(task.view.scope.id, "settings_changed")
