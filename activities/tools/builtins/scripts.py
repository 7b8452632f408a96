"""run_script, and the call by which a script sleeps."""

import asyncio

from pydantic import AwareDatetime

from activities.tools.builtins.context import BrainContext
from activities.tools.builtins.offer import built_in, for_strong_model, never
from activities.tools.scripts.beginning import begin_script
from activities.tools.scripts.routines import event_for
from vagus.core.permission import SCRIPTS
from vagus.core.waits import ForTime
from vagus.store.tables import now

# Parking and asking for the turn again would take about as long.
SHORT_SLEEP_SECONDS = 1


@built_in(effect="read", resumable=True, confines=True, group=SCRIPTS, offered=for_strong_model)
async def run_script(code: str, context: BrainContext) -> None:
    """Run Python for work on many items, or on data that you need not read. Each of your tools is
    an async function of the same name, with keyword arguments. Use top-level await, and
    asyncio.gather for calls side by side. A failed call raises RuntimeError. You see only what
    it prints or returns."""
    await begin_script(context, code, await event_for(context, code))


@built_in(effect="read", resumable=True, confines=True, group=SCRIPTS, offered=never)
async def sleep(until: AwareDatetime, context: BrainContext) -> None:
    seconds = (until - now()).total_seconds()
    if seconds > SHORT_SLEEP_SECONDS:
        context.wait = ForTime(text=f"Sleeping until {until:%Y-%m-%d %H:%M:%S}", until=until)
    else:
        await asyncio.sleep(seconds)
