"""A few of one body's guests ask a model at a time."""

import asyncio
from contextlib import AbstractAsyncContextManager, nullcontext
from weakref import WeakValueDictionary

from vagus.core.scope import Scope

AT_ONCE = 8


class GuestTurns:
    """A call is charged when it ends, so a crowd that began together would all be within budget."""

    def __init__(self) -> None:
        self._doors: WeakValueDictionary[str | None, asyncio.Semaphore] = WeakValueDictionary()

    def turn(self, scope: Scope) -> AbstractAsyncContextManager[None]:
        if scope.requester.kind != "guest":
            return nullcontext()
        return self._doors.setdefault(scope.body, asyncio.Semaphore(AT_ONCE))
