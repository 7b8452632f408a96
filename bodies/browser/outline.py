"""Playwright's accessibility tree as the compact lines that a model reads."""

import json
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urljoin

from vagus.sdk import one_line

LONGEST_LINE = 400
DEEPEST_INDENT = 12

# page.js says why.
_TRUE_ROLES = {"marquee": "clickable", "directory": "password", "scrollbar": "textbox"}
_STATES = ("checked", "selected", "expanded", "pressed", "disabled", "required", "invalid")
_INLINE = {"text", "strong", "emphasis", "code", "superscript", "subscript", "time", "mark"}
_WRAPPERS = {"generic", "listitem", "cell", "paragraph", "rowgroup"}
_CELLS = {"cell", "columnheader", "rowheader"}


@dataclass(frozen=True)
class Node:
    role: str
    name: str = ""
    ref: str = ""
    states: tuple[str, ...] = ()
    details: tuple[str, ...] = ()
    children: tuple["Node | str", ...] = ()

    @property
    def words(self) -> str:
        return self.name or " ".join(filter(None, map(_words, self.children)))

    @property
    def is_plain(self) -> bool:
        return not self.states and all(isinstance(child, str) for child in self.children)

    def __str__(self) -> str:
        # What a field holds is no part of what it is.
        words = self.name if self.role in ("textbox", "password") else self.words
        role = "element" if self.role in ("generic", "clickable") else self.role
        return f"the {role} {quoted(one_line(words, 80))}" if words else f"a nameless {role}"


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def parse(
    raw: Sequence[Any], hide: Callable[[str], str], base: str, origin: tuple[int, int] = (0, 0)
) -> tuple[Node | str, ...]:
    """`hide` takes passwords out of a text. `origin` is where the frame lies in the window."""
    children: list[Node | str] = []
    for each in raw:
        child = hide(each) if isinstance(each, str) else _node(each, hide, base, origin)
        if isinstance(child, Node) and child.role in _INLINE and child.is_plain:
            child = child.words
        if isinstance(child, str) and children and isinstance(children[-1], str):
            children[-1] += f" {child}"
        else:
            children.append(child)
    return tuple(children)


def _node(
    raw: dict[str, Any], hide: Callable[[str], str], base: str, origin: tuple[int, int]
) -> Node:
    role, name = _TRUE_ROLES.get(raw["role"], raw["role"]), hide(raw.get("name", ""))
    inner = raw.get("children") or ([raw["text"]] if raw.get("text") else [])
    states = [s if raw[s] is True else f"{s}={raw[s]}" for s in _STATES if raw.get(s)]
    if role == "password":
        states, inner = ["filled" if inner else "empty"], []
    if raw.get("cursor") and role in _WRAPPERS | _INLINE | {"row"}:
        role = "clickable"
    if raw.get("active") and role != "generic":
        states.append("focused")
    if placeholder := raw.get("placeholder"):
        states.append(f"placeholder={quoted(hide(placeholder))}")
    details = []
    if box := raw.get("box"):
        x, y = origin[0] + box["x"], origin[1] + box["y"]
        details.append(f"box={x},{y},{box['width']},{box['height']}")
        origin = (x, y) if role == "iframe" else origin
    if "url" in raw:
        details.append(f"url={hide(_absolute(base, raw['url']))}")
    children = parse(inner, hide, raw.get("baseURI", base), origin)
    return Node(role, name, raw.get("ref", ""), tuple(states), tuple(details), children)


def _absolute(base: str, link: str) -> str:
    try:
        return urljoin(base, link)
    except ValueError:
        return link


def _words(child: Node | str) -> str:
    return child if isinstance(child, str) else child.words


def lines(
    nodes: Sequence[Node | str], refer: Callable[[Node], str], details: bool, depth: int = 0
) -> Iterator[str]:
    """`refer` gives a node's reference, or "" if it has none."""
    indent = " " * min(depth, DEEPEST_INDENT)
    for node in nodes:
        if isinstance(node, str):
            yield from _wrapped(f"{indent}- text: {node}", indent)
        elif _is_needless(node, is_only=len(nodes) == 1):
            yield from lines(node.children, refer, details, depth)
        else:
            node = _compact(node)
            head = f"{indent}- {node.role}" + (f" {quoted(node.name)}" if node.name else "")
            marks = [*node.states, *([f"ref={ref}"] if (ref := refer(node)) else [])]
            head += "".join(f" [{mark}]" for mark in (*marks, *(node.details if details else ())))
            if len(node.children) == 1 and isinstance(text := node.children[0], str):
                yield from _wrapped(f"{head}: {text}", indent)
            else:
                yield from _wrapped(head, indent)
                yield from lines(node.children, refer, details, depth + 1)


def _is_needless(node: Node, is_only: bool) -> bool:
    if node.role not in _WRAPPERS or node.states:
        return False
    if node.role == "cell":
        return len(node.children) == 1 and isinstance(node.children[0], Node)
    if node.name or (node.children and node.is_plain):
        return False
    return len(node.children) <= 1 or is_only or node.role == "rowgroup"


def _compact(node: Node) -> Node:
    """A plain row, a list of options, and a control that holds only words each take one line."""
    parts = [child for child in node.children if isinstance(child, Node)]
    if not parts:
        return node
    is_all = len(parts) == len(node.children)
    if node.role == "row" and is_all and all(p.role in _CELLS and p.is_plain for p in parts):
        return replace(node, name="", children=(" | ".join(part.words for part in parts),))
    if node.role == "combobox" and is_all and all(p.role == "option" and not p.ref for p in parts):
        options = (quoted(p.words) + "".join(f" [{s}]" for s in p.states) for p in parts)
        return replace(node, children=(", ".join(options),))
    if node.role == "generic" and len(node.children) == 2 and parts[0].name in node.children:
        # A field in its label.
        return parts[0]
    if node.role in ("link", "button") and all(map(_is_wording, parts)):
        return replace(node, name=node.words, children=())
    return node


def _is_wording(node: Node | str) -> bool:
    if isinstance(node, str):
        return True
    return node.role in ("generic", "img", "paragraph") and all(map(_is_wording, node.children))


def _wrapped(line: str, indent: str) -> list[str]:
    """So that any line fits the smallest part of a page."""
    if len(line) <= LONGEST_LINE and line.isprintable():
        return [line]
    wrapper = textwrap.TextWrapper(LONGEST_LINE, subsequent_indent=f"{indent}  ")
    wrapper.break_on_hyphens = False
    first, *rest = line.splitlines()
    rest = [f"{indent}  {each}" for each in rest]
    return [piece for each in (first, *rest) for piece in wrapper.wrap(each)]
