"""The tabs of one task, worker or conversation, and the references that its model was given."""

import asyncio
import contextlib
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playwright.async_api import Download, Error, Frame, Page

from bodies.browser import outline, snapshot
from bodies.browser.chromium import Chromium
from bodies.browser.outline import Node
from bodies.browser.tab import Tab
from vagus import VagusError
from vagus.sdk import Saved, Value

MOST_TABS = 10
MOST_NOTES = 8
MOST_DOWNLOADS = 20


class Place(Value):
    """What outlasts the browser and the body."""

    url: str = ""
    references: int = 0
    """How many were given out. None is given twice, so an old one can hit nothing new."""


@dataclass(frozen=True)
class Reference:
    tab: Tab
    frame: Frame
    selector: str
    words: str
    identity: tuple[str, ...]


class Session:
    def __init__(self, file: Path) -> None:
        self._saved = Saved(file, Place)
        self.place = self._saved.read()
        self.lock = asyncio.Lock()
        self.used_at = time.monotonic()
        self.tabs: list[Tab] = []
        """The current one is last."""
        self.references: dict[str, Reference] = {}
        self.downloads: list[Download] = []
        self.slow_download: Download | None = None
        self.notes: list[str] = []
        self.popup: Tab | None = None
        self._tabs_made = 0
        self._secrets: set[str] = set()

    @property
    def tab(self) -> Tab:
        if self.tabs:
            return self.tabs[-1]
        if self.place.url:
            # Not loaded again unasked: a link may have acted, as one that confirms an order does.
            raise VagusError(
                "The page is closed, as happens when the browser is idle, restarts or is used "
                f"for a login. It was {self.place.url[:500]}. Open that again, unless loading it "
                "would repeat an action."
            )
        raise VagusError("No page is open. Use open.")

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes = [*self.notes, text][-MOST_NOTES:]

    def switch_to(self, tab: Tab) -> None:
        if tab in self.tabs:
            self.tabs.remove(tab)
            self.tabs.append(tab)

    def numbered(self, number: int) -> Tab:
        if tab := next((tab for tab in self.tabs if tab.number == number), None):
            return tab
        raise VagusError(f"There is no tab {number}. Use read to see the tabs.")

    async def new_tab(self, chromium: Chromium) -> Tab:
        if len(self.tabs) >= MOST_TABS:
            self.note(f"Tab {self.tabs[0].number} was closed, to keep to {MOST_TABS} tabs.")
            await self.close_tab(self.tabs[0])
        tab = self._adopt(await chromium.context.new_page(), chromium)
        self.switch_to(tab)
        await tab.attach()
        return tab

    async def close_tab(self, tab: Tab) -> None:
        self._forget(tab)
        with contextlib.suppress(Error, TimeoutError):
            await asyncio.wait_for(tab.page.close(), 5)

    async def close(self) -> None:
        await asyncio.gather(*map(self.close_tab, list(self.tabs)))

    def forget_browser(self) -> None:
        self.tabs, self.references, self.downloads, self.popup = [], {}, [], None

    async def read(self, tab: Tab, details: bool = False) -> list[str]:
        """An element keeps its reference for as long as it stays what it was."""
        taken = await snapshot.take(tab, boxes=details)
        known = {r.identity: name for name, r in self.references.items() if r.tab is tab}
        references = {name: r for name, r in self.references.items() if r.tab is not tab}
        count = self.place.references

        def refer(node: Node) -> str:
            nonlocal count
            if not (document := taken.document_of(node)):
                return ""
            # Playwright renews a reference when the name changes, but these have only a text.
            identity = (document.id, node.ref, node.words if node.role == "clickable" else "")
            if not (name := known.get(identity)):
                name = f"e{(count := count + 1)}"
            selector = f"aria-ref={node.ref}"
            references[name] = Reference(tab, document.frame, selector, str(node), identity)
            return name

        lines = list(outline.lines(taken.nodes, refer, details))
        self.references = references
        self.remember(references=count)
        return lines

    def remember(self, **changes: Any) -> None:
        if (place := self.place.but(**changes)) != self.place:
            self.place = place
            self._saved.write(place)

    def _adopt(self, page: Page, chromium: Chromium) -> Tab:
        self._tabs_made += 1
        tab = Tab(page, self._tabs_made, chromium.proxy, self.note, self._secrets)
        self.tabs.insert(max(len(self.tabs) - 1, 0), tab)

        def on_popup(popup: Page) -> asyncio.Task[None] | None:
            tab.arrived("popup or file")
            if len(self.tabs) >= MOST_TABS:
                self.note(f"A popup was closed, since {MOST_TABS} tabs are open. Close some.")
                return asyncio.ensure_future(_quietly_close(popup))
            self.popup = self._adopt(popup, chromium)
            return None

        async def on_download(download: Download) -> None:
            tab.loading = None
            tab.arrived("popup or file")
            if len(self.downloads) < MOST_DOWNLOADS:
                self.downloads.append(download)
            else:
                self.note(f"A download was refused, since {MOST_DOWNLOADS} are waiting.")
                await download.cancel()

        page.on("popup", on_popup)
        page.on("download", on_download)
        page.on("close", lambda _: self._forget(tab))
        return tab

    def _forget(self, tab: Tab) -> None:
        if tab in self.tabs:
            self.tabs.remove(tab)
        self.references = {name: r for name, r in self.references.items() if r.tab is not tab}


async def _quietly_close(page: Page) -> None:
    with contextlib.suppress(Error):
        await page.close()
