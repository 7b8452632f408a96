"""What a script has by being a kept routine: variables, the owner's leave, and a memory."""

import json
from collections.abc import Iterator

from pydantic import JsonValue

from activities.tools.builtins.context import BrainContext
from activities.tools.scripts.beginning import begin_script
from activities.tools.scripts.values import Export, masked_json
from vagus.core.base import JsonObject, digest, one_line
from vagus.core.scope import Scope
from vagus.core.transcript import RoutineRun, ScriptBegun
from vagus.errors import VagusError
from vagus.routines.definition import EVENT, MAX_CHARACTERS, STATE, bound, spelt_out, words_of
from vagus.routines.variables import Variables
from vagus.store.store import Store
from vagus.tasks.learning import Routine
from vagus.tasks.routine_store import State
from vagus.triggers.scripted import event_at_hand

VARIABLES_SHOWN = 3_000


async def event_for(context: BrainContext, code: str) -> JsonObject:
    """The variable `event`, in a rule's run."""
    if not (context.scope.trigger and Variables(code).reads(EVENT)):
        return {}
    if (data := await event_at_hand(context.services.store, context.scope)) is None:
        return {}
    masked = masked_json(json.dumps(data), context.services.live.redact.mask_keys)
    return {EVENT: json.loads(masked)}


async def begin_with_event(context: BrainContext, code: str) -> None:
    """For a script that is no routine."""
    event = await event_for(context, code)
    await begin_script(context, Variables(code).without_samples(event) if event else code, event)
    if context.script and any(event.values()) and not context.scope.tainted_by:
        context.script = context.script.but(outside=True)


async def begin_routine(context: BrainContext, routine: Routine, given: JsonObject) -> None:
    store, scope = context.services.store, context.scope
    trigger = await store.triggers.get(scope.trigger) if scope.trigger else None
    own = trigger if trigger and trigger.wish.routine == routine.id else None
    # A model that has mended it need not say them again.
    usual = own.wish.arguments if own else {}
    values = bound(routine, usual | given)
    is_usual = values == routine.parameters | usual
    if trigger and (context.dictated or (own and is_usual)):
        is_owners = not trigger.maker.tainted_by
    else:
        is_owners = not context.tainted and (context.dictated or is_usual)
    is_owners = is_owners and not scope.confined
    run = RoutineRun(
        name=routine.id,
        trigger=scope.trigger or "",
        arguments=digest(usual if is_usual else given) if scope.trigger else "",
        owners_words=words_of(
            routine.code, routine.parameters, values if is_owners or not context.tainted else {}
        ),
        # With other arguments, or at the bidding of outside text, it could do anything with them.
        allow=routine.allow if is_owners else (),
    )
    state = await store.routines.state(run)
    event = await event_for(context, routine.code)
    variables: JsonObject = {EVENT: {}} | values | event | {STATE: state.data}
    script = Variables(routine.code)
    if own and own.pattern and script.reads(EVENT) and EVENT not in values | event:
        raise VagusError("The event that set this run off is no longer kept.")
    # With no event to give it, the script's own value for that name stands.
    code = script.without_samples({*values, *event, STATE})
    try:
        await begin_script(context, code, variables)
    except VagusError as error:
        raise VagusError(f"{error}\n{how_to_mend(routine.id, routine.code, values)}") from None
    if context.script:
        context.script = context.script.but(
            routine=run,
            dictated=is_owners,
            outside=state.outside or (any(event.values()) and not scope.tainted_by),
            private=state.private,
        )


def how_to_mend(name: str, code: str, variables: JsonObject) -> str:
    script = Variables(code)
    shown = {name: value for name, value in variables.items() if script.reads(name)}
    return (
        f"It is the routine {name}, which save_routine can mend. "
        f"It was given: {one_line(spelt_out(shown), VARIABLES_SHOWN) or 'nothing'}\n"
        f"Its code:\n{code}"
    )


async def keep_state(store: Store, scope: Scope, begun: ScriptBegun, value: object) -> None:
    """Raises ValueError if the next run would not get the same value back. A repeat keeps the same
    again, since a script starts from the state that its first row holds."""
    assert begun.routine
    script = Variables(begun.text)
    if not script.reads(STATE) or (script.sets_first(STATE) and not isinstance(value, dict)):
        # It has its own use for the name, as in state = lamp["state"].
        return
    data = Export(MAX_CHARACTERS).of(value, depth=2)
    if not isinstance(data, dict):
        raise ValueError("must be a dict")
    if data != value:
        raise ValueError(
            "may hold only text, numbers, None, lists, and dicts with text for keys: "
            "no set, tuple or date"
        )
    # Numbers and the script's own words can carry no instruction.
    is_foreign = any(text not in begun.routine.owners_words for text in _texts(data))
    state = State(
        data=data,
        outside=is_foreign and scope.tainted_by is not None,
        private=bool(data) and scope.has_private,
    )
    # If it was removed during the run, the next routine of that name must not find this.
    if (data or begun.arguments[STATE]) and await store.routines.saved_at(begun.routine.name):
        await store.routines.keep_state(begun.routine, state)


def _texts(value: JsonValue) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from value
        yield from _texts(list(value.values()))
    elif isinstance(value, list):
        for each in value:
            yield from _texts(each)
