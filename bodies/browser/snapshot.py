"""Reading a tab, as a tree or as a picture, with its passwords left out."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from playwright.async_api import ElementHandle, Error, Frame

from bodies.browser import outline, scripts
from bodies.browser.outline import Node
from bodies.browser.tab import POLL_SECONDS, Tab
from vagus import VagusError

FRAME_SECONDS = 3.0
# For each try. A frame that appears in mid-snapshot may never load; the next try leaves it out.
PATIENCE = (8, 0, 0)
UNREAD = "[This frame is loading, or does not respond.]"


@dataclass(frozen=True)
class Document:
    id: str
    frame: Frame


@dataclass(frozen=True)
class Snapshot:
    nodes: Sequence[Node | str]
    documents: dict[str, Document]
    """By the prefix of Playwright's references, which a frame's next document uses again."""

    def document_of(self, node: Node) -> Document | None:
        return self.documents.get(_prefix(node.ref)) if node.ref else None


async def take(tab: Tab, boxes: bool = False) -> Snapshot:
    for seconds in PATIENCE:
        # It fails if the page goes on to another meanwhile.
        with contextlib.suppress(Error):
            if snapshot := await tab.unless_stuck(_take(tab, boxes, seconds)):
                return snapshot
        await asyncio.sleep(POLL_SECONDS)
        await tab.settle(FRAME_SECONDS)
    raise VagusError("The page changed or closed while it was being read. Use read again.")


async def _take(tab: Tab, boxes: bool, seconds: float) -> Snapshot | None:
    async with _prepared(tab, lambda frame: _run(frame, "mark")) as marked:
        raw = await tab.page.aria_snapshot_json(mode="ai", boxes=boxes, timeout=seconds * 1_000)
        samples = {_prefix(ref): ref for ref in _refs(raw)}
        ids = await asyncio.gather(*(_document_id(tab, ref) for ref in samples.values()))
    found = zip(samples, ids, strict=True)
    documents = {prefix: Document(id, marked[id]) for prefix, id in found if id in marked}
    if not _is_known(raw, documents):
        return None
    tab.title = tab.hide(await tab.page.title())
    _drop_unknown_frames(raw, documents)
    return Snapshot(outline.parse(raw, tab.hide, tab.page.url), documents)


async def picture(tab: Tab, element: ElementHandle | None) -> bytes:
    if element:
        await element.scroll_into_view_if_needed(timeout=FRAME_SECONDS * 1_000)

    async def hide_secrets(frame: Frame) -> Any:
        # A page can read what it is given, so it is told only of passwords that it already shows.
        texts = str(await _run(frame, "texts")) if tab.secrets else ""
        return await _run(frame, "hideSecrets", [each for each in tab.secrets if each in texts])

    async with _prepared(tab, hide_secrets):
        return await tab.page.screenshot(type="jpeg", quality=85, scale="css", caret="initial")


@contextlib.asynccontextmanager
async def _prepared(
    tab: Tab, prepare: Callable[[Frame], Awaitable[Any]]
) -> AsyncIterator[dict[str, Frame]]:
    """Gives the frames that were prepared, by their documents' ids."""
    # One with no address has not begun to load, and would not answer.
    frames = [frame for frame in tab.page.frames if frame.url]
    ids = await asyncio.gather(*map(prepare, frames))
    ready = {str(id): frame for id, frame in zip(ids, frames, strict=True) if id}
    tab.lacks_frame = False
    try:
        # A frame that is not ready would hold up the snapshot, or might show a password.
        for frame in tab.page.frames:
            if frame not in ready.values() and frame.parent_frame in ready.values():
                with contextlib.suppress(Error):
                    holder = await frame.frame_element()
                    tab.lacks_frame |= bool(await holder.evaluate(scripts.call("conceal")))
        yield ready
    finally:
        if not tab.dialog:
            for secrets in await asyncio.gather(*(_run(f, "restore") for f in ready.values())):
                tab.secrets.update(map(str, secrets or ()))


async def _run(frame: Frame, name: str, argument: object = None) -> Any:
    running = frame.evaluate(scripts.call(name), argument)
    if frame.parent_frame is None:
        return await running
    with contextlib.suppress(Error, TimeoutError):
        return await asyncio.wait_for(running, FRAME_SECONDS)
    return None


async def _document_id(tab: Tab, ref: str) -> str:
    with contextlib.suppress(Error):
        if element := await tab.page.query_selector(f"aria-ref={ref}"):
            id = await element.evaluate(scripts.call("id"))
            await element.dispose()
            return str(id)
    return ""


def _prefix(ref: str) -> str:
    return ref.rpartition("e")[0]


def _refs(raw: Sequence[Any]) -> Iterator[str]:
    """Outermost last, as that element is the least likely to go."""
    for node in raw:
        if isinstance(node, dict):
            yield from _refs(node.get("children", ()))
            if "ref" in node:
                yield node["ref"]


def _is_known(raw: Sequence[Any], documents: dict[str, Document]) -> bool:
    """Whether the passwords of this tree's own document were marked."""
    return all(_prefix(ref) in documents for ref in list(_refs(raw))[-1:])


def _drop_unknown_frames(raw: Sequence[Any], documents: dict[str, Document]) -> None:
    for node in raw:
        if isinstance(node, dict):
            if node["role"] == "iframe" and not _is_known(node.get("children", ()), documents):
                node["children"] = [UNREAD]
            _drop_unknown_frames(node.get("children", ()), documents)
