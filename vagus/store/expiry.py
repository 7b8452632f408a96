"""Deleting old rows that belong together across tables."""

from datetime import datetime

from sqlalchemy import case, delete, func, select

from vagus.store.database import Database
from vagus.store.tables import (
    approval_answers,
    effects,
    exchanges,
    grants,
    outbox,
    plans,
    tasks,
    totals,
    transcript,
)
from vagus.triggers.store import runs


async def prune_tasks(database: Database, cutoff: datetime) -> None:
    """A task's records go together with its sub-tasks', once all of them have long ended.
    The last runs of a schedule or a rule stay, as its next run reads their results."""
    still_open = func.sum(case((tasks.c.ended, 0), else_=1))
    run = tasks.alias()
    needed = select(run.c.family).join(runs, runs.c.task == run.c.id)
    families = select(tasks.c.family).where(tasks.c.family.not_in(needed)).group_by(tasks.c.family)
    expired = families.having(still_open == 0, func.max(tasks.c.updated) < cutoff)
    for row in await database.rows(expired):
        members = select(tasks.c.id).where(tasks.c.family == row.family)
        accounts = select("task:" + tasks.c.id).where(tasks.c.family == row.family)
        await database.write(
            delete(transcript).where(transcript.c.owner.in_(members)),
            delete(plans).where(plans.c.task.in_(members)),
            delete(effects).where(effects.c.task.in_(members)),
            delete(approval_answers).where(approval_answers.c.task.in_(members)),
            delete(totals).where(totals.c.account.in_(accounts)),
            delete(tasks).where(tasks.c.family == row.family),
        )


async def prune_logs(database: Database, cutoff: datetime, prompt_cutoff: datetime) -> None:
    of_a_chat = effects.c.task.not_in(select(tasks.c.id))
    await database.write(
        delete(effects).where(effects.c.created < cutoff, of_a_chat),
        delete(grants).where(grants.c.created < cutoff),
        delete(exchanges).where(exchanges.c.time < prompt_cutoff),
        delete(outbox).where(outbox.c.acknowledged, outbox.c.created < cutoff),
    )
