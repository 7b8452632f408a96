"""Tasks as people's lists show them. Workers are counted, and only a few of them are read."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Select, case, func, or_, select

from vagus.core.views import ENDED, TaskInfo, WorkerCount
from vagus.core.waits import ForWorkers
from vagus.store.store import Store
from vagus.store.tables import tasks
from vagus.tasks.service import describe
from vagus.tasks.store import StoredTask

ENDED_WORKERS_SHOWN = 10
# A database takes only so many values in one statement.
IDS_AT_ONCE = 5_000

_IS_WORKER = tasks.c.worker_of.isnot(None)
_URGENCY = case({"failed": 1, "cancelled": 2, "done": 3}, value=tasks.c.status, else_=0)
_MOST_URGENT_FIRST = (_URGENCY, tasks.c.created, tasks.c.id)


@dataclass(frozen=True)
class Listing:
    store: Store

    async def tasks(self, ended: int, family: str = "", folded: bool = False) -> list[StoredTask]:
        """Open tasks, oldest first, then those that ended last. Ended workers take no other task's
        place. `folded` keeps only the first few of them, of each task that is open or asked for."""
        member = tasks.alias()
        root = select(member.c.family).where(member.c.id == family).scalar_subquery()
        in_family = tasks.c.family == root
        chosen = [~tasks.c.ended, tasks.c.id.in_(_latest(ended).where(~_IS_WORKER))]
        if folded:
            parents = select(member.c.id).where(or_(~member.c.ended, member.c.family == root))
            chosen += [in_family & ~_IS_WORKER, tasks.c.id == family]
            chosen.append(tasks.c.id.in_(_first_ended_workers(parents)))
        else:
            chosen += [in_family, tasks.c.id.in_(_latest(ended).where(_IS_WORKER))]
        # One query chooses, so that a task which ends meanwhile is not missed.
        query = select(tasks.c.id).where(or_(*chosen)).order_by(tasks.c.created)
        found = await self._read(query)
        closed = sorted((t for t in found if t.view.outcome), key=lambda t: t.updated, reverse=True)
        return [task for task in found if not task.view.outcome] + closed

    async def workers(self, task: str, offset: int, limit: int) -> list[StoredTask]:
        """Open, failed, cancelled and done, and within each in the order that they started."""
        query = select(tasks.c.id).where(tasks.c.worker_of == task).order_by(*_MOST_URGENT_FIRST)
        return await self._read(query.offset(offset).limit(limit))

    async def described(self, found: Sequence[StoredTask]) -> list[TaskInfo]:
        counts: dict[str, dict[str, int]] = {}
        query = select(tasks.c.worker_of, tasks.c.status, func.count().label("workers"))
        query = query.group_by(tasks.c.worker_of, tasks.c.status)
        for ids in _batches([task.view.scope.id for task in found]):
            rows = await self.store.database.rows(query.where(tasks.c.worker_of.in_(ids)))
            for row in rows:
                counts.setdefault(row.worker_of, {})[row.status] = row.workers
        return [_with_count(task, counts.get(task.view.scope.id, {})) for task in found]

    async def _read(self, query: Select[tuple[str]]) -> list[StoredTask]:
        ids = [row.id for row in await self.store.database.rows(query)]
        read = [task for some in _batches(ids) for task in await self.store.tasks.named(some)]
        by_id = {task.view.scope.id: task for task in read}
        return [by_id[id] for id in ids if id in by_id]


def _latest(count: int) -> Select[tuple[str]]:
    latest = select(tasks.c.id).where(tasks.c.ended).order_by(tasks.c.updated.desc())
    return latest.limit(count).correlate(None)


def _first_ended_workers(parents: Select[tuple[str]]) -> Select[tuple[str]]:
    place = func.row_number().over(partition_by=tasks.c.worker_of, order_by=_MOST_URGENT_FIRST)
    ranked = select(tasks.c.id, place.label("place")).correlate(None)
    places = ranked.where(tasks.c.worker_of.in_(parents), tasks.c.status.in_(ENDED)).subquery()
    return select(places.c.id).where(places.c.place <= ENDED_WORKERS_SHOWN)


def _batches(ids: Sequence[str]) -> list[tuple[str, ...]]:
    return [tuple(ids[at : at + IDS_AT_ONCE]) for at in range(0, len(ids), IDS_AT_ONCE)]


def _with_count(task: StoredTask, by_status: dict[str, int]) -> TaskInfo:
    info, total = describe(task), sum(by_status.values())
    ended = {status: by_status.get(status, 0) for status in ENDED}
    if isinstance(wait := task.view.wait, ForWorkers):
        # Those that it has just started may not be stored yet.
        total = max(total, wait.started) + wait.count - wait.started
    return info.but(workers=WorkerCount(total=total, **ended)) if total else info
