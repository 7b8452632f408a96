"""Counts for the metrics, which read no task's or body's content."""

from sqlalchemy import func, select

from vagus.store.database import Database
from vagus.store.tables import bodies, tasks


async def open_tasks(database: Database) -> dict[str, int]:
    """By what they wait for."""
    counts = select(
        func.count().label("total"),
        func.count(tasks.c.approval).label("approval"),
        func.count(tasks.c.awaited_body).label("body"),
    )
    (row,) = await database.rows(counts.where(~tasks.c.ended))
    other = row.total - row.approval - row.body
    return {"approval": row.approval, "body": row.body, "other": other}


async def body_names(database: Database) -> list[str]:
    return [row.name for row in await database.rows(select(bodies.c.name))]
