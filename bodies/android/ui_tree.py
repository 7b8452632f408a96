"""uiautomator's XML, as controls for a script, or a few lines that a model can read and tap by."""

import json
import re
import sys
from collections.abc import Iterator
from typing import TypedDict
from xml.etree import ElementTree

from vagus import VagusError
from vagus.sdk import one_line

MAX_LINES = 200
MAX_LABEL = 300
ACTIONS = ("clickable", "long-clickable", "checkable", "scrollable")


class Control(TypedDict):
    kind: str
    label: str
    id: str
    states: list[str]
    x: int
    y: int
    depth: int


class Screen(TypedDict):
    app: str
    controls: list[Control]


def screen_of(dump: bytes, longest: int = sys.maxsize) -> Screen:
    """Layouts are dropped, and a control takes the words inside it."""
    # Some versions write control characters, which XML forbids even as references.
    dump = re.sub(rb"&#(?:[12]?\d|3[01]);|[\x00-\x1f]", b" ", dump)
    try:
        top = ElementTree.fromstring(dump.decode(errors="replace"))
        controls = [each for node in top for each in _controls(node, 0, longest)]
    except (ElementTree.ParseError, RecursionError):
        raise VagusError("The phone's list of controls is broken. Take a screenshot.") from None
    return Screen(app=one_line(top[0].get("package", "")) if len(top) else "", controls=controls)


def compact(dump: bytes) -> str:
    screen = screen_of(dump, MAX_LABEL)
    if not (lines := list(map(_line, screen["controls"]))):
        return "The screen shows no control or text that Android can name. Take a screenshot."
    if len(lines) > MAX_LINES:
        lines[MAX_LINES:] = [f"And {len(lines) - MAX_LINES:,} more, further down."]
    return "\n".join([f"App: {screen['app']}", *lines])


def _line(control: Control) -> str:
    label, id = control["label"], control["id"]
    name = json.dumps(label, ensure_ascii=False) if label else id and f"#{id}"
    words = [control["kind"], name, *control["states"], f"@{control['x']},{control['y']}"]
    return " " * control["depth"] + " ".join(filter(None, words))


def _controls(node: ElementTree.Element, depth: int, longest: int) -> Iterator[Control]:
    middle, acts = _middle(node), _acts(node)
    is_whole = acts and not _is(node, "scrollable") and not any(map(_acts, list(node.iter())[1:]))
    label = _label(list(node.iter()) if is_whole else [node], longest)
    if middle and (acts or label):
        yield Control(
            kind=_kind(node),
            label=label,
            id=one_line(node.get("resource-id", "").rpartition("/")[2], 40),
            states=list(_states(node)),
            x=middle[0],
            y=middle[1],
            depth=depth,
        )
        depth += 1
    if not (middle and is_whole):
        for child in node:
            yield from _controls(child, depth, longest)


def _is(node: ElementTree.Element, attribute: str) -> bool:
    return node.get(attribute) == "true"


def _acts(node: ElementTree.Element) -> bool:
    return any(_is(node, action) for action in ACTIONS)


def _kind(node: ElementTree.Element) -> str:
    if _is(node, "scrollable"):
        return "list"
    if re.search("EditText|AutoComplete", node.get("class", "")):
        return "password" if _is(node, "password") else "field"
    if _is(node, "checkable"):
        return "switch"
    return "button" if _acts(node) else "text"


def _label(nodes: list[ElementTree.Element], longest: int) -> str:
    texts = (
        one_line(node.get(key, ""), longest)
        for node in nodes
        for key in ("text", "content-desc", "hint")
        if not (key == "text" and _is(node, "password"))
    )
    return one_line(", ".join(dict.fromkeys(filter(None, texts))), longest)


def _states(node: ElementTree.Element) -> Iterator[str]:
    if _is(node, "checkable"):
        yield "on" if _is(node, "checked") else "off"
    yield from (state for state in ("focused", "selected") if _is(node, state))
    if node.get("enabled") == "false":
        yield "disabled"


def _middle(node: ElementTree.Element) -> tuple[int, int] | None:
    """None if it takes no room on the screen."""
    if found := re.fullmatch(r"\[(-?\d+),(-?\d+)\]\[(-?\d+),(-?\d+)\]", node.get("bounds", "")):
        left, top, right, bottom = map(int, found.groups())
        if right > left and bottom > top:
            return (left + right) // 2, (top + bottom) // 2
    return None
