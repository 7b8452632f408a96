"""Removes what has outlived its retention, so that the disk does not fill."""

from datetime import datetime, timedelta

from sqlalchemy import case, delete, func, select

from vagus.services.brain import Brain
from vagus.store import tables


async def prune(brain: Brain, now: datetime) -> None:
    """A task's records go together with its sub-tasks', once all of them have long ended."""
    database, tasks = brain.store.database, tables.tasks
    cutoff = now - timedelta(days=brain.settings.retention_days)
    still_open = func.sum(case((tasks.c.ended, 0), else_=1))
    expired = select(tasks.c.family).group_by(tasks.c.family)
    for row in await database.rows(
        expired.having(still_open == 0, func.max(tasks.c.updated) < cutoff)
    ):
        members = select(tasks.c.id).where(tasks.c.family == row.family)
        await database.write(
            delete(tables.transcript).where(tables.transcript.c.owner.in_(members)),
            delete(tables.plans).where(tables.plans.c.task.in_(members)),
            delete(tables.effects).where(tables.effects.c.task.in_(members)),
            delete(tables.totals).where(tables.totals.c.account == f"task:{row.family}"),
            delete(tasks).where(tasks.c.family == row.family),
        )
    await brain.artifacts.prune(cutoff)
    await brain.store.minds.prune(cutoff)
    log_cutoff = now - timedelta(days=brain.settings.prompt_log_days)
    await brain.store.reflexes.prune(log_cutoff)
    await brain.store.events.prune(max(cutoff, log_cutoff))
    await brain.store.errands.prune(log_cutoff)
    await database.write(
        # A chat's effects belong to no task.
        delete(tables.effects).where(
            tables.effects.c.created < cutoff, tables.effects.c.task.not_in(select(tasks.c.id))
        ),
        delete(tables.exchanges).where(tables.exchanges.c.time < log_cutoff),
        delete(tables.outbox).where(tables.outbox.c.acknowledged, tables.outbox.c.created < cutoff),
    )
