"""What can be done to a page. Each function only looks and refuses; the `Action` that it returns
is run once the owner's leave is there."""

import asyncio
import re
import shutil
import tempfile
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from playwright.async_api import Error

from bodies.browser import scripts, targets
from bodies.browser.outline import quoted
from bodies.browser.tab import DUE_SECONDS, Tab
from bodies.browser.targets import WAIT_MILLISECONDS, Target
from vagus import ArtifactFile, VagusError
from vagus.sdk import one_line, plain_name

How = Literal["click", "double", "right", "hover"]
VERBS = {"click": "click", "double": "double-click", "right": "right-click", "hover": "point at"}
MOST_KEYS = 200
DRAG_STEPS = 20
DROP_SECONDS = 0.1
PAST_PIXELS = 8

NO_PASSWORDS = "It is a password, which only the owner may touch. To have them log in, use login."
_OPENED_SCHEMES = ("", "http:", "https:", "blob:", "data:", "about:", "javascript:")
_SET_AT_ONCE = ("date", "time", "datetime-local", "month", "week", "color", "range")
_KEYS_IN_A_PASSWORD = ("Tab", "Shift+Tab", "Enter", "Escape")
_KEY_NAMES = {
    name.lower(): name
    for name in (
        *("Control", "Shift", "Alt", "Meta", "Enter", "Tab", "Escape", "Space", "Backspace"),
        *("Delete", "Home", "End", "PageUp", "PageDown"),
        *("ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"),
        *(f"F{number}" for number in range(1, 13)),
    )
} | {
    **{side.lower(): f"Arrow{side}" for side in ("Up", "Down", "Left", "Right")},
    **{"ctrl": "Control", "cmd": "Meta", "esc": "Escape", "return": "Enter", "del": "Delete"},
}


@dataclass(frozen=True)
class Action:
    tab: Tab
    deed: str
    """In words, to follow "to"."""
    sites: Sequence[str]
    run: Callable[[], Awaitable[object]]


def click(target: Target, how: How) -> Action:
    if how != "hover" and target.facts.link not in _OPENED_SCHEMES:
        raise VagusError(
            f"It is a {one_line(target.facts.link, 20)} link, and only web links are followed. "
            "read(details=true) shows its address."
        )
    if how == "click" and target.facts.type == "file":
        raise VagusError("It takes files. Use upload.")
    return Action(
        target.tab, f"{VERBS[how]} {target.words}", [target.site], lambda: _click(target, how)
    )


async def _click(target: Target, how: How) -> None:
    mouse, count = target.tab.page.mouse, 2 if how == "double" else 1
    button: Literal["left", "right"] = "right" if how == "right" else "left"
    if how == "click" and target.facts.is_download:
        target.tab.expect("popup or file", DUE_SECONDS)
    if target.point and how == "hover":
        await mouse.move(*target.point)
    elif target.point:
        await mouse.click(*target.point, button=button, click_count=count)
    elif how == "hover":
        await target.element.hover(timeout=WAIT_MILLISECONDS)
    else:
        element = target.element
        if target.facts.type in ("checkbox", "radio"):
            await targets.box_of(target)
            hit = await element.evaluate_handle(scripts.call("clickTarget"))
            element = hit.as_element() or element
        await element.click(
            button=button, click_count=count, no_wait_after=True, timeout=WAIT_MILLISECONDS
        )


def type_into(target: Target, text: str, replace: bool, enter: bool) -> Action:
    facts, element, keyboard = target.facts, target.element, target.tab.page.keyboard
    if facts.is_secret:
        raise VagusError(NO_PASSWORDS)
    if facts.tag == "select":
        raise VagusError("It is a list. Use choose.")
    if facts.is_locked:
        raise VagusError(f"{target.words} is read-only or disabled. A click may open a picker.")
    if replace and not facts.is_editable:
        raise VagusError(f"{target.words} is no field. Click it, and then type with no ref.")

    async def run() -> None:
        # Suggestions and masks listen for keys, but a line break must not send a message.
        is_keyed = len(text) <= MOST_KEYS and text.isprintable() and facts.type not in _SET_AT_ONCE
        if replace:
            await element.fill("" if is_keyed else text, timeout=WAIT_MILLISECONDS)
        if is_keyed:
            for letter in text:
                if not await targets.is_typing_in(target):
                    await _check_focus(target)
                await keyboard.type(letter)
        elif not replace:
            await keyboard.insert_text(text)
        if enter:
            await _check_focus(target, "Enter")
            await keyboard.press("Enter")

    return Action(target.tab, f"type in {target.words}", [target.site], run)


def press(target: Target, written: str, focus: bool) -> Action:
    keys = [_key(each) for each in written.split()]
    if not 0 < len(keys) <= MOST_KEYS:
        raise VagusError(f"Give 1 to {MOST_KEYS} keys, such as: ArrowDown Enter")
    if target.facts.is_secret and keys[0] not in _KEYS_IN_A_PASSWORD:
        raise VagusError(NO_PASSWORDS)

    async def run() -> None:
        if focus:
            await target.element.focus()
        for key in keys:
            await _check_focus(target, key)
            await target.tab.page.keyboard.press(key)

    return Action(target.tab, f"press keys in {target.words}", [target.site], run)


def _key(written: str) -> str:
    parts = re.split(r"\+(?=.)", written)
    for part in parts:
        if part.lower() not in _KEY_NAMES and not (len(part) == 1 and part.isascii()):
            raise VagusError(f"{quoted(part)} is no key. For text, use type.")
    *held, key = (_KEY_NAMES.get(part.lower(), part) for part in parts)
    if {"Control", "Meta"} & set(held) and {"v", "V"} & {*held, key}:
        raise VagusError("Nothing is pasted, as the clipboard may hold a password. Use type.")
    return "+".join([*held, key])


async def _check_focus(target: Target, key: str = "") -> None:
    """Keys go where the focus is, and a key or the page may have moved it."""
    now = await targets.with_focus(target.tab)
    if now.site != target.site:
        raise VagusError(f"The focus is in a frame of {now.site}, so no more keys were pressed.")
    if now.facts.is_secret and key not in _KEYS_IN_A_PASSWORD:
        raise VagusError(f"No more keys were pressed. {NO_PASSWORDS}")
    if key.endswith("Enter") and now.facts.link not in _OPENED_SCHEMES:
        raise VagusError("No more keys were pressed: only web links are followed.")


def choose(target: Target, options: Sequence[str]) -> Action:
    if target.facts.tag != "select":
        raise VagusError(f"{target.words} is no plain list. Click it, and then click the option.")
    if missing := [each for each in options if each not in target.facts.options]:
        offered = one_line(
            ", ".join(quoted(target.tab.hide(each)) for each in target.facts.options), 600
        )
        raise VagusError(f"It has no option {quoted(missing[0])}. It has: {offered}")
    places = [target.facts.options.index(each) for each in options]
    return Action(
        target.tab,
        f"choose in {target.words}",
        [target.site],
        lambda: target.element.select_option(index=places, timeout=WAIT_MILLISECONDS),
    )


async def drag(source: Target, goal: Target) -> Action:
    tab = source.tab
    if goal.tab is not tab:
        raise VagusError("Both ends of a drag must be in one tab.")
    _, _, width, height = (0, 0, 0, 0) if goal.point else await targets.box_of(goal)
    start, end = await targets.middle_of(source), await targets.middle_of(goal, scroll=False)
    end = _past(start[0], end[0], width), _past(start[1], end[1], height)
    ends = [await targets.at_point(tab, point) for point in (start, end)]
    if any(each.facts.is_secret for each in ends):
        raise VagusError(NO_PASSWORDS)

    async def run() -> None:
        mouse = tab.page.mouse
        await mouse.move(*start)
        await mouse.down()
        await mouse.move(*end, steps=DRAG_STEPS)
        # Some pages take note of a drop's place only at the next move.
        await asyncio.sleep(DROP_SECONDS)
        await mouse.move(*end)
        await mouse.up()

    return Action(tab, f"drag {source.words} to {goal.words}", [each.site for each in ends], run)


def _past(start: float, middle: float, size: float) -> float:
    """A sortable list makes room only once the pointer has passed an item's middle."""
    most = min(size / 4, PAST_PIXELS)
    return middle + max(-most, min(middle - start, most))


def upload(target: Target, files: Sequence[ArtifactFile], folder: Path) -> Action:
    page = target.tab.page

    async def run() -> None:
        # The browser reads a file only when the form is sent, long after this call's copy is gone.
        paths = [Path(tempfile.mkdtemp(dir=folder)) / plain_name(file.name) for file in files]
        for file, path in zip(files, paths, strict=True):
            await asyncio.to_thread(shutil.copyfile, file.path, path)
        if target.facts.type == "file":
            await target.element.set_input_files(paths)
            return
        choosing = asyncio.ensure_future(
            page.wait_for_event("filechooser", timeout=2 * WAIT_MILLISECONDS)
        )
        try:
            await _click(target, "click")
            try:
                chooser = await choosing
            except Error:
                raise VagusError(f"{target.words} was clicked, but asked for no file.") from None
        finally:
            choosing.cancel()
        if not (frame := await chooser.element.owner_frame()) or (
            target.tab.site(frame) != target.site
        ):
            raise VagusError("Another site's frame asked for the file, and was not given it.")
        await chooser.set_files(paths)

    names = one_line(", ".join(file.name for file in files), 200)
    return Action(target.tab, f"upload {names} with {target.words}", [target.site], run)
