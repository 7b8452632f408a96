"""What an action would really reach: an element by reference, by its text, at a point, or with the
focus; and the site of the frame that it is in."""

from dataclasses import dataclass, replace

from playwright.async_api import ElementHandle, Frame
from pydantic import BaseModel
from pydantic.alias_generators import to_camel

from bodies.browser import scripts
from bodies.browser.chromium import HEIGHT, WIDTH
from bodies.browser.outline import quoted
from bodies.browser.session import Session
from bodies.browser.tab import Tab
from vagus import VagusError
from vagus.sdk import one_line

Point = tuple[float, float]
WAIT_MILLISECONDS = 5_000


class Facts(BaseModel, alias_generator=to_camel):
    tag: str
    type: str
    words: str
    link: str
    """The scheme of the link that it is in, with its colon."""
    is_download: bool
    is_secret: bool
    is_editable: bool
    is_locked: bool
    has_frame: bool
    options: list[str]
    secrets: list[str]


@dataclass(frozen=True)
class Target:
    tab: Tab
    frame: Frame
    element: ElementHandle
    site: str
    words: str
    facts: Facts
    point: Point | None = None
    """If it is to be hit just there."""


class StaleError(VagusError):
    def __init__(self, ref: str) -> None:
        super().__init__(f"{one_line(ref, 40)} is not on the page any more, so nothing was done.")


def plain_ref(ref: str) -> str:
    return ref.strip("[] ").removeprefix("ref=")


async def by_reference(session: Session, ref: str) -> Target:
    """The page is read again first: the element may have become another since the model saw it."""
    tab = session.tab
    if known := session.references.get(plain_ref(ref)):
        session.switch_to(tab := known.tab)
        await session.read(tab)
    if not (known := session.references.get(plain_ref(ref))):
        raise StaleError(ref)
    if not (found := await tab.page.query_selector(known.selector)):
        raise StaleError(ref)
    return await _target(tab, found, known.words)


async def by_text(session: Session, text: str, within: Target | None) -> Target:
    tab = session.tab
    if within and (known := await within.element.query_selector_all(f"text={quoted(text)}")):
        found = known
    elif within:
        found = []
    else:
        frames = [frame for frame in tab.page.frames if frame.url]
        found = [e for f in frames for e in await f.get_by_text(text, exact=True).element_handles()]
    if len(found := [each for each in found if await each.is_visible()]) != 1:
        raise VagusError(
            f"{len(found)} elements have just the text {quoted(text)}, so nothing was done. "
            "Give the ref of what it is in, or x and y."
        )
    return await _target(tab, found[0])


async def at_point(tab: Tab, point: Point) -> Target:
    if not (0 <= point[0] < WIDTH and 0 <= point[1] < HEIGHT):
        raise VagusError(f"That point is outside the window, which is {WIDTH}x{HEIGHT}. Scroll.")
    target = await _target(tab, await _descend(tab.page.main_frame, point))
    words = f"{target.words} at {point[0]:.0f},{point[1]:.0f}"
    return replace(target, words=words, point=point)


async def with_focus(tab: Tab) -> Target:
    return await _target(tab, await _descend(tab.page.main_frame, None))


async def is_typing_in(target: Target) -> bool:
    """Whether keys still go to a field of its frame and site. Quicker than `with_focus`."""
    found = await target.frame.locator(f"{scripts.FINDER}=field").count()
    return bool(found) and target.tab.site(target.frame) == target.site


async def for_pointer(
    session: Session, ref: str, x: float | None, y: float | None, text: str = ""
) -> Target:
    """With both a reference and a point, the point counts from the element's corner."""
    if (x is None) != (y is None) or not (ref or text or x is not None):
        raise VagusError("Give a ref, or both x and y.")
    target = await by_reference(session, ref) if ref else None
    if text:
        target = await by_text(session, text, target)
    if x is not None and y is not None:
        left, top, _, _ = await box_of(target) if target else (0, 0, 0, 0)
        return await at_point(session.tab, (left + x, top + y))
    assert target
    # The middle of an element that holds a frame may belong to another site.
    return await at_point(target.tab, await middle_of(target)) if target.facts.has_frame else target


async def box_of(target: Target, scroll: bool = True) -> tuple[float, float, float, float]:
    if scroll:
        await target.element.scroll_into_view_if_needed(timeout=WAIT_MILLISECONDS)
    if not (box := await target.element.bounding_box()):
        raise VagusError(f"{target.words} is not visible, so nothing was done.")
    return box["x"], box["y"], box["width"], box["height"]


async def middle_of(target: Target, scroll: bool = True) -> Point:
    if target.point:
        return target.point
    x, y, width, height = await box_of(target, scroll)
    return x + width / 2, y + height / 2


async def _target(tab: Tab, element: ElementHandle, words: str = "") -> Target:
    facts = Facts.model_validate(await element.evaluate(scripts.call("facts")))
    tab.secrets.update(facts.secrets)
    if not (frame := await element.owner_frame()):
        raise VagusError("The element has left the page, so nothing was done. Use read.")
    if not words:
        said = one_line(tab.hide(facts.words), 80)
        words = quoted(said) if said else "the page"
    return Target(tab, frame, element, tab.site(frame), words, facts)


async def _descend(frame: Frame, point: Point | None, corner: Point = (0, 0)) -> ElementHandle:
    """To the element at a point of the window, or else to that with the focus."""
    where = f"{point[0] - corner[0]},{point[1] - corner[1]}" if point else "focus"
    found = await frame.query_selector(f"{scripts.FINDER}={where}")
    if not (element := found or await frame.query_selector(":root")):
        raise VagusError("The page is empty, so nothing was done.")
    inner = await element.content_frame() or await _closed_frame(frame, point)
    if not inner:
        return element
    box = await (await inner.frame_element()).bounding_box()
    return await _descend(inner, point, (box["x"], box["y"]) if box else corner)


async def _closed_frame(frame: Frame, point: Point | None) -> Frame | None:
    """A frame in a closed shadow root takes clicks and keys, though no selector finds it."""
    holders = await frame.query_selector_all("iframe, frame, object, embed")
    open_frames = [await holder.content_frame() for holder in holders]
    for child in frame.child_frames:
        if child in open_frames or not child.url or child.is_detached():
            continue
        if point is None:
            if await child.query_selector(":focus"):
                return child
        elif box := await (await child.frame_element()).bounding_box():
            x, y = point[0] - box["x"], point[1] - box["y"]
            if 0 <= x < box["width"] and 0 <= y < box["height"]:
                return child
    return None
