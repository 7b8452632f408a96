"""The open windows, by the accessibility tree."""

import time
from contextlib import suppress

import xa11y

from bodies.desktop.screen.naming import numbered, one_window
from bodies.desktop.screen.wire import Window
from vagus import VagusError
from vagus.sdk import one_line

FOCUS_SECONDS = 3


def open_windows() -> dict[Window, xa11y.Element]:
    found = []
    for app in xa11y.App.list():
        # An app may close while it is being asked.
        with suppress(xa11y.PlatformError):
            # Qt calls a window a group unless it is a main window or a dialog.
            groups = [e for e in app.as_element().children() if e.role == "group" and e.name]
            windows: list[xa11y.Element] = app.windows()
            shown = (each for each in windows + groups if each.visible or each.minimized)
            found += [(one_line(app.name), element) for element in shown]
    titles = [one_line(element.name or app) for app, element in found]
    return {
        Window(title=title, app=app, label=label, in_front=element.active): element
        for (app, element), title, label in zip(found, titles, numbered(titles), strict=True)
    }


def find_window(name: str) -> tuple[Window, xa11y.Element]:
    """With no name, the one in front."""
    windows = open_windows()
    if name.strip():
        window = one_window(name, list(windows))
        return window, windows[window]
    for window, element in windows.items():
        if window.in_front:
            return window, element
    raise VagusError("Name the window. read_window lists them.")


def bring_to_front(name: str) -> Window:
    """It waits until that has happened, so that keys cannot go to another window."""
    window, element = find_window(name)
    if window.in_front:
        return window
    element.activate()
    deadline = time.monotonic() + FOCUS_SECONDS
    while time.monotonic() < deadline:
        if any(each.in_front and _is_same(each, window) for each in open_windows()):
            return window
        time.sleep(0.05)
    raise VagusError(f"{window.label} did not come to the front. A dialog of its own may be open.")


def _is_same(one: Window, other: Window) -> bool:
    return (one.app, one.label) == (other.app, other.label)
