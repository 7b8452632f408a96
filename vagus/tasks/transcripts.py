"""Transcripts and plans: rows that workflows refer to by id. Only an erasure changes them."""

import asyncio
import secrets
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from cachetools import LRUCache
from pydantic import TypeAdapter
from sqlalchemy import CTE, bindparam, case, insert, literal_column, select

from vagus.core.expectations import Promise
from vagus.core.loop import Plan
from vagus.core.orders import Step, step_text
from vagus.core.transcript import Content, Row, Said, StepOpened, ToolCall, call_place
from vagus.store.database import Database
from vagus.store.erasures import Erasures
from vagus.store.tables import plans, transcript

CHAINS_KEPT = 32
SCRIPTS_KEPT = 4

_APPEND = insert(transcript)
_ROW = select(transcript.c.content).where(transcript.c.id == bindparam("id"))
_CONTENT: TypeAdapter[Content] = TypeAdapter(Content)
_STEPS: TypeAdapter[tuple[Step, ...]] = TypeAdapter(tuple[Step, ...])
_GOALS = TypeAdapter(tuple[str, ...], config={"coerce_numbers_to_str": True})


class Link(NamedTuple):
    id: str
    parent: str | None
    created: datetime
    opening: StepOpened | None


def new_id() -> str:
    return secrets.token_hex(8)


class _Kept:
    """What was read since the last erasure, so that a step need not read it again."""

    def __init__(self, erasures: int) -> None:
        self.erasures = erasures
        self.plans: LRUCache[str, tuple[tuple[Step, ...], tuple[str, ...]]] = LRUCache(64)
        self.chains: LRUCache[str, list[Row]] = LRUCache(CHAINS_KEPT)
        """By head."""
        self.scripts: LRUCache[str, list[Row]] = LRUCache(SCRIPTS_KEPT)
        """By first row."""
        self.goals: LRUCache[str, tuple[str, ...]] = LRUCache(64)
        """By call."""


class Transcripts:
    def __init__(self, database: Database) -> None:
        self._db = database
        self._erasures = Erasures(database)
        self._kept = _Kept(0)
        self._reading_script = asyncio.Lock()

    async def _still_kept(self) -> _Kept:
        """Another process may have erased something."""
        if (erasures := await self._erasures.count()) != self._kept.erasures:
            self._kept = _Kept(erasures)
        return self._kept

    async def append(self, owner: str, head: str | None, *contents: Content) -> list[Row]:
        """Add rows after `head`. Ids are random, so a repeat after a reset forks the chain."""
        rows = [Row(id=new_id(), content=content) for content in contents]
        values = [
            {
                "id": row.id,
                "parent": parent,
                "owner": owner,
                "kind": row.content.kind,
                "content": row.content.model_dump_json(),
            }
            for row, parent in zip(rows, [head, *(row.id for row in rows)], strict=False)
        ]
        if values:
            chains = self._kept.chains
            await self._db.write((_APPEND, values))
            if head and (chain := chains.pop(head, None)):
                chains[rows[-1].id] = _from_last("cut", chain + rows)
        return rows

    async def since_cut(self, head: str | None) -> list[Row]:
        """The chain that ends at `head`, from its last cut on."""
        if head is None:
            return []
        chains = (await self._still_kept()).chains
        if not (chain := chains.get(head)):
            chain = chains[head] = await self._load(_chain(head, stop_at=("cut",)))
        return list(chain)

    async def since_said(self, head: str | None) -> list[Row]:
        """The model's last turn and its results."""
        turn = _from_last("said", (await self._still_kept()).chains.get(head or "", []))
        if turn and isinstance(turn[0].content, Said):
            return turn
        return await self._load(_chain(head, stop_at=("said",)))

    async def of_script(self, head: str, since: str | None = None) -> list[Row]:
        """A script's rows up to `head`: from the row `since` if that is one of them, or all."""
        return await self._load(_chain(head, stop_at=("script",), first=since))

    async def up_to_turn(self, begun: str, turn: str) -> list[Row]:
        """As `of_script`, for the calls of one turn after another. Each row is read once."""
        async with self._reading_script:
            scripts = (await self._still_kept()).scripts
            known = scripts.get(begun, [])
            if not known or known[-1].id != turn:
                new = await self.of_script(turn, since=known[-1].id if known else None)
                known = scripts[begun] = new if new[0].id == begun else known + new[1:]
            return known

    async def whole(self, head: str | None) -> list[Row]:
        return await self._load(_chain(head, stop_at=()))

    async def links(self, owner: str) -> list[Link]:
        """Of every branch, oldest first, with no content but the openings of steps."""
        column = transcript.c
        opening = case((column.kind == "step", column.content)).label("opening")
        query = select(column.id, column.parent, column.created, opening)
        found = await self._db.rows(query.where(column.owner == owner).order_by(column.created))
        return [
            Link(
                row.id,
                row.parent,
                row.created,
                row.opening and StepOpened.model_validate_json(row.opening),
            )
            for row in found
        ]

    async def content(self, row: str) -> Content:
        (found,) = await self._db.few(_ROW, id=row)
        return _CONTENT.validate_json(found.content)

    async def call(self, call: str) -> tuple[ToolCall, Said]:
        row, position = call_place(call)
        said = await self.content(row)
        assert isinstance(said, Said)
        return said.calls[position], said

    async def goals(self, call: str) -> tuple[str, ...]:
        """Of a `delegate`. Kept, or each worker would cost the reading of all of them."""
        kept = (await self._still_kept()).goals
        if (goals := kept.get(call)) is None:
            made, _ = await self.call(call)
            goals = kept[call] = _GOALS.validate_python(made.arguments["goals"])
        return goals

    async def _load(self, chain: CTE) -> list[Row]:
        found = await self._db.rows(select(chain).order_by(chain.c.distance.desc()))
        return [Row(id=row.id, content=_CONTENT.validate_json(row.content)) for row in found]

    async def save_plan(
        self, task: str, steps: Sequence[Step], promise: Promise | None = None
    ) -> Plan:
        texts = [step_text(step) for step in steps]
        plan = Plan(id=new_id(), length=len(texts))
        stored = _STEPS.dump_json(tuple(steps)).decode()
        row = insert(plans).values(id=plan.id, task=task, steps=stored, texts=texts)
        await self._db.write(row.values(promise=promise.model_dump_json() if promise else None))
        return plan

    async def promise(self, plan: str) -> Promise | None:
        """None if its steps were given with the order."""
        row = await self._db.row(select(plans.c.promise).where(plans.c.id == plan))
        return Promise.model_validate_json(row.promise) if row and row.promise else None

    async def plan(self, plan: str) -> tuple[Step, ...]:
        return (await self._plan(plan))[0]

    async def step_texts(self, plan: str) -> tuple[str, ...]:
        return (await self._plan(plan))[1]

    async def _plan(self, plan: str) -> tuple[tuple[Step, ...], tuple[str, ...]]:
        kept = (await self._still_kept()).plans
        if (known := kept.get(plan)) is None:
            (found,) = await self._db.rows(select(plans).where(plans.c.id == plan))
            known = kept[plan] = (_STEPS.validate_json(found.steps), tuple(found.texts))
        return known


def _from_last(kind: str, rows: list[Row]) -> list[Row]:
    start = next((at for at in reversed(range(len(rows))) if rows[at].content.kind == kind), 0)
    return rows[start:]


def _chain(head: str | None, stop_at: tuple[str, ...], first: str | None = None) -> CTE:
    distance: Any = literal_column("0").label("distance")
    chain = select(transcript, distance).where(transcript.c.id == head).cte(recursive=True)
    earlier = select(transcript, chain.c.distance + 1).where(
        transcript.c.id == chain.c.parent, *(chain.c.kind != kind for kind in stop_at)
    )
    return chain.union_all(earlier.where(chain.c.id != first) if first else earlier)
