"""Work that read something before it was erased must not write it back."""

from contextvars import ContextVar
from typing import Literal

from sqlalchemy import Connection, select

from vagus.store.tables import erasure_clock

CLOCK = select(erasure_clock)
_HELD = CLOCK.with_for_update(read=True)

Count = tuple[Literal["erasures", "by_owner"], int]

begun_at: ContextVar[Count | None] = ContextVar("begun_at", default=None)
"""The count of the erasures that concern this work, as it began. None if it is not watched."""


class OvertakenError(Exception):
    """Something was erased while this work was under way."""


def require_not_overtaken(connection: Connection, count: Count | None) -> None:
    """In a transaction that writes, no erasure can come between this and its commit."""
    if count and getattr(connection.execute(_HELD).one(), count[0]) != count[1]:
        raise OvertakenError
