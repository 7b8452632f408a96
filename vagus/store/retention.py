"""Removes what has outlived its retention, so that the disk does not fill."""

from datetime import datetime, timedelta

from vagus.brain import Brain
from vagus.store.expiry import prune_logs, prune_tasks


async def prune(brain: Brain, now: datetime) -> None:
    cutoff = now - timedelta(days=brain.settings.retention_days)
    log_cutoff = now - timedelta(days=brain.settings.prompt_log_days)
    await prune_tasks(brain.store.database, cutoff)
    await brain.artifacts.prune(cutoff)
    await brain.store.minds.prune(cutoff)
    await brain.store.reflexes.prune(log_cutoff)
    await brain.store.events.prune(max(cutoff, log_cutoff))
    await brain.store.triggers.prune(log_cutoff)
    await prune_logs(brain.store.database, cutoff, log_cutoff)
