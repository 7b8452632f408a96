"""What a call returns: what happened, and the page as it then is."""

import asyncio
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from playwright.async_api import Error

from bodies.browser import paging
from bodies.browser.session import Session
from bodies.browser.sites import site_of
from bodies.browser.tab import DialogOpenedError, Tab
from vagus import Attachment, CallContext, VagusError
from vagus.sdk import one_line, plain_name, weight

DOWNLOAD_SECONDS = 30.0
# Every result stays in the transcript, so one that was not asked for is kept shorter.
READ_WEIGHT, ACTION_WEIGHT = 30_000, 10_000
SMALL_FILE_BYTES = 4 * 2**20
WHOLE = 2**31

Shown = str | Attachment
Select = Callable[[Sequence[str], int], str]


def from_the_top(lines: Sequence[str], room: int) -> str:
    return paging.part(lines, 1, room)


async def show(
    session: Session,
    call: CallContext,
    select: Select = from_the_top,
    most: int = READ_WEIGHT,
    details: bool = False,
) -> Shown:
    file = await _next_download(session)
    if file and not (session.tabs and site_of(session.tab.page.url)):
        return Attachment(*file, text="It is a file, and was downloaded.")
    text = await page_text(session, call, select, most, details)
    return Attachment(*file, text=f"That file was downloaded.\n{text}") if file else text


async def after_action(session: Session, call: CallContext, tab: Tab) -> Shown:
    before = tab.lines
    await tab.settle()
    if popup := session.popup:
        session.switch_to(popup)
        await popup.settle()
    if tab.page.is_closed():
        session.note(f"Tab {tab.number} has closed.")

    def news(lines: Sequence[str], room: int) -> str:
        if call.scripted or session.tab is not tab:
            return from_the_top(lines, room)
        return paging.changes(lines, before, room)

    try:
        return await show(session, call, news, ACTION_WEIGHT)
    except VagusError as error:
        # It must not look as if the action had failed.
        return f"It was done, but the page cannot be read now. {error}"


async def page_text(
    session: Session,
    call: CallContext,
    select: Select = from_the_top,
    most: int = READ_WEIGHT,
    details: bool = False,
) -> str:
    tab = session.tab
    lines = await _lines(session, tab, details)
    head = heading(session, tab)
    if lines is None:
        return head
    if call.scripted:
        # No model has read it, so the next result cannot build on it.
        tab.lines = []
    room = WHOLE if call.scripted else min(call.room or WHOLE, most)
    return f"{head}\n{select(lines, room - weight(head))}"


def heading(session: Session, tab: Tab) -> str:
    if site_of(tab.page.url):
        session.remember(url=tab.hide(tab.page.url))
    if (popup := session.popup) and popup in session.tabs:
        session.note(f"The page opened tab {popup.number}.")
    lines = [f"[{note}]" for note in session.notes]
    session.notes, session.popup = [], None
    lines.append(f"Page: {_name(tab, 300)}")
    if len(session.tabs) > 1:
        others = "; ".join(f"{each.number}: {_name(each, 60)}" for each in session.tabs[:-1])
        lines.append(f"This is tab {tab.number}. Others: {others}")
    return "\n".join(lines)


def _name(tab: Tab, length: int) -> str:
    title, url = one_line(tab.title, length // 2), one_line(tab.hide(tab.page.url), length)
    return f"{title} ({url})" if title else url


async def _lines(session: Session, tab: Tab, details: bool) -> list[str] | None:
    """None if something else has the tab, which a note then says."""
    if tab.is_broken:
        await session.close_tab(tab)
        raise VagusError("The page crashed, and its tab was closed. Use open.")
    if tab.page.url.startswith("chrome-error:") and not tab.loading:
        session.note(tab.problem or "The page did not load, or its address is private.")
        tab.title = ""
        return None
    if not (tab.loading or site_of(tab.page.url) or tab.page.url.startswith("about:blank")):
        await session.close_tab(tab)
        raise VagusError("The tab went to an address that is not http or https, and was closed.")
    if not (tab.dialog or tab.loading):
        try:
            await tab.unless_stuck(tab.attach())
            tab.lines = await session.read(tab, details)
        except DialogOpenedError:
            pass
        except VagusError:
            if tab.is_broken:
                return await _lines(session, tab, details)
            if not tab.loading:
                raise
        else:
            _note_state(session, tab)
            return tab.lines
    if tab.dialog:
        session.note(f"The page asks {tab.question}. It waits until you use answer.")
    else:
        session.note("The site has not answered yet. Use read to wait longer, or open.")
    return None


def _note_state(session: Session, tab: Tab) -> None:
    if tab.lacks_frame:
        session.note("A frame is left out, as it has not loaded. Scrolling may load it.")
    if tab.status >= 400:
        session.note(f"The site answered with the status {tab.status}.")
    if any(re.match(r" *- password .*\[empty]", line) for line in tab.lines):
        session.note("Only the owner types passwords. If a login is needed, use login.")


async def _next_download(session: Session) -> tuple[str, Path | bytes] | None:
    if not session.downloads:
        return None
    download = session.downloads[0]
    name = plain_name(download.suggested_filename)
    # One that never ends must not hold up every call.
    seconds = 1 if download is session.slow_download else DOWNLOAD_SECONDS
    try:
        file = name, _taken(await asyncio.wait_for(download.path(), seconds))
    except TimeoutError:
        session.note(f"{name} is still downloading. Wait for it with read(seconds=30).")
        session.slow_download = download
        session.downloads.append(session.downloads.pop(0))
        return None
    except Error:
        session.note(f"The download of {name} broke off, or was too large.")
        file = None
    session.downloads = [each for each in session.downloads if each is not download]
    if session.downloads:
        session.note(f"{len(session.downloads)} more downloads wait. Each read gives one.")
    return file


def _taken(path: Path) -> Path | bytes:
    """A large file is streamed after the call, and stays until the browser closes."""
    if path.stat().st_size > SMALL_FILE_BYTES:
        return path
    data = path.read_bytes()
    path.unlink()
    return data
