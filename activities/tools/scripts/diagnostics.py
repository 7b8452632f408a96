"""Which of the type checker's findings are sure to be faults.

It also doubts much that is right: a value that may be None, a list of mixed items, a variable
that is used again. So a finding counts only where a literal or a tool's result is the cause.
"""

import re
import sys
from collections.abc import Collection, Mapping
from functools import cached_property

from tree_sitter import Node

from activities.tools.scripts.faults import NOT_AWAITED, Fault, arguments_of, did_you_mean
from activities.tools.scripts.signatures import RESULT_TYPES, Signature, Stubs
from activities.tools.scripts.syntax import Syntax, field, parts_of, text_of

_SURE = re.compile(rf"Literal\[.*\]|CoroutineType\[.*\]|(list\[)*({RESULT_TYPES})\]*")
_DISPLAYS = ("string", "integer", "float", "true", "false", "none", "dictionary", "list")
_MISUSES = (
    "unresolved-attribute",
    "not-subscriptable",
    "not-iterable",
    "unsupported-operator",
    "call-non-callable",
    "invalid-await",
)
_RUNS_ANYWAY = re.compile("`(return|await)`.* outside|asynchronous comprehension outside")
_ONLY_THE_MODELS = ("step_done", "step_failed", "ask_for_help", "undo")


class Diagnostics:
    def __init__(
        self,
        syntax: Syntax,
        calls: Mapping[Node, Signature],
        stubs: Stubs,
        known: Collection[str],
        barred: Collection[str],
    ) -> None:
        self._syntax, self._calls, self._stubs = syntax, calls, stubs
        self._known, self._barred = known, (*barred, *_ONLY_THE_MODELS)

    def fault(self, line: int, code: str, message: str, node: Node) -> Fault | None:
        types = re.findall(r"`([^`]*)`", message)
        if code == "invalid-syntax":
            return None if _RUNS_ANYWAY.search(message) else Fault(line, f"SyntaxError: {message}")
        if code == "unresolved-reference":
            return self._undefined(line, text_of(node))
        if code == "invalid-argument-type" and (tool := self._tool_given(node)):
            return self._wrong_argument(line, types[-2:], node, tool)
        if code == "invalid-key" and "Unknown key" in message:
            is_expected = self._is_changed(node) or "KeyError" in self._syntax.uses
            sure = node.type == "string" and not is_expected
            types = re.findall(RESULT_TYPES, message)[-1:]
            message = f"There is no key {text_of(node)} in `{''.join(types)}`"
        elif code == "invalid-argument-type" and "`__getitem__`" in message:
            sure, types = not self._is_changed(node), types[-2:]
            message = f"`{types[-1]}` cannot be indexed by `{types[0]}`"
        else:
            sure = code in _MISUSES and not self._is_changed(node) and "union" not in message
            types = re.findall(r"(?:type|and) `([^`]*)`|^`([^`]*)` is not aw", message)
            types = ["".join(each) for each in types]
        if not (sure and types and all(map(_SURE.fullmatch, types))):
            return None
        if any(each.startswith("Coroutine") for each in types):
            return Fault(line, NOT_AWAITED)
        return Fault(line, f"{self._plain(message)}.")

    def _undefined(self, line: int, name: str) -> Fault | None:
        if name in self._shared:
            return None
        if name in self._barred:
            return Fault(line, f"{name} cannot be called in a script.")
        hint = did_you_mean(name, self._known)
        if name in sys.stdlib_module_names:
            hint = " Import it."
        elif "__" in name and not hint:
            hint = " There is no such tool."
        return Fault(line, f"{name} is not defined.{hint}")

    def _tool_given(self, argument: Node) -> Signature | None:
        call = self._syntax.parent(self._syntax.parent(argument))
        is_plain = not any(each.type.endswith("splat") for each in arguments_of(call))
        return self._calls.get(call) if is_plain else None

    def _wrong_argument(
        self, line: int, types: list[str], node: Node, tool: Signature
    ) -> Fault | None:
        expected, found = types
        value = node.child_by_field_name("value") if node.type == "keyword_argument" else node
        assert value
        if found.startswith("Coroutine"):
            return Fault(line, NOT_AWAITED)
        # Any text may turn out to be one of those that are listed.
        may_fit = "Literal[" in expected and found in ("str", "LiteralString", "_Str")
        is_sure = value.type in _DISPLAYS or (
            _SURE.fullmatch(found) and not self._is_changed(value)
        )
        if may_fit or not is_sure or re.search(r"[|&]|\bobject\b", found):
            return None
        name = field(node, "name") or text_of(node)[:40]
        return Fault(line, f"{tool.name} cannot take {self._plain(found)} for {name}.", tool)

    def _is_changed(self, node: Node) -> bool:
        """Whether it names a key or a variable that the script sets out of the checker's sight."""
        text = text_of(node)
        keys = re.findall(r"""["']([^"']*)["']""", text)
        words = re.findall(r"\w+", text)
        return not (self._set_keys.isdisjoint(keys) and self._shared.isdisjoint(words))

    @cached_property
    def _shared(self) -> set[str]:
        statements = self._syntax.all("global_statement", "nonlocal_statement")
        return {text_of(name) for each in statements for name in each.named_children}

    @cached_property
    def _set_keys(self) -> set[str]:
        """With those that it tests for."""
        syntax = self._syntax
        places = [each.children[0] for each in syntax.all("assignment")]
        places += [
            each.children[0]
            for each in syntax.all("comparison_operator")
            if each.children[1].type in ("in", "not in")
        ]
        places += [each for each in syntax.all("augmented_assignment") if "|=" in text_of(each)]
        places += [
            each.children[1]
            for each in syntax.all("call")
            if field(each.children[0], "attribute") in ("update", "setdefault", "get")
        ]
        # A key that is set by way of a variable may be any text that is not itself an index.
        if any(each.type == "subscript" and parts_of(each)[-1].type != "string" for each in places):
            places += [e for e in syntax.all("string") if syntax.parent(e).type != "subscript"]
        found = (re.findall(r"""["']([^"']*)["']|(\w+)=""", text_of(each)) for each in places)
        return {quoted or named for pairs in found for quoted, named in pairs}

    def _plain(self, message: str) -> str:
        message = re.sub(r"Literal\[(.*?)\](?=`|$)", r"\1", message)
        return re.sub(RESULT_TYPES, lambda name: self._stubs.shapes.get(name[0], name[0]), message)
