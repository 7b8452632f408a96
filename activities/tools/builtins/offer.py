"""Declaring a built-in tool, with the rule for when a model is offered it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, TypeVar

from activities.model.small.offer import wants_built_in
from activities.tools.toolbox import Toolbox
from vagus.core.permission import reaches
from vagus.core.scope import Scope
from vagus.core.tools import ToolSpec
from vagus.sdk.tool import Tool


@dataclass(frozen=True)
class Situation:
    """Nothing here changes from turn to turn, or the tools on offer would."""

    toolbox: Toolbox
    scope: Scope

    @property
    def in_chat(self) -> bool:
        return self.scope.kind == "chat"


Rule = Callable[[Situation], bool]
Function = TypeVar("Function", bound=Callable[..., Any])

BUILT_IN: dict[str, Tool] = {}
STEERING: set[str] = set()
_RULES: dict[str, Rule] = {}
_PLAIN: dict[str, ToolSpec] = {}


def always(_: Situation) -> bool:
    return True


def never(_: Situation) -> bool:
    return False


def in_chat(asked: Situation) -> bool:
    return asked.in_chat


def for_strong_model(asked: Situation) -> bool:
    return not asked.toolbox.profile.small


def built_in(
    offered: Rule = always, steers: bool = False, for_strong: Collection[str] = (), **options: Any
) -> Callable[[Function], Function]:
    """`options` are a body tool's. A write is `resumable` if a repeat of it changes nothing.
    One that `steers` other work is on no receipt, as that work has its own. A small model fills
    in whatever it is offered, so neither it nor a guest sees the parameters `for_strong`."""

    def declare(function: Function) -> Function:
        tool = Tool(function, **options)
        BUILT_IN[tool.spec.name] = tool
        _RULES[tool.spec.name] = offered
        if for_strong and isinstance(fields := tool.spec.parameters["properties"], dict):
            kept = {name: field for name, field in fields.items() if name not in for_strong}
            parameters = tool.spec.parameters | {"properties": kept}
            _PLAIN[tool.spec.name] = tool.spec.but(parameters=parameters)
        if steers:
            STEERING.add(tool.spec.name)
        return function

    return declare


def on_offer(asked: Situation, words: str, needed: Collection[str] = ()) -> list[ToolSpec]:
    """Only for a small model do the `words` of the work, and the tools `needed` so far, count."""
    specs = [
        tool.spec
        for name, tool in BUILT_IN.items()
        if _RULES[name](asked) and reaches(asked.scope.requester, None, tool.spec)
    ]
    if asked.toolbox.profile.small or asked.scope.requester.kind != "owner":
        specs = [_PLAIN.get(spec.name, spec) for spec in specs]
    if asked.toolbox.profile.small:
        return [spec for spec in specs if wants_built_in(spec, words, needed)]
    return specs


def all_specs(toolbox: Toolbox) -> dict[str, ToolSpec]:
    """Of the bodies' tools and the built-in ones, offered or not."""
    return {**toolbox.tools, **{name: tool.spec for name, tool in BUILT_IN.items()}}
