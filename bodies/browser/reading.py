"""The tools that go to a page and read it."""

import asyncio
import contextlib
import re
import time
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from playwright.async_api import Error
from playwright.async_api import TimeoutError as PlaywrightTimeoutError
from pydantic import Field

from bodies.browser import paging, scripts, snapshot, targets, view
from bodies.browser import tab as tabs
from bodies.browser.browser import Browser
from bodies.browser.chromium import HEIGHT, WIDTH
from bodies.browser.failures import explained
from bodies.browser.login import log_in, to_open_a_window
from bodies.browser.session import Session
from bodies.browser.sites import site_of, web_address
from bodies.browser.tab import DialogOpenedError, PageHangsError, Tab
from vagus import Attachment, Body, CallContext, Illustrated, VagusError

WAIT_SECONDS = 15
APP_SECONDS = REPLY_SECONDS = 5.0
LOGIN_SECONDS = 15 * 60

_PLACEHOLDER = re.compile(r"\b(loading|please wait)\b|加载中|progressbar", re.IGNORECASE)


def add_tools(body: Body, browser: Browser) -> None:
    # A script nearly always gets text, and should not have to rule out a file first.
    traits: dict[str, Any] = {"effect": "read", "outside": True, "group": "browser", "returns": Any}
    tool = body.tool(**traits)

    @body.tool(**traits, sends=True, link="url", private=True)
    async def open(call: CallContext, url: str, new_tab: bool = False) -> view.Shown:
        """Open a page in a browser that runs JavaScript and has the owner's logins. Returns its
        elements, with refs to act on. Follow its links with click."""
        url = web_address(url)
        async with browser.session(call) as session, explained(session):
            await _load(browser, session, url, new_tab)
            return await view.show(session, call)

    @tool
    async def read(
        call: CallContext,
        start: Annotated[int, Field(ge=1)] = 1,
        find: str = "",
        wait_for: str = "",
        seconds: Annotated[float, Field(ge=0, le=60)] = 0,
        details: bool = False,
    ) -> view.Shown:
        """Read the page again, from line `start`, or the lines that have `find`. It can first wait
        for a text, or `seconds`. `details` adds links' addresses and boxes (x,y,width,height)."""

        def select(lines: Sequence[str], room: int) -> str:
            if find:
                return paging.matches(lines, find, start, room)
            return paging.part(lines, start, room)

        async with browser.session(call) as session, explained(session):
            if session.tab.loading:
                await session.tab.settle()
            if wait_for:
                await _wait_for(session, wait_for, seconds or WAIT_SECONDS)
            else:
                await asyncio.sleep(seconds)
            return await view.show(session, call, select, details=details)

    @tool
    async def look(call: CallContext, ref: str = "") -> Illustrated:
        """See the window as a picture, scrolled to `ref` if given."""
        async with browser.session(call) as session, explained(session):
            element = (await targets.by_reference(session, ref)).element if ref else None
            tab = session.tab
            # Reading it finds its passwords, and whatever else stands in the way.
            read = tab.lines
            head = await view.page_text(session, call, lambda *_: f"It is {WIDTH}x{HEIGHT}.")
            tab.lines = read
            if tab.dialog or tab.loading:
                return Illustrated(head)
            data = await tab.unless_stuck(snapshot.picture(tab, element))
            return Illustrated(head, [Attachment("page.jpg", data)])

    @tool
    async def scroll(
        call: CallContext,
        to: Literal["down", "up", "left", "right", "top", "bottom"] = "down",
        ref: str = "",
    ) -> view.Shown:
        """Scroll the page, or the box that `ref` is in, to load more or to look further."""
        async with browser.session(call) as session, explained(session):
            target = await targets.by_reference(session, ref) if ref else None
            tab, script = session.tab, scripts.call("scroll")
            if target:
                percent = await tab.unless_stuck(target.element.evaluate(script, to))
            else:
                percent = await tab.unless_stuck(tab.page.locator(":root").evaluate(script, to))
            session.note(f"It is scrolled to {percent}%.")
            return await view.after_action(session, call, tab)

    @tool
    async def go(
        call: CallContext, to: Literal["back", "forward", "tab", "close"], tab: int | None = None
    ) -> view.Shown:
        """Go back or forward, switch to a tab, or close one."""
        async with browser.session(call) as session, explained(session):
            chosen = session.tab if tab is None else session.numbered(tab)
            if to == "close":
                await session.close_tab(chosen)
                if not session.tabs:
                    session.remember(url="")
                    return "No tab is open now."
            else:
                session.switch_to(chosen)
            if to in ("back", "forward"):
                await _step(session, chosen, to)
            return await view.show(session, call)

    @body.tool(effect="write", group="browser", check=to_open_a_window, timeout=LOGIN_SECONDS + 120)
    async def login(call: CallContext, url: str) -> str:
        """Have the owner log in to a site, or pass its CAPTCHA, in a window. Never ask for a
        password."""
        call.summary = f"open a window to log in to {site_of(url := web_address(url))}"
        try:
            async with asyncio.timeout(LOGIN_SECONDS):
                await log_in(browser.profile, browser.options, url)
        except TimeoutError:
            return "The window was left open, and has been closed. Use open to see if they did."
        return "The owner has closed the window. Use open to load your page again."


async def _load(browser: Browser, session: Session, url: str, new_tab: bool) -> None:
    if session.tabs and not new_tab and not await _responds(session.tab):
        await session.close_tab(session.tab)
        new_tab = True
    if new_tab or not session.tabs:
        await session.new_tab(await browser.started())
    tab, seconds = session.tab, tabs.LOAD_SECONDS
    try:
        going = tab.page.goto(url, wait_until="commit", timeout=seconds * 1_000)
        await tab.unless_stuck(going, seconds + 5)
    except DialogOpenedError:
        return
    except (PlaywrightTimeoutError, PageHangsError):
        await tab.stop_loading()
        raise VagusError(
            f"{url} did not answer within {seconds:g} seconds. Check the address, or try later."
        ) from None
    except Error as error:
        if "Download is starting" in error.message and not session.downloads:
            tab.expect("popup or file", tabs.DUE_SECONDS)
        await tab.settle()
        if "Download is starting" in error.message:
            return
        if tab.problem:
            raise VagusError(tab.problem) from None
        if "ERR_ABORTED" in error.message:
            session.note("That address gave no page to show.")
        elif "interrupted by another navigation" not in error.message:
            raise
    await tab.settle()
    await _wait_for_app(tab)


async def _responds(tab: Tab) -> bool:
    if tab.loading:
        await tab.stop_loading()
    try:
        return not tab.dialog and bool(
            await tab.unless_stuck(tab.page.evaluate("1"), REPLY_SECONDS)
        )
    except (Error, DialogOpenedError, PageHangsError):
        return False


async def _wait_for_app(tab: Tab) -> None:
    """A page with next to no words, or that says it is loading, is given a little longer."""
    deadline = time.monotonic() + APP_SECONDS
    with contextlib.suppress(Error, DialogOpenedError, PageHangsError):
        while time.monotonic() < deadline and not tab.dialog:
            asking = tab.page.evaluate(scripts.call("fewWords"))
            words = await tab.unless_stuck(asking, APP_SECONDS)
            if words is None or (words and not _PLACEHOLDER.search(str(words))):
                return
            await tab.settle(APP_SECONDS)


async def _wait_for(session: Session, text: str, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    with contextlib.suppress(DialogOpenedError):
        while text.casefold() not in "\n".join(await session.read(session.tab)).casefold():
            if time.monotonic() > deadline:
                return session.note(f"That text did not appear within {seconds:g} seconds.")
            await asyncio.sleep(0.25)
    return None


async def _step(session: Session, tab: Tab, to: str) -> None:
    if not await tab.unless_stuck(tab.has_history(-1 if to == "back" else 1)):
        return session.note(f"There is no page to go {to} to.")
    step = tab.page.go_back if to == "back" else tab.page.go_forward
    # What went wrong shows in the tab's own state.
    with contextlib.suppress(Error, DialogOpenedError, PageHangsError):
        await tab.unless_stuck(step(wait_until="commit"))
    return await tab.settle()
