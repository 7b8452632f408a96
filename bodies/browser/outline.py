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
_EXACT = "\ue000"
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
        return not self.states and self.is_leaf

    @property
    def is_leaf(self) -> bool:
        return all(isinstance(child, str) for child in self.children)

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
    placeholder = raw.get("placeholder", "")
    if placeholder.startswith(_EXACT):
        states += ["readonly"] if placeholder[1:2] == "r" else []
        if (value := hide(placeholder[2:])) != " ".join(value.split()):
            inner = [quoted(value)]
    elif placeholder:
        states.append(f"placeholder={quoted(hide(placeholder))}")
    details = []
    if box := raw.get("box"):
        x, y = origin[0] + box["x"], origin[1] + box["y"]
        details.append(f"box={x},{y},{box['width']},{box['height']}")
        origin = (x, y) if role == "iframe" else origin
    if "url" in raw:
        details.append(f"url={hide(_absolute(base, raw['url']))}")
    children = parse(inner, hide, raw.get("baseURI", base), origin)
    if role == "generic" and len(children) == 2:
        # A field in its label needs the label's words only once.
        names = [child.name for child in children if isinstance(child, Node)]
        children = tuple(child for child in children if child not in names)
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

    def head(node: Node) -> str:
        marks = [*node.states, *([f"ref={ref}"] if (ref := refer(node)) else [])]
        marks += node.details if details else ()
        name = f" {quoted(node.name)}" if node.name else ""
        return node.role + name + "".join(f" [{mark}]" for mark in marks)

    def whole(leaf: Node) -> str:
        return ": ".join([head(leaf), *map(_words, leaf.children)])

    has_items = _has_items(nodes)
    for node in nodes:
        if isinstance(node, str):
            yield from _wrapped(f"{indent}- text: {node}", indent)
        elif _is_needless(node, has_items):
            yield from lines(node.children, refer, details, depth)
        elif cells := _short_cells(node):
            start = f"{indent}- {head(replace(node, name=''))}: "
            row = " | ".join(cell if isinstance(cell, str) else whole(cell) for cell in cells)
            yield from _wrapped(start + row, indent)
        elif (node := _compact(node)).is_leaf:
            yield from _wrapped(f"{indent}- {whole(node)}", indent)
        else:
            yield from _wrapped(f"{indent}- {head(node)}", indent)
            yield from lines(node.children, refer, details, depth + 1)


def _has_items(nodes: Sequence[Node | str]) -> bool:
    """Whether its wrappers are items, such as a shop's cards, and say what belongs together."""
    shapes = [
        [getattr(child, "role", "text") for child in node.children]
        for node in nodes
        if isinstance(node, Node) and node.role == "generic" and len(node.children) > 1
    ]
    return len(shapes) > 2 or (len(shapes) == 2 and shapes[0] == shapes[1])


def _is_needless(node: Node, is_item: bool) -> bool:
    if node.role not in _WRAPPERS or node.states:
        return False
    if node.role == "cell":
        return len(node.children) == 1 and isinstance(node.children[0], Node)
    if node.name or (node.children and node.is_leaf):
        return False
    is_layout = node.role == "rowgroup" or (node.role == "generic" and not is_item)
    return is_layout or len(node.children) <= 1


def _short_cells(row: Node) -> list[Node | str] | None:
    """A row whose cells each hold only words, or one control, takes one line."""
    cells: list[Node | str] = []
    for cell in row.children if row.role == "row" else ():
        while isinstance(cell, Node) and _is_needless(cell, False) and len(cell.children) == 1:
            cell = cell.children[0]
        if isinstance(cell, Node) and cell.role in _CELLS and cell.is_plain:
            cell = cell.words
        if isinstance(cell, Node) and not (cell := _compact(cell)).is_leaf:
            return None
        cells.append(cell)
    return cells


def _compact(node: Node) -> Node:
    """A list of options, and a control with its wording or its wrapper, each take one line."""
    parts = [child for child in node.children if isinstance(child, Node)]
    if not parts:
        return node
    is_all = len(parts) == len(node.children)
    if node.role == "combobox" and is_all and all(p.role == "option" and not p.ref for p in parts):
        options = (quoted(p.words) + "".join(f" [{s}]" for s in p.states) for p in parts)
        return replace(node, children=(", ".join(options),))
    is_wrapper = node.role == "clickable" and len(node.children) == 1
    if (is_wrapper or node.role in ("link", "button")) and all(map(_is_wording, parts)):
        return replace(node, name=node.words, children=())
    if is_wrapper and not node.name and parts[0].ref:
        return _compact(parts[0])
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
