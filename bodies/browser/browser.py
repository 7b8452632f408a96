"""The one browser that all work shares: started when needed, and closed when idle, dead, or
wanted for a login."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator

from playwright.async_api import Dialog, Error

from bodies.browser.chromium import Chromium, Options, running
from bodies.browser.profile import Profile
from bodies.browser.session import Session
from vagus import CallContext, VagusError
from vagus.sdk import StatusFile, digest, size_of

IDLE_SECONDS = 30 * 60.0
LOGIN_WAIT_SECONDS = 45.0
WATCH_SECONDS = 1.0
PLACE_SECONDS = 7 * 86_400
MOST_SESSIONS = 20
MOST_TRANSFER_BYTES = 4 * 2**30


class Browser:
    def __init__(self, profile: Profile, options: Options) -> None:
        self.profile, self.options = profile, options
        self._status = StatusFile(profile.folder)
        self._sessions: dict[str, Session] = {}
        self._chromium: Chromium | None = None
        self._running = contextlib.AsyncExitStack()
        self._changing = asyncio.Lock()
        self._users = 0
        self._used_at = time.monotonic()

    def peek(self, call: CallContext) -> Session | None:
        return self._sessions.get(call.strand)

    @contextlib.asynccontextmanager
    async def session(self, call: CallContext) -> AsyncIterator[Session]:
        """The calls of one strand take turns, and those of others go on beside them."""
        if not (session := self.peek(call)):
            file = self.profile.places / f"{digest(call.strand)}.json"
            session = self._sessions[call.strand] = Session(file)
        async with session.lock:
            await self._wait_for_login()
            self._users += 1
            try:
                async with self._changing:
                    await self._close_if_dead()
                yield session
            finally:
                self._users -= 1
                self._used_at = session.used_at = time.monotonic()

    async def started(self) -> Chromium:
        async with self._changing:
            if not self._chromium:
                try:
                    starting = running(self.profile, self.options)
                    self._chromium = await self._running.enter_async_context(starting)
                except VagusError as error:
                    self._status.failing(str(error))
                    raise
                self._status.working()
                self._chromium.context.on("dialog", self._on_dialog)
                self._prune_places()
            return self._chromium

    async def watch(self) -> None:
        """For as long as the body runs."""
        try:
            while True:
                await asyncio.sleep(WATCH_SECONDS)
                await self._close_idle_sessions()
                await self._limit_downloads()
                async with self._changing:
                    await self._close_if_dead()
                    if self._chromium and not self._users and self._is_unwanted():
                        await self._close()
        finally:
            await self._close()

    def _is_unwanted(self) -> bool:
        return time.monotonic() - self._used_at > IDLE_SECONDS or self.profile.is_claimed_for_login

    async def _wait_for_login(self) -> None:
        deadline = time.monotonic() + LOGIN_WAIT_SECONDS
        while self.profile.is_claimed_for_login:
            if time.monotonic() > deadline:
                raise VagusError(
                    "The owner is logging in to a site, and has the browser until that window is "
                    "closed. Nothing was done. Wait, and try again."
                )
            await asyncio.sleep(WATCH_SECONDS / 4)

    async def _close_if_dead(self) -> None:
        if chromium := self._chromium:
            await chromium.save_cookies()
            if not chromium.is_alive:
                await self._close()

    async def _close(self) -> None:
        self._chromium = None
        for session in self._sessions.values():
            session.forget_browser()
        await self._running.aclose()

    async def _close_idle_sessions(self) -> None:
        """A body is not told when a task ends."""
        newest_first = sorted(self._sessions.items(), key=lambda each: -each[1].used_at)
        for rank, (strand, session) in enumerate(newest_first):
            is_idle = time.monotonic() - session.used_at > IDLE_SECONDS
            if (is_idle or rank >= MOST_SESSIONS) and not session.lock.locked():
                del self._sessions[strand]
                await session.close()

    async def _limit_downloads(self) -> None:
        """A page can start one that never ends."""
        waiting = [each for session in self._sessions.values() for each in session.downloads]
        if waiting and size_of(self.profile.transfers) > MOST_TRANSFER_BYTES:
            await asyncio.gather(*(each.cancel() for each in waiting), return_exceptions=True)

    def _prune_places(self) -> None:
        for file in self.profile.places.glob("*.json"):
            if time.time() - file.stat().st_mtime > PLACE_SECONDS:
                file.unlink()

    async def _on_dialog(self, dialog: Dialog) -> None:
        tabs = (tab for session in self._sessions.values() for tab in session.tabs)
        if tab := next((tab for tab in tabs if tab.page is dialog.page), None):
            await tab.on_dialog(dialog)
        else:
            with contextlib.suppress(Error):
                await dialog.dismiss()
