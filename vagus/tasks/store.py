"""Each task's latest checkpoint, and the view of it that is shown."""

import json
from collections.abc import Collection
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, bindparam, delete, select, update

from vagus.core.base import Value
from vagus.core.orders import Answer
from vagus.core.stubs import Checkpoint
from vagus.core.task import TaskView
from vagus.core.waits import ForApproval, ForBody
from vagus.store.database import Database
from vagus.store.tables import approval_answers, now, plans, tasks

_GOAL = select(tasks.c.goal).where(tasks.c.id == bindparam("id"))
_REWRITE = update(tasks).where(tasks.c.id == bindparam("task"), tasks.c.stamp <= bindparam("at"))
_UNSTARTED = ~tasks.c.ended & (tasks.c.stamp == 0)
_SHOWN = [column for column in tasks.c if column.name != "state"]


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
        "awaited_body": wait.body if isinstance(wait, ForBody) else None,
        "approval": wait.request.call if isinstance(wait, ForApproval) else None,
        "worker_of": view.parent if view.scope.is_worker else None,
        "status": view.status if view.scope.is_worker else None,
        "view": view.model_dump_json(),
        "updated": now(),
    }


def _in_family_of(task: str) -> ColumnElement[bool]:
    member = tasks.alias()
    return tasks.c.family == select(member.c.family).where(member.c.id == task).scalar_subquery()


class Tasks:
    def __init__(self, database: Database) -> None:
        self._db = database

    async def add(self, goal: str, view: TaskView) -> bool:
        """Enter a task. False if it is there already."""
        scope = view.scope
        values = {"id": scope.id, "agent": scope.agent, "family": scope.family, "goal": goal}
        statement = self._db.insert(tasks).values(**values, **_columns(view), stamp=0)
        return bool(await self._db.write(statement.on_conflict_do_nothing()))

    async def rewrite(self, view: TaskView, stamp: int, **more: str) -> bool:
        """False if a later write is there: the writer is a run that has been superseded."""
        values = _columns(view) | more | {"task": view.scope.id, "at": stamp, "stamp": stamp}
        return bool(await self._db.write((_REWRITE, [values])))

    async def save(self, view: TaskView, checkpoint: Checkpoint, run: str) -> bool:
        state = json.dumps(checkpoint.model_dump(mode="json") | {"run": run})
        return await self.rewrite(view, checkpoint.stamp, state=state)

    async def checkpoints(self, ids: Collection[str]) -> dict[str, dict[str, Any]]:
        """As JSON, since they may be of an earlier format. `run` names the run that made each."""
        query = select(tasks.c.id, tasks.c.state).where(tasks.c.id.in_(ids))
        return {row.id: json.loads(row.state) for row in await self._db.rows(query) if row.state}

    async def first_answer(self, view: TaskView, answer: Answer) -> tuple[Answer, bool]:
        """The answer that counts for an open approval, and whether it is this one."""
        key = {"call": answer.call, "epoch": view.epoch}
        entry = self._db.insert(approval_answers).values(
            **key, task=view.scope.id, answer=answer.model_dump_json()
        )
        if await self._db.write(entry.on_conflict_do_nothing()):
            return answer, True
        return await self.answer_to(**key) or answer, False

    async def answer_to(self, **key: str) -> Answer | None:
        found = await self._db.rows(select(approval_answers.c.answer).filter_by(**key))
        return Answer.model_validate_json(found[-1].answer) if found else None

    async def withdraw_answer(self, view: TaskView, call: str) -> None:
        await self._db.write(delete(approval_answers).filter_by(call=call, epoch=view.epoch))

    async def close_approval(self, call: str, stamp: int) -> None:
        """Hide an answered approval ahead of its task's own rewrite, unless a reset reopened it."""
        answered = update(tasks).where(tasks.c.approval == call, tasks.c.stamp == stamp)
        await self._db.write(answered.values(approval=None))

    async def get(self, task: str) -> StoredTask | None:
        return next(iter(await self._find(tasks.c.id == task)), None)

    async def goal(self, task: str) -> str:
        row = await self._db.row(_GOAL, id=task)
        return row.goal if row else ""

    async def newest_open(self, agent: str, count: int, workers: bool = False) -> list[StoredTask]:
        other = tasks.alias()
        newest = select(other.c.id).where(~other.c.ended, other.c.agent == agent)
        newest = newest if workers else newest.where(other.c.worker_of.is_(None))
        newest = newest.order_by(other.c.created.desc()).limit(count)
        return (await self._find(tasks.c.id.in_(newest)))[::-1]

    async def named(self, ids: tuple[str, ...]) -> list[StoredTask]:
        return await self._find(tasks.c.id.in_(ids))

    async def all_open(self) -> list[StoredTask]:
        return await self._find(~tasks.c.ended)

    async def family_of(self, task: str) -> list[StoredTask]:
        return await self._find(_in_family_of(task))

    async def open_in(self, family: str) -> list[StoredTask]:
        return await self._find((tasks.c.family == family) & ~tasks.c.ended)

    async def of_families(self, families: Collection[str]) -> list[StoredTask]:
        return await self._find(tasks.c.family.in_(families))

    async def awaiting_approval(self, call: str | None = None) -> list[StoredTask]:
        return await self._find(tasks.c.approval == call if call else tasks.c.approval.isnot(None))

    async def awaiting_body(self, body: str) -> list[str]:
        """Newest first, so that the top of a stack is the first to ask for its turn."""
        query = select(tasks.c.id).where(tasks.c.awaited_body == body)
        query = query.order_by(tasks.c.created.desc())
        return [row.id for row in await self._db.rows(query)]

    async def stamps(self, agent: str) -> dict[str, int]:
        """Of its open tasks, in the order of a stack: by order, and then sub-tasks."""
        first = tasks.alias()
        query = select(tasks.c.id, tasks.c.stamp).outerjoin(first, first.c.id == tasks.c.family)
        query = query.where(~tasks.c.ended, tasks.c.agent == agent)
        found = await self._db.rows(query.order_by(first.c.created, tasks.c.created))
        return {row.id: row.stamp for row in found}

    async def started(self) -> dict[str, str]:
        """The agent of each task that has started and not ended."""
        query = select(tasks.c.id, tasks.c.agent).where(~tasks.c.ended, tasks.c.stamp > 0)
        return {row.id: row.agent for row in await self._db.rows(query)}

    async def unstarted(self, older_than: datetime) -> dict[str, str]:
        """The agent of each such order, oldest first."""
        query = select(tasks.c.id, tasks.c.agent).where(_UNSTARTED, tasks.c.created < older_than)
        return {row.id: row.agent for row in await self._db.rows(query.order_by(tasks.c.created))}

    async def _find(self, condition: ColumnElement[bool]) -> list[StoredTask]:
        query = (
            select(*_SHOWN, plans.c.texts)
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
