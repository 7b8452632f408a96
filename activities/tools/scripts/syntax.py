"""A script's syntax tree. `ast` will not do: it reads only the Python that the brain runs on, and
models write newer, such as f"{row["name"]}"."""

from collections import defaultdict
from functools import cached_property

import tree_sitter_python
from tree_sitter import Language, Node, Parser

_PYTHON = Language(tree_sitter_python.language())
# Nodes that give a value to each name in them, and to the first alone.
_BINDING = ("parameters", "lambda_parameters", "pattern_list", "tuple_pattern", "as_pattern_target")
_BINDING_FIRST = (
    *("assignment", "named_expression", "for_statement", "for_in_clause"),
    *("default_parameter", "typed_parameter", "typed_default_parameter"),
)


def text_of(node: Node | None) -> str:
    return node.text.decode() if node and node.text else ""


def field(node: Node, name: str) -> str:
    return text_of(node.child_by_field_name(name))


def parts_of(node: Node | None) -> list[Node]:
    return [each for each in node.named_children if each.type != "comment"] if node else []


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def imported(name: Node) -> tuple[str, str]:
    """Of one name in an import: what it is there, and what it is here."""
    if name.type == "aliased_import":
        return field(name, "name"), field(name, "alias")
    return text_of(name), text_of(name)


class Syntax:
    def __init__(self, code: str) -> None:
        self.source = code.encode()
        self._root = Parser(_PYTHON).parse(self.source).root_node
        self._nodes: dict[str, list[Node]] = defaultdict(list)
        # The library finds a node's parent by searching down from the root.
        self._parents: dict[int, Node] = {}
        waiting = [self._root]
        while waiting:
            node = waiting.pop()
            self._nodes[node.type].append(node)
            for child in reversed(node.named_children):
                self._parents[child.id] = node
                waiting.append(child)

    def all(self, *kinds: str) -> list[Node]:
        return [node for kind in kinds for node in self._nodes.get(kind, ())]

    def parent(self, node: Node) -> Node:
        return self._parents.get(node.id, node)

    def fills(self, node: Node, kind: str, name: str) -> bool:
        """Whether it is that field of a node of that kind."""
        parent = self.parent(node)
        return parent.type == kind and parent.child_by_field_name(name) == node

    def at(self, start: tuple[int, int], end: tuple[int, int]) -> Node:
        """Each place is a line and a character in it, counted from 0."""
        first, last = (
            (row, len(self._lines[row][:column].encode()) if row < len(self._lines) else 0)
            for row, column in (start, end)
        )
        return self._root.named_descendant_for_point_range(first, last) or self._root

    @cached_property
    def _lines(self) -> list[str]:
        return self.source.decode().split("\n")

    @cached_property
    def uses(self) -> dict[str, list[Node]]:
        """Each place where a variable is named."""
        found = defaultdict(list)
        for node in self.all("identifier"):
            is_label = self.fills(node, "keyword_argument", "name")
            if not (is_label or self.fills(node, "attribute", "attribute")):
                found[text_of(node)].append(node)
        return dict(found)

    def is_variable(self, name: str) -> bool:
        """Whether the script gives that name a value of its own."""
        return any(map(self._is_bound, self.uses.get(name, ())))

    def _is_bound(self, use: Node) -> bool:
        parent = self.parent(use)
        return parent.type in _BINDING or (
            parent.type in _BINDING_FIRST and parts_of(parent)[0] == use
        )

    @cached_property
    def module_members(self) -> list[tuple[Node, str, str]]:
        """Each `module.name`, unless the script also has a variable by the module's name."""
        modules = {}
        for statement in self.all("import_statement"):
            for there, here in map(imported, statement.children_by_field_name("name")):
                if all(self._is_as_a_module(use) for use in self.uses.get(here, ())):
                    modules[here] = there
        return [
            (node, modules[name], field(node, "attribute"))
            for node in self.all("attribute")
            if (owner := node.children[0]).type == "identifier"
            and (name := text_of(owner)) in modules
        ]

    def _is_as_a_module(self, use: Node) -> bool:
        parent = self.parent(use)
        if parent.type == "dotted_name":
            statement = self.parent(parent)
            is_from = statement.type == "import_from_statement"
            return not is_from or self.fills(parent, statement.type, "module_name")
        return parent.type in ("attribute", "aliased_import")
