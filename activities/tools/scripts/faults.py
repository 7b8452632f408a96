"""The faults that a script's text alone shows."""

import builtins
import difflib
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from tree_sitter import Node

from activities.tools.scripts.signatures import Signature
from activities.tools.scripts.syntax import Syntax, field, line_of, parts_of, text_of

NOT_AWAITED = "A tool's call must be awaited: (await tool(...))."

# Where a value is only shown or tested, so that nothing can await it afterwards.
_DEAD_ENDS = ("interpolation", "expression_statement", "if_statement", "comparison_operator")
_SHOWING = ("print", "str", "repr", "len", "json.dumps")


class Fault(NamedTuple):
    line: int
    text: str
    tool: Signature | None = None


def did_you_mean(name: str, known: Collection[str]) -> str:
    """A tool's name without its body's counts as near."""
    near = [each for each in known if each.endswith(f"__{name}")][:3]
    near = near or difflib.get_close_matches(name, known, n=3, cutoff=0.7)
    return f" Did you mean {' or '.join(near)}?" if near else ""


def arguments_of(call: Node) -> list[Node]:
    given = call.child_by_field_name("arguments")
    return [given] if given and given.type == "generator_expression" else parts_of(given)


def tool_calls(syntax: Syntax, tools: Mapping[str, Signature]) -> dict[Node, Signature]:
    """A name that is also used otherwise may be a variable, as in `for note in notes`."""
    return {
        syntax.parent(use): signature
        for name, signature in tools.items()
        if all(syntax.fills(use, "call", "function") for use in syntax.uses.get(name, ()))
        for use in syntax.uses.get(name, ())
    }


def faults_in(syntax: Syntax, calls: Mapping[Node, Signature]) -> Iterator[Fault]:
    never_waits = not syntax.all("await") and "run" not in map(text_of, syntax.all("identifier"))
    for call, tool in calls.items():
        for problem in _in_arguments(call, tool):
            yield Fault(line_of(call), problem, tool)
        if never_waits or _is_dropped(syntax, call):
            yield Fault(line_of(call), NOT_AWAITED)
    yield from _never_run(syntax)
    for node in syntax.all("class_definition"):
        for base in map(text_of, parts_of(node.child_by_field_name("superclasses"))):
            if base != "object" and hasattr(builtins, base):
                is_error = base.endswith(("Error", "Exception"))
                mend = " Raise ValueError or RuntimeError." if is_error else ""
                yield Fault(line_of(node), f"A script's class cannot inherit from {base}.{mend}")
    if all(syntax.fills(use, "call", "function") for use in syntax.uses.get("open", ())):
        for use in syntax.uses.get("open", ()):
            yield Fault(line_of(use), "A script has no files of its own. Use a tool.")


def _never_run(syntax: Syntax) -> Iterator[Fault]:
    """Python only warns of these, and the script would seem to have done its work."""
    functions = syntax.all("function_definition")
    own = {field(each, "name") for each in functions if each.children[0].type == "async"}
    own -= {field(each, "name") for each in functions if each.children[0].type != "async"}
    awaitable = {name for name in own if not syntax.is_variable(name)}
    awaitable |= {"_gather", "asyncio.sleep"}
    for call in syntax.all("call"):
        if field(call, "function") in awaitable and _is_discarded(syntax, call):
            yield Fault(line_of(call), "This call must be awaited.")
    if "main" in own and len(uses := syntax.uses["main"]) == 1:
        yield Fault(line_of(uses[0]), "main is never called. End with: await main()")


def _is_discarded(syntax: Syntax, call: Node) -> bool:
    value = syntax.parent(call) if syntax.fills(call, "list_comprehension", "body") else call
    return syntax.parent(value).type == "expression_statement"


def _in_arguments(call: Node, tool: Signature) -> Iterator[str]:
    given = arguments_of(call)
    named = [field(each, "name") for each in given if each.type == "keyword_argument"]
    named = [tool.written.get(name, name) for name in named]
    for name in named:
        if name not in tool.parameters and not tool.takes_others:
            yield f"{tool.name} has no parameter {name}.{did_you_mean(name, tool.parameters)}"
    if any(each.type in ("list_splat", "dictionary_splat") for each in given):
        return
    in_order = list(tool.parameters)[: len(given) - len(named)]
    if len(in_order) + len(named) < len(given) or set(in_order) & set(named):
        yield f"{tool.name} is given too many arguments. Give them by name."
    elif missing := [name for name in tool.required if name not in (*in_order, *named)]:
        yield f"{tool.name} needs {', '.join(missing)}."


def _is_dropped(syntax: Syntax, call: Node) -> bool:
    if syntax.fills(call, "assignment", "right"):
        target = syntax.parent(call).children[0]
        uses = syntax.uses.get(text_of(target), ()) if target.type == "identifier" else ()
        return bool(uses) and all(use == target or _is_dead_end(syntax, use) for use in uses)
    return _is_dead_end(syntax, call) or _is_discarded(syntax, call)


def _is_dead_end(syntax: Syntax, node: Node) -> bool:
    parent = syntax.parent(node)
    if parent.type == "argument_list":
        return field(syntax.parent(parent), "function") in _SHOWING
    return parent.type in _DEAD_ENDS
