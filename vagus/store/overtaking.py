"""Work that read something before it was erased must not write it back."""

from contextvars import ContextVar

from sqlalchemy import Connection, select

from vagus.store.tables import erasure_clock

ERASURES = select(erasure_clock.c.erasures)
_HELD = ERASURES.with_for_update(read=True)

begun_at: ContextVar[int | None] = ContextVar("begun_at", default=None)
"""The count of erasures when this work began, if it can be done again."""


class OvertakenError(Exception):
    """Something was erased while this work was under way."""


def require_not_overtaken(connection: Connection, erasures: int | None) -> None:
    """In a transaction that writes, no erasure can come between this and its commit."""
    if erasures is not None and connection.execute(_HELD).scalar_one() != erasures:
        raise OvertakenError
