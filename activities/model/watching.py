"""Tells whoever waits on a model call that it is slow: in the chat's draft, or the task's line."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from activities.model.small import progress_of
from vagus.chat.service import ChatService
from vagus.core.chat import Draft
from vagus.core.scope import Scope
from vagus.models.choice import ModelChoice
from vagus.store.store import Store

SILENCE_SECONDS = 30.0
LOOK_SECONDS = 2.0

log = logging.getLogger(__name__)
_current: ContextVar["_Watcher | None"] = ContextVar("watcher", default=None)


@asynccontextmanager
async def watched(
    store: Store, chats: ChatService, scope: Scope, choice: ModelChoice, remark: str | None = None
) -> AsyncIterator[None]:
    """`remark` is shown for as long as there is nothing else to say."""
    watcher = _Watcher(store, chats, scope, choice)
    await watcher.show(remark)
    token, watching = _current.set(watcher), asyncio.create_task(watcher.watch(remark))
    try:
        yield
    finally:
        _current.reset(token)
        # A write that is under way must end first, or its line would stay.
        async with watcher.writing:
            watching.cancel()
        await watcher.show(None)


async def heard() -> None:
    """The model that is being asked has sent something."""
    if watcher := _current.get():
        watcher.heard_at = time.monotonic()
        await watcher.show(None)


@dataclass(eq=False)
class _Watcher:
    store: Store
    chats: ChatService
    scope: Scope
    choice: ModelChoice

    def __post_init__(self) -> None:
        self.heard_at = self._began = time.monotonic()
        self.writing = asyncio.Lock()
        self._shown: str | None = None
        self._in_place_of = ""

    async def watch(self, remark: str | None) -> None:
        while True:
            await asyncio.sleep(LOOK_SECONDS)
            line = await progress_of(self.choice) or self._silence()
            await self.show(line or (remark if self.heard_at == self._began else None))

    def _silence(self) -> str | None:
        if time.monotonic() - self.heard_at < SILENCE_SECONDS:
            return None
        # Which model the owner uses is not a guest's to know.
        is_unnamed = self.scope.requester.kind == "guest" or self.choice.local
        model = "The model" if is_unnamed else f"The model {self.choice.name}"
        return (
            f"{model} has sent nothing for {SILENCE_SECONDS:g} s or more. Vagus is still listening"
        )

    async def show(self, line: str | None) -> None:
        async with self.writing:
            # A task's own progress is written a little late, and may have replaced the line.
            if line == self._shown and not (line and self.scope.kind == "task"):
                return
            try:
                if self.scope.kind == "task":
                    await self._in_task(line)
                elif self.scope.kind == "chat":
                    await self._in_chat(line)
            except Exception as error:  # noqa: BLE001 - no trouble here is worth a paid answer
                log.warning("%s: the wait for its model is not shown: %s", self.scope.id, error)
            self._shown = line

    async def _in_chat(self, line: str | None) -> None:
        scope = self.scope
        if not (scope.message and scope.conversation):
            return
        if chat := await self.store.conversations.get(scope.conversation):
            draft = Draft(answers=scope.message, doing=line or "")
            await self.chats.show_draft(chat.id, chat.place, draft)

    async def _in_task(self, line: str | None) -> None:
        stored = await self.store.tasks.get(self.scope.id)
        if stored is None or stored.view.doing == line:
            return
        view = stored.view
        if view.doing != self._shown:
            if line is None or view.needs_owner or view.status not in ("active", "waiting"):
                return
            self._in_place_of = view.doing
        # Under the stamp that was read, so whatever the workflow writes meanwhile wins.
        await self.store.tasks.rewrite(view.but(doing=line or self._in_place_of), stored.stamp)
