"""Declaring a built-in tool, with the rule for when a model is offered it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, TypeVar

from activities.toolbox import Toolbox
from vagus.body.tool import Tool
from vagus.domain.orders import Requester
from vagus.domain.permission import reaches
from vagus.domain.tool_search import names
from vagus.domain.tools import ToolSpec


@dataclass(frozen=True)
class Situation:
    toolbox: Toolbox
    words: str
    """A task's goal, or what was just said in a chat."""
    in_chat: bool = False
    has_tasks: bool = False
    has_errands: bool = False
    has_artifacts: bool = False
    has_hidden_tools: bool = False
    is_long: bool = False


Rule = Callable[[Situation], bool]
Function = TypeVar("Function", bound=Callable[..., Any])

BUILT_IN: dict[str, Tool] = {}
_RULES: dict[str, Rule] = {}


def only_unlocked(_: Situation) -> bool:
    return False


def built_in(offered: Rule | None = None, **options: Any) -> Callable[[Function], Function]:
    """`options` are a body tool's. With no rule, a small model gets it only when it is named,
    since it does worse for each tool that it has no use for."""

    def declare(function: Function) -> Function:
        tool = Tool(function, **options)
        name = tool.spec.name
        BUILT_IN[name] = tool
        _RULES[name] = offered or (lambda asked: asked.toolbox.roomy or names(asked.words, name))
        return function

    return declare


def on_offer(
    asked: Situation, requester: Requester, unlocked: Collection[str] = ()
) -> list[ToolSpec]:
    return [
        tool.spec
        for name, tool in BUILT_IN.items()
        if (name in unlocked or _RULES[name](asked)) and reaches(requester, None, tool.spec)
    ]
