"""The database's copy of each task. Temporal owns the truth; this is for reading."""

from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, bindparam, or_, select, update

from vagus.core.base import Value
from vagus.core.orders import Order
from vagus.core.task import TaskView
from vagus.store.database import Database
from vagus.store.tables import now, plans, tasks

_GOAL = select(tasks.c.goal).where(tasks.c.id == bindparam("id"))


class StoredTask(Value):
    goal: str
    view: TaskView
    steps: list[str]
    stamp: int
    created: datetime
    updated: datetime


def _columns(view: TaskView) -> dict[str, Any]:
    wait = view.wait
    return {
        "ended": view.outcome is not None,
        "plan": view.plan,
        "awaited_body": wait.target if wait and wait.kind == "body" else None,
        "approval": wait.approval.call if wait and wait.approval else None,
        "view": view.model_dump_json(),
        "updated": now(),
    }


def _in_family_of(task: str) -> ColumnElement[bool]:
    member = tasks.alias()
    return tasks.c.family == select(member.c.family).where(member.c.id == task).scalar_subquery()


class Tasks:
    def __init__(self, database: Database) -> None:
        self._db = database

    async def add(self, goal: str, view: TaskView) -> None:
        """Enter a task, unless it is there already."""
        scope = view.scope
        values = {"id": scope.id, "agent": scope.agent, "family": scope.family, "goal": goal}
        statement = self._db.insert(tasks).values(**values, **_columns(view), stamp=0)
        await self._db.write(statement.on_conflict_do_nothing())

    async def rewrite(self, view: TaskView, stamp: int) -> bool:
        """False if a later write is there: the writer is a run that a reset superseded."""
        newer = update(tasks).where(tasks.c.id == view.scope.id, tasks.c.stamp <= stamp)
        return bool(await self._db.write(newer.values(**_columns(view), stamp=stamp)))

    async def close_approval(self, call: str, stamp: int) -> None:
        """Hide an answered approval ahead of its task's own rewrite, unless a reset reopened it."""
        answered = update(tasks).where(tasks.c.approval == call, tasks.c.stamp == stamp)
        await self._db.write(answered.values(approval=None))

    async def get(self, task: str) -> StoredTask | None:
        return next(iter(await self._find(tasks.c.id == task)), None)

    async def goal(self, task: str) -> str:
        row = await self._db.row(_GOAL, id=task)
        return row.goal if row else ""

    async def newest_open(self, agent: str, count: int) -> list[StoredTask]:
        other = tasks.alias()
        newest = select(other.c.id).where(~other.c.ended, other.c.agent == agent)
        newest = newest.order_by(other.c.created.desc()).limit(count)
        return (await self._find(tasks.c.id.in_(newest)))[::-1]

    async def named(self, ids: tuple[str, ...]) -> list[StoredTask]:
        return await self._find(tasks.c.id.in_(ids))

    async def listing(self, ended: int, family_of: str = "") -> list[StoredTask]:
        """Open tasks, oldest first, then those that ended last. One query, so none is missed."""
        other = tasks.alias()
        latest = select(other.c.id).where(other.c.ended).order_by(other.c.updated.desc())
        found = await self._find(
            or_(~tasks.c.ended, tasks.c.id.in_(latest.limit(ended)), _in_family_of(family_of))
        )
        closed = sorted((t for t in found if t.view.outcome), key=lambda t: t.updated, reverse=True)
        return [task for task in found if not task.view.outcome] + closed

    async def family_of(self, task: str) -> list[StoredTask]:
        return await self._find(_in_family_of(task))

    async def awaiting_approval(self, call: str | None = None) -> list[StoredTask]:
        return await self._find(tasks.c.approval == call if call else tasks.c.approval.isnot(None))

    async def awaiting_body(self, body: str) -> list[str]:
        """Newest first, so that the top of a stack is the first to ask for its turn."""
        query = select(tasks.c.id).where(tasks.c.awaited_body == body)
        query = query.order_by(tasks.c.created.desc())
        return [row.id for row in await self._db.rows(query)]

    async def running(self, agent: str) -> dict[str, str]:
        """The stack of each task that has started and not ended, oldest first."""
        query = select(tasks.c.id, tasks.c.view).where(
            ~tasks.c.ended, tasks.c.agent == agent, tasks.c.stamp > 0
        )
        found = await self._db.rows(query.order_by(tasks.c.created))
        return {row.id: TaskView.model_validate_json(row.view).scope.stack for row in found}

    async def unstarted(self, agent: str) -> list[Order]:
        """Orders that were accepted and whose tasks have yet to speak, oldest first."""
        found = await self._find(~tasks.c.ended & (tasks.c.agent == agent) & (tasks.c.stamp == 0))
        return [task.view.order for task in found if task.view.order]

    async def _find(self, condition: ColumnElement[bool]) -> list[StoredTask]:
        query = (
            select(tasks, plans.c.texts)
            .outerjoin(plans, plans.c.id == tasks.c.plan)
            .where(condition)
            .order_by(tasks.c.created)
        )
        return [
            StoredTask(
                goal=row.goal,
                view=TaskView.model_validate_json(row.view),
                steps=row.texts or [],
                stamp=row.stamp,
                created=row.created,
                updated=row.updated,
            )
            for row in await self._db.rows(query)
        ]
