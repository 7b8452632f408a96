"""Counts for the metrics, which read no task's or body's content."""

from sqlalchemy import func, select

from vagus.store.database import Database
from vagus.store.tables import bodies, tasks


async def open_tasks(database: Database) -> dict[str, int]:
    """By what they wait for."""
    counts = select(func.count(), func.count(tasks.c.approval), func.count(tasks.c.awaited_body))
    ((total, approval, body),) = await database.rows(counts.where(tasks.c.ended.is_(False)))
    return {"approval": approval, "body": body, "other": total - approval - body}


async def body_names(database: Database) -> list[str]:
    return [row.name for row in await database.rows(select(bodies.c.name))]
