"""The browser's own profile: who has it, what a crash left in it, and the logins that it keeps."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

import psutil
from filelock import FileLock, Timeout

from vagus.sdk import Saved, Value, make_private_folder, remove, write_privately

POLL_SECONDS = 0.1

_PREFERENCES = {
    # Nothing that the owner types is kept, to be filled in while a model has the page.
    "credentials_enable_service": False,
    "autofill": {"credit_card_enabled": False, "profile_enabled": False},
    "plugins": {"always_open_pdf_externally": True},
    # UDP would go round the proxy.
    "webrtc": {"ip_handling_policy": "disable_non_proxied_udp"},
    "net": {"network_prediction_options": 2},
    "alternate_error_pages": {"enabled": False},
    "search": {"suggest_enabled": False},
    "signin": {"allowed": False, "allowed_on_next_startup": False},
    "translate": {"enabled": False},
}


class Kept(Value):
    program: str = ""
    no_sandbox: bool = False
    """How the body starts the browser, for `vagus browser login` to do likewise."""
    user_agent: str | None = None
    """That of the window in which the owner logged in. Some sites tie a login to it."""
    cookies: list[dict[str, Any]] = []
    """The browser drops session cookies as it closes, and loses the newest ones in a crash."""


class Profile:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.data = folder / "profile"
        self.transfers = folder / "transfers"
        """Files on their way to or from a page."""
        self.places = folder / "places"
        self._file = folder / "logins.json"
        self._kept = Saved(self._file, Kept)
        make_private_folder(folder)

    @property
    def kept(self) -> Kept:
        return self._kept.read()

    def keep(self, **changes: Any) -> None:
        if (changed := (kept := self.kept).but(**changes)) != kept:
            self._kept.write(changed)

    def erase(self) -> None:
        """With the logins and the history in it."""
        self._clear()
        for path in (self.data, self.places, self._file):
            remove(path)

    @contextlib.asynccontextmanager
    async def held(self) -> AsyncIterator[None]:
        """For as long as a browser has it open."""
        async with self._locked("profile"):
            await asyncio.to_thread(self._prepare)
            try:
                yield
            finally:
                await asyncio.to_thread(self._clear)

    def claimed_for_login(self) -> contextlib.AbstractAsyncContextManager[None]:
        """The body sees this from any process, and lets go of the profile meanwhile."""
        return self._locked("login")

    @property
    def is_claimed_for_login(self) -> bool:
        try:
            with FileLock(self.folder / "login.lock", blocking=False):
                return False
        except Timeout:
            return True

    @contextlib.asynccontextmanager
    async def _locked(self, name: str) -> AsyncIterator[None]:
        lock = FileLock(self.folder / f"{name}.lock", blocking=False)
        while not lock.is_locked:
            try:
                lock.acquire()
            except Timeout:
                await asyncio.sleep(POLL_SECONDS)
        try:
            yield
        finally:
            lock.release()

    def _prepare(self) -> None:
        self._clear()
        make_private_folder(self.transfers)
        write_privately(self.data / "Default" / "Preferences", json.dumps(_PREFERENCES))

    def _clear(self) -> None:
        """Whatever still runs on the profile has lost its master, since the lock is ours."""
        orphans = self.processes()
        for orphan in orphans:
            with contextlib.suppress(psutil.Error):
                orphan.kill()
        psutil.wait_procs(orphans, timeout=1)
        for lock in self.data.glob("Singleton*"):
            lock.unlink(missing_ok=True)
        remove(self.transfers)

    def processes(self) -> list[psutil.Process]:
        # Chromium's children rewrite their arguments as one string.
        mark = f" --user-data-dir={self.data} "
        found = psutil.process_iter(["cmdline"])
        return [each for each in found if mark in f"{' '.join(each.info['cmdline'] or ())} "]
