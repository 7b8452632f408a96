"""How a script uses the variables that a run gives it.

It is read with tree-sitter, since `ast` knows only the Python that the brain runs on."""

import re
from collections.abc import Collection, Iterator

import tree_sitter_python
from tree_sitter import Language, Node, Parser

from vagus.routines.definition import EVENT, STATE

_PYTHON = Language(tree_sitter_python.language())
_FENCES = re.compile(rb"\A\s*```[\w-]*|```\s*\Z")
_DEFINITIONS = ("function_definition", "class_definition")
_TARGETS = ("pattern_list", "tuple_pattern", "list_pattern", "list_splat_pattern")
_NOT_VARIABLES = {("attribute", "attribute"), ("keyword_argument", "name")}


class Variables:
    def __init__(self, code: str) -> None:
        self._source = code.encode()
        # A script may come in a Markdown fence, which would read as one string.
        unfenced = _FENCES.sub(lambda fence: re.sub(rb"\S", b" ", fence[0]), self._source)
        self._statements = list(_statements(Parser(_PYTHON).parse(unfenced).root_node))

    def reads(self, name: str) -> bool:
        """Whether a value that is given under this name can count."""
        return any(_names(each, name) for each in self._statements) and not self.overwrites(name)

    def overwrites(self, name: str) -> bool:
        """Whether it sets the name to more than a sample before it has read it."""
        first = self._first_assignment(name)
        return first is not None and not _is_sample(first, name)

    def sets_first(self, name: str) -> bool:
        """Whether the first thing that it does with the name, on whatever condition, is set it."""
        statement = self._first_use(name)
        nodes = _walk(statement, name) if statement else ()
        first = next((each for each in nodes if _sets(each, name) or _is(each, name)), None)
        return first is not None and _sets(first, name)

    def without_samples(self, given: Collection[str]) -> str:
        """A script that was tried by itself sets its variables first, which would hide the values
        that it is now given. Lines keep their numbers."""
        source, edits = self._source, []
        for name in given:
            if (first := self._first_assignment(name)) and _is_sample(first, name):
                sample = first.named_children[-1]
                text = source[sample.start_byte : sample.end_byte].decode()
                breaks = "\n" * text.count("\n")
                # The sample of `state` is what it holds at first.
                value = f"{STATE} or ({text})" if name == STATE else f"({name}{breaks})"
                edits.append((sample.start_byte, sample.end_byte, value.encode()))
        for start, end, new in sorted(edits, reverse=True):
            source = source[:start] + new + source[end:]
        return source.decode()

    def _first_assignment(self, name: str) -> Node | None:
        statement = self._first_use(name)
        if statement and statement.type == "expression_statement":
            return statement.children[0] if _sets(statement.children[0], name) else None
        return None

    def _first_use(self, name: str) -> Node | None:
        """The first statement to run that uses it, itself or through a function."""
        definitions = [each for each in self._statements if each.type in _DEFINITIONS]
        users = [name]
        for user in users:
            callers = [each for each in definitions if _names(each, user)]
            definitions = [each for each in definitions if each not in callers]
            users += [_text(each.child_by_field_name("name")) for each in callers]
        statements = (each for each in self._statements if each.type not in _DEFINITIONS)
        return next((each for each in statements if any(_names(each, u) for u in users)), None)


def _statements(module: Node) -> Iterator[Node]:
    for each in module.named_children:
        is_main = _text(each).startswith("if __name__ ==")
        block = each.child_by_field_name("consequence") if is_main else None
        yield from block.named_children if block else [each]


def _text(node: Node | None) -> str:
    return node.text.decode() if node and node.text else ""


def _is(node: Node | None, name: str) -> bool:
    return node is not None and node.type == "identifier" and _text(node) == name


def _walk(root: Node, name: str | None = None) -> Iterator[Node]:
    """In order, but for the parts where `name` is another variable's."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if name and name not in _text(node):
            continue
        yield node
        waiting += reversed(_outer_parts(node, name) if name else node.named_children)


def _outer_parts(node: Node, name: str) -> list[Node]:
    parts = [
        child
        for at, child in enumerate(node.named_children)
        if (node.type, node.field_name_for_named_child(at)) not in _NOT_VARIABLES
    ]
    for loop in (node, *parts):
        is_its_loop = loop.type == ("for_statement" if loop is node else "for_in_clause")
        if is_its_loop and _binds(loop.child_by_field_name("left"), name):
            return loop.children_by_field_name("right")
    if node.type in ("function_definition", "lambda") and _is_local(node, name):
        parameters = node.child_by_field_name("parameters")
        each_one = parameters.named_children if parameters else []
        return [default for each in each_one for default in each.children_by_field_name("value")]
    return parts


def _is_local(function: Node, name: str) -> bool:
    parameters = function.child_by_field_name("parameters")
    for each in parameters.named_children if parameters else ():
        if _is(each, name) or _is(each.named_child(0) if each.named_child_count else None, name):
            return True
    inner = list(_walk(function))
    if any(each.type == "global_statement" and _names(each, name) for each in inner):
        return False
    return any(
        each.type == "assignment" and _binds(each.child_by_field_name("left"), name)
        for each in inner
    )


def _binds(target: Node | None, name: str) -> bool:
    if target and target.type in _TARGETS:
        return any(_is(each, name) for each in target.named_children)
    return _is(target, name)


def _names(node: Node, name: str) -> bool:
    return any(_is(each, name) for each in _walk(node, name))


def _sets(node: Node, name: str) -> bool:
    """To a value that does not depend on the one that it had."""
    value = node.child_by_field_name("right")
    if node.type != "assignment" or value is None:
        return False
    return _binds(node.child_by_field_name("left"), name) and not _names(value, name)


def _is_sample(assignment: Node, name: str) -> bool:
    target, value = assignment.children[0], assignment.named_children[-1]
    names = {_text(each) for each in _walk(value) if each.type == "identifier"}
    # As in state = "on", the script has its own use for the name.
    is_own = name in (STATE, EVENT) and value.type == "string"
    return _is(target, name) and names <= {"dict", "list"} and not is_own
