"""Rewrites what models habitually write, and Monty lacks, into what it has. Lines keep their
numbers. What cannot be supplied like this, the check refuses."""

import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from activities.tools.scripts.prelude import MEMBERS
from activities.tools.scripts.syntax import Syntax, field, imported, parts_of, text_of

_FENCED = re.compile(r"(\s*)```[\w-]*[ \t]*(\n.*\n)[ \t]*```\s*", re.DOTALL)


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


def lines_of(code: str) -> list[str]:
    return re.split(r"\r\n?|\n", code.removeprefix("\ufeff"))


def adapted(code: str) -> str:
    code = "\n".join(lines_of(code))
    if fenced := _FENCED.fullmatch(code):
        code = fenced[1].rstrip(" \t") + fenced[2]
    if code.lstrip("\n").startswith((" ", "\t")):
        code = textwrap.dedent(code)
    syntax = Syntax(code)
    source, parts, done = syntax.source, [], 0
    for start, end, text in sorted(_edits(syntax), key=lambda edit: edit[:2]):
        parts += [source[done:start].decode(), text]
        done = end
    return "".join(parts) + source[done:].decode()


def _edits(syntax: Syntax) -> Iterator[_Edit]:
    for node, module, name in syntax.module_members:
        if (module, name) in MEMBERS:
            yield _replace(node, MEMBERS[module, name])
    for node in syntax.all("import_from_statement"):
        yield from _from_import(node)
    for node in syntax.all("future_import_statement"):
        yield _replace(node, "pass")
    for node in syntax.all("with_item"):
        if syntax.parent(syntax.parent(node)).children[0].type == "async":
            value = node.children[0]
            yield from _wrap(value.children[0] if value.type == "as_pattern" else value)
    for node in syntax.all("with_statement"):
        if node.children[0].type == "async":
            yield _Edit(node.start_byte, node.children[1].start_byte, "")
    for node in syntax.all("delete_statement"):
        yield from _deletion(node)
    for node in syntax.uses.get("SystemExit", ()):
        if syntax.fills(node, "call", "function"):
            yield _replace(node, "_exit")
    for node in () if syntax.is_variable("str") else syntax.uses.get("str", ()):
        if syntax.fills(node, "attribute", "object"):
            name = field(method := syntax.parent(node), "attribute")
            if name != "maketrans" and not name.startswith("_"):
                yield _replace(method, f"(lambda text, *a, **k: text.{name}(*a, **k))")


def _replace(node: Node, text: str) -> _Edit:
    if lines := text_of(node).count("\n"):
        # What follows it stays in the same statement.
        text += " \\\n" * lines + ("" if node.type == "attribute" else ";")
    return _Edit(node.start_byte, node.end_byte, text)


def _wrap(manager: Node) -> Iterator[_Edit]:
    yield _Edit(manager.start_byte, manager.start_byte, "await _acquired(")
    yield _Edit(manager.end_byte, manager.end_byte, ")")


def _from_import(node: Node) -> Iterator[_Edit]:
    module = field(node, "module_name")
    names = [imported(name) for name in node.children_by_field_name("name")]
    if any((module, there) in MEMBERS for there, _ in names):
        statements = (
            f"{here} = {MEMBERS[module, there]}"
            if (module, there) in MEMBERS
            else f"from {module} import {there} as {here}"
            for there, here in names
        )
        yield _replace(node, "; ".join(statements))


def _deletion(node: Node) -> Iterator[_Edit]:
    """An item is popped. A variable is left as it is."""
    targets = parts_of(node)
    if targets and targets[0].type == "expression_list":
        targets = parts_of(targets[0])
    items = [each for each in targets if each.type != "identifier"]
    if any(each.type != "subscript" or parts_of(each)[-1].type == "slice" for each in items):
        return
    yield _replace(node.children[0], "_deleted =")
    for bracket in (child for each in items for child in each.children):
        if bracket.type in ("[", "]"):
            yield _replace(bracket, ".pop((" if bracket.type == "[" else "))")
