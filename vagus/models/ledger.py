"""What models were asked, and what it cost. An erasure takes the words and leaves the cost."""

import json
import zlib
from collections.abc import Mapping
from datetime import datetime, tzinfo

from pydantic import JsonValue
from sqlalchemy import Column, bindparam, case, func, insert, select

from vagus.core.budget import Spent, accounts
from vagus.core.scope import Scope
from vagus.core.views import Exchange, Usage, UsageRow
from vagus.store.database import Database
from vagus.store.overtaking import OvertakenError, begun_at
from vagus.store.tables import exchanges, spending, totals

USAGE_ROWS = 200

_LOG, _SPEND = insert(exchanges), insert(spending)
_TOTALS = select(totals).where(totals.c.account.in_(bindparam("accounts", expanding=True)))


def pack(sent: JsonValue, answered: JsonValue) -> bytes:
    return zlib.compress(json.dumps([sent, answered]).encode(), 1)


def unpack(packed: bytes) -> list[JsonValue]:
    return list(json.loads(zlib.decompress(packed)))


class Ledger:
    def __init__(self, database: Database, zone: tzinfo) -> None:
        self._db, self._zone = database, zone
        entry = database.insert(totals)
        sums = {name: totals.c[name] + entry.excluded[name] for name in ("tokens", "cost")}
        self._charge = entry.on_conflict_do_update(index_elements=["account"], set_=sums)

    def _today(self) -> str:
        return datetime.now(self._zone).date().isoformat()

    async def record(self, scope: Scope, exchange: Exchange, estimated: bool) -> None:
        try:
            await self._record(scope, exchange, estimated)
        except OvertakenError:
            # It may hold what has just been erased, but it was paid for all the same.
            token = begun_at.set(None)
            await self._record(scope, exchange.but(sent=None, answered=None, summary=""), estimated)
            begun_at.reset(token)
            raise

    async def _record(self, scope: Scope, exchange: Exchange, estimated: bool) -> None:
        day, tokens = self._today(), exchange.input_tokens + exchange.output_tokens
        packed = pack(exchange.sent, exchange.answered)
        logged = exchange.model_dump(exclude={"id", "sent", "answered"})
        log = (_LOG, [logged | {"packed": packed}])
        if not tokens:
            await self._db.write(log)
            return
        spent = exchange.model_dump(include={"model", "input_tokens", "output_tokens", "cost"})
        spent |= {"day": day, "task": scope.family, "estimated": estimated}
        charges = [
            {"account": account, "tokens": tokens, "cost": exchange.cost}
            for account in accounts(scope, day).values()
        ]
        await self._db.write(log, (_SPEND, [spent]), (self._charge, charges))

    async def spent(self, scope: Scope) -> Mapping[str, Spent]:
        limits = {account: limit for limit, account in accounts(scope, self._today()).items()}
        found = await self._db.few(_TOTALS, accounts=list(limits))
        return {limits[row.account]: Spent(row.tokens, row.cost) for row in found}

    async def usage(self) -> Usage:
        return Usage(
            by_task=await self._sums(spending.c.task),
            by_model=await self._sums(spending.c.model),
            by_day=await self._sums(spending.c.day),
        )

    async def _sums(self, key: Column[str]) -> list[UsageRow]:
        query = select(
            key.label("key"),
            func.count().label("calls"),
            func.sum(spending.c.input_tokens).label("input_tokens"),
            func.sum(spending.c.output_tokens).label("output_tokens"),
            func.sum(spending.c.cost).label("cost"),
            func.max(case((spending.c.estimated, 1), else_=0)).label("estimated"),
        )
        latest_first = query.group_by(key).order_by(func.max(spending.c.id).desc())
        found = await self._db.rows(latest_first.limit(USAGE_ROWS))
        return [UsageRow.model_validate(row._asdict()) for row in found]

    async def log(self, task: str | None, limit: int) -> list[Exchange]:
        query = select(*(column for column in exchanges.c if column.name != "packed"))
        query = query.where(exchanges.c.task == task) if task else query
        found = await self._db.rows(query.order_by(exchanges.c.id.desc()).limit(limit))
        return [Exchange.model_validate(row._asdict()) for row in found]

    async def exchange(self, number: int) -> Exchange | None:
        row = await self._db.row(select(exchanges).where(exchanges.c.id == number))
        if row is None:
            return None
        sent, answered = unpack(row.packed)
        return Exchange.model_validate(row._asdict() | {"sent": sent, "answered": answered})
