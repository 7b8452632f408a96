"""What a call of save_routine would keep, with all that it leaves unsaid filled in."""

from contextlib import suppress

from vagus.core.base import JsonObject
from vagus.core.scope import Scope
from vagus.core.tools import RUN_SCRIPT, SAVE_ROUTINE
from vagus.core.transcript import call_place, calls_in, in_view, unfolded
from vagus.errors import VagusError
from vagus.routines.definition import spelt
from vagus.store.store import Store

LAST_SCRIPT = "last"


async def filled_in(store: Store, scope: Scope, call: str, given: JsonObject) -> JsonObject:
    """What is left out stays as the routine has it."""
    given = {name: value for name, value in given.items() if value not in (None, "")}
    if given.get("code") == LAST_SCRIPT:
        given["code"] = await _last_script(store, scope.handed[0] if scope.handed else call)
    earlier = await store.routines.get(spelt(str(given.get("name"))))
    if not (earlier and earlier.code):
        return given
    kept: JsonObject = {
        "name": earlier.id,
        "description": earlier.goal,
        "code": earlier.code,
        "parameters": earlier.parameters,
    }
    return kept | given


async def as_shown(
    store: Store, scope: Scope, call: str, tool: str, arguments: JsonObject
) -> JsonObject:
    """A call's arguments for its approval. Nobody is to agree to code that they do not see."""
    if tool == SAVE_ROUTINE:
        # The call will fail in the same way, and save nothing.
        with suppress(VagusError):
            return await filled_in(store, scope, call, arguments)
    return arguments


async def _last_script(store: Store, call: str) -> str:
    rows = unfolded(in_view(await store.transcripts.since_cut(call_place(call)[0])))
    scripts = [made for made in calls_in(rows) if made.call.tool == RUN_SCRIPT]
    if not (scripts and scripts[-1].is_done):
        raise VagusError("The last script did not end well, or there is none. Give the code.")
    return str(scripts[-1].call.arguments["code"])
