"""Reads across tables for the web app. Those that it repeats twice a second touch few rows."""

from datetime import datetime

from sqlalchemy import func, select, union_all

from vagus.chat.store import conversations
from vagus.core.transcript import Answered, MadeCall, Row, Said, call_place, calls_in
from vagus.store.database import Database
from vagus.store.tables import effects, exchanges, spending, tasks, transcript
from vagus.web_app.types import Spending


class Overview:
    def __init__(self, database: Database) -> None:
        self._db = database

    async def task_marks(self, ended: int) -> dict[str, tuple[datetime, str | None]]:
        """For the open tasks and the last to end: when each changed, and its open approval."""
        marks = select(tasks.c.id, tasks.c.updated, tasks.c.approval)
        latest = marks.where(tasks.c.ended.is_(True)).order_by(tasks.c.updated.desc()).limit(ended)
        both = union_all(marks.where(tasks.c.ended.is_(False)), select(latest.subquery()))
        return {row.id: (row.updated, row.approval) for row in await self._db.rows(both)}

    async def last_chat_change(self) -> datetime | None:
        row = await self._db.row(select(func.max(conversations.c.updated)))
        return row[0] if row else None

    async def undos_ended(self) -> int:
        # Not IS NOT NULL, for which SQLite would pass the index over.
        (row,) = await self._db.rows(
            select(func.count(effects.c.status)).where(effects.c.batch > "")
        )
        return int(row[0])

    async def spent_on(self, family: str) -> Spending:
        query = select(
            func.sum(spending.c.input_tokens + spending.c.output_tokens).label("tokens"),
            func.sum(spending.c.cost).label("cost"),
            func.count().filter(spending.c.estimated).label("guesses"),
        )
        (sums,) = await self._db.rows(query.where(spending.c.task == family))
        return Spending(tokens=sums.tokens or 0, cost=sums.cost or 0, estimated=sums.guesses > 0)

    async def exchange_ids(self, task: str, occasion: str, limit: int) -> list[int]:
        """The latest of them, oldest first."""
        of_task = (exchanges.c.task == task) & (exchanges.c.occasion == occasion)
        query = select(exchanges.c.id).where(of_task).order_by(exchanges.c.id.desc()).limit(limit)
        return [row.id for row in reversed(await self._db.rows(query))]

    async def calls_since(self, owner: str, since: datetime) -> list[tuple[MadeCall, datetime]]:
        """By time and not along the chain, whose head a running turn has not yet stored."""
        query = select(transcript).where(
            transcript.c.owner == owner,
            transcript.c.created >= since,
            transcript.c.kind.in_(("said", "answered")),
        )
        found = await self._db.rows(query.order_by(transcript.c.created))
        kinds: dict[str, type[Said | Answered]] = {"said": Said, "answered": Answered}
        rows = [Row(id=r.id, content=kinds[r.kind].model_validate_json(r.content)) for r in found]
        times = {row.id: row.created for row in found}
        return [(made, times[call_place(made.id)[0]]) for made in calls_in(rows)]
