"""save_routine, run_routine and list_routines."""

from typing import Annotated, Any

from pydantic import Field

from activities.tools.builtins.context import BrainContext
from activities.tools.builtins.offer import Situation, built_in
from activities.tools.builtins.triggers import confirmation, inherited, unasked
from activities.tools.scripts.beginning import checked
from activities.tools.scripts.routines import begin_routine
from vagus.core import masks
from vagus.core.base import JsonObject, Value, digest, one_line, parse
from vagus.core.permission import INSTRUCTIONS, SCRIPTS
from vagus.core.tools import ToolSpec
from vagus.errors import VagusError
from vagus.routines import keeping
from vagus.routines.definition import EVENT, STATE, NewRoutine, bound, signature, spelt_out
from vagus.routines.drafting import filled_in
from vagus.routines.variables import Variables
from vagus.sdk.context import NeedsApproval
from vagus.tasks.learning import Routine
from vagus.triggers.types import NewRule, NewSchedule, Trigger, describe

LISTED_CHARACTERS = 10_000


class Change(Value):
    """To a routine, and to the one trigger that may change with it."""

    name: str
    before: Routine | None
    after: Routine | None
    trigger_before: Trigger | None = None
    trigger_after: Trigger | None = None

    def reversed(self) -> "Change":
        return Change(
            name=self.name,
            before=self.after,
            after=self.before,
            trigger_before=self.trigger_after,
            trigger_after=self.trigger_before,
        )


def _for_the_owner(asked: Situation) -> bool:
    return asked.scope.requester.kind == "owner"


def _may_save(asked: Situation) -> bool:
    return _for_the_owner(asked) and not (asked.toolbox.profile.small or asked.scope.is_worker)


def _require_owner(context: BrainContext) -> None:
    if context.scope.requester.kind != "owner":
        raise VagusError("Routines are the owner's.")


@built_in(effect="read", group=SCRIPTS, offered=_for_the_owner)
async def list_routines(context: BrainContext, name: str = "") -> str:
    """List the kept routines, or read one's code."""
    _require_owner(context)
    store = context.services.store
    context.unlocks.append(run_routine.__name__)
    if name.strip():
        routine = await keeping.require_script(store, name)
        users = await keeping.triggers_of(store, routine.id)
        context.outside = any(each.maker.tainted_by for each in users)
        lines = [f"{signature(routine)}: {routine.goal}", *map(_runs_by, users)]
        return "\n".join([*lines, "Its code:", routine.code])
    found = await store.routines.scripts()
    room = max(LISTED_CHARACTERS // (len(found) or 1), 150)
    return (
        "\n".join(one_line(f"{signature(e)}: {e.goal}", room) for e in found) or "There are none."
    )


@built_in(effect="read", resumable=True, group=SCRIPTS, offered=_for_the_owner)
async def run_routine(
    name: str, context: BrainContext, arguments: dict[str, Any] | None = None
) -> None:
    """Run a kept routine."""
    _require_owner(context)
    routine = await keeping.require_script(context.services.store, name)
    await begin_routine(context, routine, arguments or {})


def _runs_by(trigger: Trigger) -> str:
    info, given = describe(trigger), spelt_out(trigger.wish.arguments)
    with_them = f" with {one_line(given, 300)}" if given else ""
    return f"The {trigger.kind} {trigger.id} ({info.status}) runs it{with_them}: {info}."


async def _draft(context: BrainContext, when: JsonObject, **given: Any) -> Change:
    store, scope = context.services.store, context.scope
    if scope.requester.kind != "owner" or scope.confined:
        raise VagusError("A routine is saved only in work that the owner is known to have ordered.")
    new = parse(NewRoutine, await filled_in(store, scope, context.id, given), "The routine")
    if masks.refusal(new.model_dump()):
        raise VagusError("It holds the mask of a secret. Have it read the secret with a tool.")
    variables: JsonObject = new.parameters | {STATE: {}, EVENT: {}}
    script = Variables(new.code)
    named = await checked(context, script.without_samples(new.parameters), variables)
    tools = dict(tool for function, tool in named.items() if script.reads(function))
    before = await store.routines.get(new.name)
    allow = _allowed(tools, new.allow, before.allow if before and given["allow"] is None else ())
    routine = new.but(allow=allow).kept(scope.agent)
    change = Change(name=new.name, before=before, after=routine)
    own = await store.triggers.get(scope.trigger) if scope.trigger else None
    when = {name: value for name, value in when.items() if value}
    if when:
        change = change.but(trigger_after=await _new_trigger(context, routine, when))
    elif before and own and own.wish.routine == routine.id:
        edited = _following(own, before, routine)
        if edited != own:
            change = change.but(trigger_before=own, trigger_after=edited)
    await _check(context, change)
    return change


def _allowed(
    tools: dict[str, ToolSpec], asked: tuple[str, ...], earlier: tuple[str, ...]
) -> tuple[str, ...]:
    """Only tools that the code names. A risky one would otherwise ask in every run."""
    names = {tool: {tool, spec.name, spec.group} for tool, spec in tools.items()}
    if stray := [each for each in asked if not any(each in known for known in names.values())]:
        raise VagusError(f"allow names {stray[0]}, which the code does not call.")
    wanted = {*asked, *earlier}
    return tuple(t for t, spec in tools.items() if spec.effect == "risky" or names[t] & wanted)


async def _new_trigger(context: BrainContext, routine: Routine, when: JsonObject) -> Trigger | None:
    """None if there is one like it already."""
    if context.scope.trigger:
        raise VagusError("A run cannot set a schedule or a rule. Give only the name and the code.")
    # It keeps these values, so that saving it again for a second page leaves the first watched.
    asked = when | {"text": routine.goal, "routine": routine.id, "arguments": bound(routine, {})}
    place, maker = inherited(context, asked, here=False)
    new: NewSchedule | NewRule
    if event := str(when.get("event", "")).split():
        if len(event) != 2 or when.keys() & {"every", "cron"}:
            raise VagusError("Give event as SOURCE EVENT, and then neither every nor cron.")
        new = parse(NewRule, place | asked | {"source": event[0], "event": event[1]}, "The rule")
    else:
        new = parse(NewSchedule, place | asked, "The schedule")
    # The owner sees all of it, whatever text had been read.
    trigger = await context.services.triggers.drafted(new, maker.but(tainted_by=None))
    for other in await keeping.triggers_of(context.services.store, routine.id):
        is_same_time = trigger.but(wish=other.wish, maker=other.maker).is_like(other)
        if is_same_time and routine.parameters | other.wish.arguments == trigger.wish.arguments:
            return None
    return trigger


def _following(trigger: Trigger, before: Routine, after: Routine) -> Trigger:
    """The run that mends a routine may find that an argument has to change, as a page has moved."""
    old, new = before.parameters, after.parameters
    arguments = {
        name: value if new[name] in (None, old.get(name)) else new[name]
        for name, value in trigger.wish.arguments.items()
        if name in new
    }
    return trigger.but(wish=trigger.wish.but(arguments=arguments))


async def _check(context: BrainContext, change: Change) -> None:
    store, trigger = context.services.store, change.trigger_after
    changing = [each.id for each in (change.trigger_before, trigger) if each]
    if change.after is None:
        await keeping.check_forgetting(store, change.name, changing)
        return
    await keeping.check_replacing(store, change.after, changing)
    if trigger:
        await context.services.triggers.check(trigger, routine=change.after)


async def _apply(context: BrainContext, change: Change) -> None:
    store, triggers = context.services.store, context.services.triggers
    old, new = change.trigger_before, change.trigger_after
    current = await store.triggers.get(old.id) if old else None
    if change.after and change.after != change.before:
        await store.routines.keep(change.after)
    if new and not old:
        await triggers.add(new)
    elif new and current:
        await triggers.replace(
            current, current.but(wish=current.wish.but(arguments=new.wish.arguments))
        )
    elif current:
        await triggers.remove(current)
    if not change.after:
        await store.routines.forget(change.name)
    context.undo_data = change


async def _once_read(
    name: str,
    description: str,
    code: str,
    parameters: dict[str, Any] | None,
    allow: list[str] | None,
    every: str,
    cron: str,
    event: str,
    where: list[str] | None,
    context: BrainContext,
) -> NeedsApproval:
    when: dict[str, Any] = {"every": every, "cron": cron, "event": event, "where": where}
    change = await _draft(
        context,
        when,
        name=name,
        description=description,
        code=code,
        parameters=parameters,
        allow=allow,
    )
    return await _question(context, change, when)


async def _question(context: BrainContext, change: Change, when: JsonObject) -> NeedsApproval:
    routine, trigger = change.after, change.trigger_after
    assert routine
    found = await keeping.triggers_of(context.services.store, routine.id)
    users = {each.id: each for each in found}
    parts = [f"This {'replaces' if change.before else 'saves'} the routine {routine.id}."]
    if context.tainted:
        parts.append("Outside text was read before this was written, so check it.")
    if trigger and change.trigger_before:
        users[trigger.id] = trigger
    elif trigger:
        parts.append(f"It will run with no model, by a new {trigger.kind}: {describe(trigger)}.")
        if trigger.wish.folder:
            parts.append(f"Its runs may change {trigger.wish.folder} unasked.")
    parts += map(_runs_by, users.values())
    if routine.allow:
        parts.append(unasked(routine.allow))
    # An answer must cover no other code, and no other use of it.
    uses = [(id, each.wish.arguments, str(each.pattern)) for id, each in sorted(users.items())]
    replaced = change.before and change.before.code
    exactly = digest(routine.model_dump(mode="json"), when, uses, replaced)
    return NeedsApproval(" ".join(parts), like=f"exactly this routine {routine.id} ({exactly})")


async def _put_back(done: Change, context: BrainContext) -> str:
    change = done.reversed()
    if await context.services.store.routines.get(change.name) not in (change.before, change.after):
        raise VagusError(f"The routine {change.name} has been changed since, so it stays.")
    await _check(context, change)
    await _apply(context, change)
    return f"The routine {change.name} is {'put back' if change.after else 'removed'}."


@built_in(effect="write", group=INSTRUCTIONS, check=_once_read, undo=_put_back, offered=_may_save)
async def save_routine(
    name: str,
    context: BrainContext,
    description: str = "",
    code: Annotated[
        str, Field(description='As for run_script. "last" is the one you last ran')
    ] = "",
    parameters: Annotated[
        dict[str, Any] | None, Field(description="Variables with values; null if required")
    ] = None,
    allow: Annotated[
        list[str] | None, Field(description="Tools that it gives addresses not spelt out in it")
    ] = None,
    every: str = "",
    cron: str = "",
    event: Annotated[str, Field(description="SOURCE EVENT. Its data is the dict `event`")] = "",
    where: list[str] | None = None,
) -> str:
    """Keep a script, to run with no model by name, or `every` 1h, by `cron` or on an `event`.
    Prefer it to schedule if code can do the job, as for a watch. The dict `state` starts empty and
    lasts between runs. What it prints is reported; if nothing, nobody is told. Let it raise on
    what it cannot read: you then mend it. What you leave out stays. It asks the owner itself."""
    when: dict[str, Any] = {"every": every, "cron": cron, "event": event, "where": where}
    change = await _draft(
        context,
        when,
        name=name,
        description=description,
        code=code,
        parameters=parameters,
        allow=allow,
    )
    if context.approved_as not in (None, (await _question(context, change, when)).like):
        raise VagusError(
            "Nothing is saved: the routine, or what runs it, has changed since the owner was "
            "asked. Read it again with list_routines."
        )
    await _apply(context, change)
    done = "replaced" if change.before else "saved"
    lines = [f"The routine {change.name} is {done}."]
    deed = f"{'replace' if change.before else 'save'} the routine {change.name}"
    new = None if change.trigger_before else change.trigger_after
    if new:
        lines.append(confirmation(new, context, "set"))
        deed += f", and {context.deed}"
    others = await keeping.triggers_of(context.services.store, change.name)
    lines += [_runs_by(each) for each in others if not (new and each.id == new.id)]
    context.deed = deed
    return "\n".join(lines)
