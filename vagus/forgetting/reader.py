"""Reading the database from a thread, where a long search does not hold up the gateway."""

import asyncio
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Column, ColumnElement, Row, Select, Table, select

from vagus.store.database import Database

PAGE = 500


class Reader:
    """It is made on the event loop, and used off it."""

    def __init__(self, database: Database) -> None:
        self._database, self._loop = database, asyncio.get_running_loop()

    def rows(self, query: Select[Any]) -> Sequence[Row[Any]]:
        return asyncio.run_coroutine_threadsafe(self._database.rows(query), self._loop).result()

    def of(self, table: Table, *conditions: ColumnElement[bool]) -> Sequence[Row[Any]]:
        return self.rows(select(table).where(*conditions))

    def paged(self, query: Select[Any], key: Column[Any], size: int = PAGE) -> Iterator[Row[Any]]:
        page = self.rows(query.order_by(key).limit(size))
        while page:
            yield from page
            page = self.rows(
                query.where(key > getattr(page[-1], key.name)).order_by(key).limit(size)
            )
