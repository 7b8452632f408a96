"""After an upgrade, wakes what is parked, so that a run which no longer replays shows at once."""

import hashlib
from pathlib import Path

import workflows
from vagus import core
from vagus.brain import Brain


def _fingerprint() -> str:
    files = (file for each in (workflows, core) for file in Path(each.__path__[0]).glob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).hexdigest()


async def wake_if_new(brain: Brain) -> None:
    """Not at every start: each task that is woken is replayed."""
    mark, fingerprint = brain.settings.home / "workflows.sha256", _fingerprint()
    if mark.exists() and mark.read_text() == fingerprint:
        return
    started = await brain.store.tasks.started()
    for agent in set(started.values()):
        await brain.agents.wake(agent)
    for task in started:
        await brain.tasks.try_signal(task, "wake")
    mark.write_text(fingerprint)
