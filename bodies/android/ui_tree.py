"""uiautomator's XML, as a few lines that a model can read and tap by."""

import json
import re
from collections.abc import Iterator
from xml.etree import ElementTree

from vagus import VagusError
from vagus.sdk import one_line

MAX_LINES = 200
MAX_LABEL = 300
ACTIONS = ("clickable", "long-clickable", "checkable", "scrollable")


def compact(dump: bytes) -> str:
    """Layouts are dropped, and a control takes the words inside it."""
    # Some versions write control characters, which XML forbids even as references.
    dump = re.sub(rb"&#(?:[12]?\d|3[01]);|[\x00-\x1f]", b" ", dump)
    try:
        top = ElementTree.fromstring(dump.decode(errors="replace"))
        lines = [line for node in top for line in _lines(node, 0)]
    except (ElementTree.ParseError, RecursionError):
        raise VagusError("The phone's list of controls is broken. Take a screenshot.") from None
    if not lines:
        return "The screen shows no control or text that Android can name. Take a screenshot."
    if len(lines) > MAX_LINES:
        lines[MAX_LINES:] = [f"And {len(lines) - MAX_LINES:,} more, further down."]
    return "\n".join([f"App: {one_line(top[0].get('package', ''))}", *lines])


def _lines(node: ElementTree.Element, depth: int) -> Iterator[str]:
    middle, acts = _middle(node), _acts(node)
    is_whole = acts and not _is(node, "scrollable") and not any(map(_acts, list(node.iter())[1:]))
    label = _label(list(node.iter()) if is_whole else [node])
    if middle and (acts or label):
        words = [_kind(node), label or _id(node), *_states(node), middle]
        yield " " * depth + " ".join(filter(None, words))
        depth += 1
    if not (middle and is_whole):
        for child in node:
            yield from _lines(child, depth)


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


def _label(nodes: list[ElementTree.Element]) -> str:
    texts = (
        one_line(node.get(key, ""), MAX_LABEL)
        for node in nodes
        for key in ("text", "content-desc", "hint")
        if not (key == "text" and _is(node, "password"))
    )
    label = one_line(", ".join(dict.fromkeys(filter(None, texts))), MAX_LABEL)
    return label and json.dumps(label, ensure_ascii=False)


def _id(node: ElementTree.Element) -> str:
    name = one_line(node.get("resource-id", "").rpartition("/")[2], 40)
    return name and f"#{name}"


def _states(node: ElementTree.Element) -> Iterator[str]:
    if _is(node, "checkable"):
        yield "on" if _is(node, "checked") else "off"
    yield from (state for state in ("focused", "selected") if _is(node, state))
    if node.get("enabled") == "false":
        yield "disabled"


def _middle(node: ElementTree.Element) -> str:
    """Nothing, if it takes no room on the screen."""
    if found := re.fullmatch(r"\[(-?\d+),(-?\d+)\]\[(-?\d+),(-?\d+)\]", node.get("bounds", "")):
        left, top, right, bottom = map(int, found.groups())
        if right > left and bottom > top:
            return f"@{(left + right) // 2},{(top + bottom) // 2}"
    return ""
