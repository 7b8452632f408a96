"""One page: what happens to it by itself, and waiting until it has come to rest."""

import asyncio
import contextlib
import functools
import math
import re
import time
from collections.abc import Awaitable, Callable
from typing import Literal, TypeVar
from urllib.parse import urlsplit

from playwright.async_api import CDPSession, Dialog, Error, Frame, Page, Request, Response

from bodies.browser import scripts
from bodies.browser.outline import quoted
from bodies.browser.proxy import Proxy
from bodies.browser.sites import site_of
from vagus import VagusError
from vagus.sdk import one_line, whole_characters

LOAD_SECONDS = 30.0
HANG_SECONDS = 20.0
SETTLE_SECONDS = 3.0
# How long to wait for what a page has announced, and for what it may have.
DUE_SECONDS, MAYBE_SECONDS = 10.0, 2.0
QUIET_SECONDS = 0.35
POLL_SECONDS = 0.05
HIDDEN = "[password]"

_IN_AN_ADDRESS = re.compile(r"([?&](?:[\w.-]*passw(?:or)?d|pwd|pass)=)[^&#\s]+", re.IGNORECASE)

T = TypeVar("T")
Arrival = Literal["request", "document", "popup or file"]


class DialogOpenedError(Exception):
    """The page's script stands still until the dialog is answered."""


class PageHangsError(VagusError):
    def __init__(self) -> None:
        super().__init__(
            "The page does not respond: its script hangs. Use read to wait for it, or open, "
            "which replaces it."
        )


class Tab:
    def __init__(
        self, page: Page, number: int, proxy: Proxy, note: Callable[[str], None], secrets: set[str]
    ) -> None:
        self.page, self.number, self._proxy, self._note = page, number, proxy, note
        self.title = ""
        self.lines: list[str] = []
        """As the model last read it."""
        self.secrets = secrets
        """The passwords that any tab of its session has held."""
        self.dialog: Dialog | None = None
        self.problem = ""
        """Why the last navigation failed."""
        self.status = 200
        self.is_broken = self.lacks_frame = False
        self._due: dict[Arrival, float] = {}
        self.loading: Request | None = None
        self._answered: Request | None = None
        self._requests: dict[Request, float] = {}
        self._sites: dict[Frame, str] = {}
        self._has_dialog = asyncio.Event()
        self._dialog_url = ""
        self._devtools: CDPSession | None = None
        page.on("request", self._on_request)
        page.on("response", self._on_response)
        page.on("requestfinished", self._on_request_end)
        page.on("requestfailed", self._on_request_failed)
        page.on("framenavigated", self._on_navigated)
        page.on("domcontentloaded", lambda _: self.arrived("document"))
        page.on("framedetached", self._on_detached)
        page.on("dialogclosed", self._on_dialog_closed)
        page.on("crash", self._on_crash)
        # With a listener, no native chooser opens.
        page.on("filechooser", lambda _: None)

    def hide(self, text: str) -> str:
        """All of a page's text passes here, and a script may have cut an emoji in half."""
        text = whole_characters(text)
        for secret in sorted(self.secrets, key=len, reverse=True):
            text = _spellings(secret).sub(HIDDEN, text)
        return _IN_AN_ADDRESS.sub(rf"\1{HIDDEN}", text)

    def site(self, frame: Frame) -> str:
        """A frame that goes on to a blank or `data:` document is still its last site's."""
        if site := site_of(frame.url) or self._sites.get(frame):
            return site
        if frame.parent_frame:
            return self.site(frame.parent_frame)
        return f"the window with no address in tab {self.number}"

    async def attach(self) -> None:
        if self._devtools is None:
            self._devtools = await self.page.context.new_cdp_session(self.page)
            self._devtools.on(
                "Page.windowOpen", lambda _: self.expect("popup or file", DUE_SECONDS)
            )
            self._devtools.on(
                "Page.frameRequestedNavigation", lambda _: self.expect("request", MAYBE_SECONDS)
            )
            self._devtools.on("Page.javascriptDialogOpening", self._on_dialog_opening)
            await self._devtools.send("Page.enable")

    async def has_history(self, step: int) -> bool:
        await self.attach()
        assert self._devtools
        history = await self._devtools.send("Page.getNavigationHistory")
        entries, place = history["entries"], history["currentIndex"] + step
        return 0 <= place < len(entries) and bool(site_of(entries[place]["url"]))

    async def stop_loading(self) -> None:
        self.loading = None
        if self._devtools:
            with contextlib.suppress(Error, TimeoutError):
                await asyncio.wait_for(self._devtools.send("Page.stopLoading"), SETTLE_SECONDS)

    async def unless_stuck(self, work: Awaitable[T], seconds: float | None = None) -> T:
        """Playwright waits for ever on a page that hangs or shows a dialog."""
        task, dialog = asyncio.ensure_future(work), asyncio.create_task(self._has_dialog.wait())
        try:
            await asyncio.wait(
                [task, dialog], timeout=seconds or HANG_SECONDS, return_when="FIRST_COMPLETED"
            )
            if task.done():
                return task.result()
            raise DialogOpenedError if self.dialog else PageHangsError
        finally:
            task.cancel()
            dialog.cancel()

    async def settle(self, seconds: float | None = None) -> None:
        """Until it has loaded and fallen quiet. A page that never does is read as it is."""
        start = calm_since = loaded_at = time.monotonic()
        while not (self.dialog or self.is_broken or self.page.is_closed()):
            await asyncio.sleep(POLL_SECONDS)
            now = time.monotonic()
            if self._is_arriving():
                calm_since = loaded_at = now
            elif self._is_fetching():
                calm_since = now
            if now - loaded_at > SETTLE_SECONDS or now - start > (seconds or LOAD_SECONDS):
                return
            is_quiet = now - calm_since > QUIET_SECONDS and await self._is_quiet()
            if is_quiet and not (self._is_arriving() or self._is_fetching()):
                return

    def expect(self, what: Arrival, seconds: float) -> None:
        self._due[what] = time.monotonic() + seconds

    def arrived(self, what: Arrival) -> None:
        self._due.pop(what, None)

    def _is_arriving(self) -> bool:
        return bool(self.loading) or time.monotonic() < max(self._due.values(), default=0)

    def _is_fetching(self) -> bool:
        """A request that lasts is taken for one that stays open."""
        return time.monotonic() - SETTLE_SECONDS < max(self._requests.values(), default=-math.inf)

    async def _is_quiet(self) -> bool:
        try:
            asking = self.page.evaluate(scripts.call("quietFor"))
            return bool(await self.unless_stuck(asking, SETTLE_SECONDS) > QUIET_SECONDS * 1_000)
        except (Error, PageHangsError, DialogOpenedError):
            return False

    async def on_dialog(self, dialog: Dialog) -> None:
        if dialog.type != "alert":
            self.dialog = dialog
            self._has_dialog.set()
            return
        self._note(f"The page showed an alert: {quoted(one_line(self.hide(dialog.message), 500))}")
        with contextlib.suppress(Error):
            await dialog.accept()

    async def answer(self, accept: bool, text: str | None = None) -> None:
        dialog, self.dialog = self.dialog, None
        self._has_dialog.clear()
        if dialog:
            with contextlib.suppress(Error):
                text = dialog.default_value if text is None else text
                await (dialog.accept(text) if accept else dialog.dismiss())

    @property
    def dialog_site(self) -> str:
        """That of the frame which opened the dialog."""
        return site_of(self._dialog_url) or self.site(self.page.main_frame)

    @property
    def question(self) -> str:
        if not (dialog := self.dialog):
            return ""
        if dialog.type == "beforeunload":
            return "whether to leave it, and lose what is not saved"
        return f"{quoted(one_line(self.hide(dialog.message), 500))} ({dialog.type})"

    def _is_main(self, request: Request) -> bool:
        return request.is_navigation_request() and request.frame.parent_frame is None

    def _on_request(self, request: Request) -> None:
        if request.is_navigation_request():
            self.arrived("request")
        if self._is_main(request):
            self.loading, self.problem = request, ""
        elif request.resource_type in ("document", "script", "stylesheet", "xhr", "fetch"):
            self._requests[request] = time.monotonic()

    def _on_response(self, response: Response) -> None:
        if self._is_main(response.request):
            self.status, self._answered = response.status, response.request

    def _on_request_end(self, request: Request) -> None:
        self._requests.pop(request, None)
        if request is self.loading:
            self.loading = None

    def _on_request_failed(self, request: Request) -> None:
        failure, host = request.failure or "", urlsplit(request.url).hostname or ""
        if request is self.loading and "ERR_ABORTED" in failure:
            # So ends a navigation that turns out to be a download.
            self.expect("popup or file", MAYBE_SECONDS)
        self._on_request_end(request)
        cause = self._proxy.problems.get(host, "") if "SOCKS" in failure else ""
        if self._is_main(request) and "ERR_ABORTED" not in failure:
            self.problem = cause or why_not_loaded(host, failure)
        elif "private address" in cause:
            self._note(f"A part of the page was not loaded: {cause}")

    def _on_navigated(self, frame: Frame) -> None:
        self.arrived("request")
        if site := site_of(frame.url):
            self._sites[frame] = site
        if frame.parent_frame is None and self.loading and self.loading is self._answered:
            self.loading, self.title = None, ""
            self.expect("document", DUE_SECONDS)
            self._requests.clear()

    def _on_detached(self, frame: Frame) -> None:
        self._sites.pop(frame, None)

    def _on_dialog_opening(self, event: dict[str, str]) -> None:
        self._dialog_url = event["url"]

    def _on_dialog_closed(self, dialog: Dialog) -> None:
        """The owner may answer it in the window, and a navigation ends it."""
        if dialog is self.dialog:
            self.dialog = None
            self._has_dialog.clear()

    def _on_crash(self, _: Page) -> None:
        self.is_broken = True


@functools.lru_cache(maxsize=1_000)
def _spellings(secret: str) -> re.Pattern[str]:
    """An address may encode any of its characters, and a snapshot folds its white space."""

    def letter(each: str) -> str:
        encoded = "".join(f"%(?:25)?{byte:02x}" for byte in each.encode(errors="replace"))
        return f"(?:(?i:{encoded})|{re.escape(each)})"

    words = ("".join(map(letter, word)) for word in secret.split())
    return re.compile(r"(?:\s|\+|%20)+".join(words) or re.escape(secret))


def why_not_loaded(host: str, failure: str) -> str:
    code = failure.removeprefix("net::")
    if "CERT" in code or "SSL" in code:
        return f"{host} has no valid certificate ({code}). If it has no HTTPS, try http://."
    if "AUTH_CREDENTIALS" in code:
        return f"{host} wants an HTTP login, which this browser cannot keep. Tell the owner."
    if "RESPONSE_CODE" in code:
        return f"{host} answered with an error, and no page. Check the address, or try later."
    if "CACHE_MISS" in code:
        return "That page was the answer to a form, which is not sent again. Use open."
    if "UNSAFE" in code:
        return f"{host} leads to an address or port that is not opened ({code})."
    return f"The page from {host} did not load ({code}). Check the address, or try later."
