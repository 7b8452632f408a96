"""run_script, and the call by which a script sleeps."""

import asyncio
from collections.abc import Mapping

from pydantic import AwareDatetime

from activities.tools.builtins.context import BrainContext
from activities.tools.builtins.offer import built_in, for_strong_model, never
from activities.tools.scripts.routines import begin_with_event
from activities.tools.scripts.signatures import shapes_of
from vagus.core.permission import SCRIPTS
from vagus.core.tools import ToolSpec
from vagus.core.waits import ForTime
from vagus.store.tables import now
from vagus.triggers.service import owners_zone

# Parking and asking for the turn again would take about as long.
SHORT_SLEEP_SECONDS = 1
SHAPES_CHARACTERS = 1_500


@built_in(effect="read", resumable=True, confines=True, group=SCRIPTS, offered=for_strong_model)
async def run_script(code: str, context: BrainContext) -> None:
    """Run Python for work on many items, or on data that you need not read. Each tool is an
    async function of its name; a failed call raises RuntimeError. You see only what it prints
    or returns. Begin with a # comment that says what it does. Use top-level await, and
    asyncio.gather for calls side by side.
    `await ask_model(prompt, schema=None, files=[])` judges one item with no transcript: it
    gives text, or data that fits a JSON Schema. For items that need tools, pass all goals to
    one delegate().
    It survives restarts, approvals and long asyncio.sleep()s.
    It has json, re, csv, math, datetime, collections, itertools and the like, but no io, open(),
    network, yield or exception subclasses. Limits: 10,000 calls, 10 s of computing between
    calls, 256 MB."""
    await begin_with_event(context, code)


def with_shapes(manual: ToolSpec, offered: Mapping[str, ToolSpec]) -> ToolSpec:
    """The manual, with what those tools give a script, where that is not text."""
    names: dict[str, list[str]] = {}
    for name, shape in shapes_of(offered).items():
        names.setdefault(shape, []).append(name)
    listed = ""
    for shape, tools in names.items():
        entry = f" {', '.join(tools)}: {shape};"
        listed += entry if len(listed + entry) <= SHAPES_CHARACTERS else ""
    if not listed:
        return manual
    line = f"Results that are data (pass a file on whole):{listed[:-1]}"
    return manual.but(description=f"{manual.description}\n{line}")


@built_in(effect="read", resumable=True, confines=True, group=SCRIPTS, offered=never)
async def sleep(until: AwareDatetime, context: BrainContext) -> None:
    seconds = (until - now()).total_seconds()
    if seconds > SHORT_SLEEP_SECONDS:
        local = until.astimezone(owners_zone(context.services.live.settings))
        context.wait = ForTime(text=f"Sleeping until {local:%Y-%m-%d %H:%M:%S %Z}", until=until)
    else:
        await asyncio.sleep(seconds)
