"""From code to a script that can run: which tools its names stand for."""

import re
from dataclasses import replace

from activities.tools.builtins.context import BrainContext
from activities.tools.builtins.offer import BUILT_IN, Situation, on_offer
from activities.tools.scripts.checking import check
from activities.tools.scripts.signatures import python_name
from vagus.core.base import JsonObject
from vagus.core.tools import ASK_MODEL, RUN_ROUTINE, RUN_SCRIPT, SAVE_ROUTINE, ToolSpec
from vagus.core.transcript import ScriptBegun, ScriptTool
from vagus.core.waits import ForTask
from vagus.errors import VagusError
from vagus.triggers.service import owners_zone

MAX_CODE_CHARACTERS = 100_000
# A script cannot start another.
NOT_IN_SCRIPTS = (RUN_SCRIPT, RUN_ROUTINE, SAVE_ROUTINE)


async def begin_script(
    context: BrainContext, code: str, arguments: JsonObject | None = None
) -> None:
    """Have the call run this code. Raises if it is faulty, before any of it has run."""
    functions = await checked(context, code, arguments or {})
    if context.scope.kind == "chat":
        context.wait = ForTask(text="Waiting for a task to run the script")
        return
    context.script = ScriptBegun(
        text=code,
        functions={name: _as_called(*tool) for name, tool in functions.items()},
        arguments=arguments or {},
        zone=str(owners_zone(context.services.live.settings)),
        dictated=context.dictated,
    )


async def checked(
    context: BrainContext, code: str, arguments: JsonObject
) -> dict[str, tuple[str, ToolSpec]]:
    """The tools that the code names, by their names in Python."""
    if len(code) > MAX_CODE_CHARACTERS:
        raise VagusError(
            f"A script holds at most {MAX_CODE_CHARACTERS:,} characters. "
            "Have it read its data with a tool."
        )
    within_reach, words = await _functions(context), set(re.findall(r"\w+", code))
    named = {name: tool for name, tool in within_reach.items() if name in words}
    specs = {name: spec for name, (_, spec) in named.items()}
    await check(code, specs, arguments, within_reach, NOT_IN_SCRIPTS)
    return named


async def _functions(context: BrainContext) -> dict[str, tuple[str, ToolSpec]]:
    """Scripts run in tasks, whoever wrote them, and with whichever model."""
    scope = context.scope.but(kind="task")
    toolbox = await context.services.toolboxes.of(scope)
    strong = replace(toolbox, profile=toolbox.profile.but(small=False))
    own = [*on_offer(Situation(strong, scope), ""), BUILT_IN[ASK_MODEL].spec]
    tools = {spec.name: spec for spec in own if spec.name not in NOT_IN_SCRIPTS}
    every = {**toolbox.tools, **tools}
    # Of `get-all` and `get_all`, the one that is written as in Python has the name.
    return {
        python_name(tool): (tool, spec)
        for tool, spec in every.items()
        if python_name(tool) == tool or python_name(tool) not in every
    }


def _as_called(tool: str, spec: ToolSpec) -> ScriptTool:
    properties = spec.parameters.get("properties")
    return ScriptTool(
        tool=tool, positional=tuple(properties) if isinstance(properties, dict) else ()
    )
