"""Tools for what is to be done later: schedules and event rules."""

from typing import Annotated, Any, Literal

from pydantic import Field

from activities.tools.builtins.context import BrainContext
from activities.tools.builtins.offer import Situation, built_in, in_chat, never
from activities.tools.builtins.waiting import Where, wait_for_event
from activities.tools.toolbox import Toolbox
from vagus.core.base import digest, one_line, parse
from vagus.core.scope import Scope
from vagus.core.tools import ToolSpec
from vagus.errors import VagusError
from vagus.routines.definition import spelt
from vagus.routines.keeping import require_script
from vagus.sdk.context import NeedsApproval
from vagus.triggers.editing import RuleEdit, ScheduleEdit
from vagus.triggers.moments import span_from_now
from vagus.triggers.spans import spell_span
from vagus.triggers.types import Maker, NewRule, NewSchedule, Trigger, describe

Here = Annotated[bool, Field(description="Only if they ask for it in this very chat or group")]
# Not a boolean: models fill one that they do not need with false, which would be a change.
Does = Literal["same", "remind", "order"]

Arguments = dict[str, Any] | None

OF_A_ROUTINE = ("routine", "arguments")
EVENTS_NAMED = 12
LISTED_CHARACTERS = 10_000


def _may_schedule(asked: Situation) -> bool:
    """A schedule's own run must not set itself again."""
    return not asked.scope.trigger and asked.scope.requester.kind != "agent"


def with_likely_events(spec: ToolSpec, subject: str, toolbox: Toolbox) -> ToolSpec:
    """A tool that takes an event is told the likeliest that there are."""
    if spec.name not in (on_event.__name__, wait_for_event.__name__):
        return spec
    kinds = toolbox.catalogue.event_ranking
    lines = [
        f"{name}: {one_line(kinds.descriptions[name], 250)}"
        for name in kinds.likeliest(subject, EVENTS_NAMED)
    ]
    listed = "\n".join([spec.description, "Source and event:", *lines, "webhook NAME"])
    return spec.but(description=listed)


def _taint(context: BrainContext) -> str | None:
    return context.scope.tainted_by if context.tainted and not context.approved else None


def inherited(context: BrainContext, asked: object, here: bool) -> tuple[dict[str, object], Maker]:
    """The same request twice for one message or task has one id, and so is one trigger."""
    scope, kind = context.scope, context.scope.requester.kind
    if kind == "agent":
        raise VagusError("Only people can set a schedule or a rule.")
    job = scope.message or scope.family
    maker = Maker(
        conversation=scope.conversation,
        chat=scope.chat,
        player=scope.requester.name if kind == "guest" else None,
        tainted_by=_taint(context),
        pinned=here and bool(scope.conversation or scope.body),
        job=job,
    )
    place = {"agent": scope.agent, "body": scope.body, "folder": scope.folder}
    return {"id": digest(job, asked)[:8], **place}, maker


def _running(routine: str, arguments: Arguments) -> dict[str, Any]:
    given = {"routine": routine.strip(), "arguments": arguments}
    return {name: value for name, value in given.items() if value}


def _named(trigger: Trigger) -> str:
    kind = "reminder" if trigger.timing and trigger.wish.remind else trigger.kind
    return f"the {kind} “{one_line(trigger.wish.text, 120)}”"


def confirmation(trigger: Trigger, context: BrainContext, done: Literal["set", "changed"]) -> str:
    context.unlocks.append(edit_schedule.__name__)
    info = describe(trigger)
    context.deed = f"{'set' if done == 'set' else 'edit'} {_named(trigger)}: {one_line(str(info))}"
    state = "" if info.status == "active" else f" It is {info.status}."
    is_here = trigger.maker.conversation == context.scope.conversation
    pinned = "here" if is_here else f"on {info.body or 'the web app and the terminal'}"
    where = "where the owner last spoke" if trigger.follows_owner else pinned
    return (
        f"{trigger.kind.capitalize()} {trigger.id} is {done}: {info}.{info.runs}{state} "
        f"Its results will be reported {where}."
    )


async def _take_back(swap: tuple[Trigger, bool], context: BrainContext) -> str:
    trigger, is_set = swap
    triggers = context.services.triggers
    if not is_set:
        await triggers.add(trigger)
        context.undo_data = trigger, True
    elif current := await context.services.store.triggers.get(trigger.id):
        await triggers.remove(current)
        context.undo_data = current, False
    return f"The {trigger.kind} {trigger.id} is {'removed' if is_set else 'set again'}."


async def _leave_of(routine: str | None, context: BrainContext) -> tuple[str, ...]:
    if not routine or context.scope.requester.kind != "owner":
        return ()
    return (await require_script(context.services.store, routine)).allow


async def _check_routine(routine: str, context: BrainContext) -> NeedsApproval | None:
    """What the owner allowed a routine was for the arguments and the times that they saw."""
    if not (leave := await _leave_of(routine, context)):
        return None
    # As for a secret, leave to use this tool is not enough: it would lend the routine's.
    return NeedsApproval(unasked(leave), secret=True)


def unasked(tools: tuple[str, ...]) -> str:
    return (
        f"In every run the routine may use {', '.join(tools)} unasked, "
        "even with what it takes from a page or an event."
    )


@built_in(
    effect="write",
    sends=True,
    resumable=True,
    check=_check_routine,
    undo=_take_back,
    offered=_may_schedule,
    for_strong=OF_A_ROUTINE,
)
async def schedule(
    text: str,
    context: BrainContext,
    remind: Annotated[bool, Field(description="Only say the text to them")] = False,
    at: Annotated[str, Field(description="Once: 8pm, friday 9:00, 2030-05-01 08:30, in 20m")] = "",
    cron: Annotated[str, Field(description="Weekdays at 8 is 0 8 * * 1-5")] = "",
    every: Annotated[str, Field(description="As in 2h")] = "",
    zone: Annotated[str, Field(description="Only if they name one")] = "",
    here: Here = False,
    routine: str = "",
    arguments: Arguments = None,
) -> str:
    """Set a reminder, or an order for later or again and again. Tell them its zone and next run.
    A run sees the last one's result and can stay quiet, as for "only if it changed"."""
    # In one spelling, so that a later try is known as the same although it means a later time.
    at = f"in {spell_span(span)}" if (span := span_from_now(at)) else at
    asked = {"text": text, "remind": remind, "at": at, "cron": cron, "every": every, "zone": zone}
    asked |= _running(routine, arguments)
    place, maker = inherited(context, asked, here)
    given = {name: value for name, value in asked.items() if value}
    new = parse(NewSchedule, place | given, "The schedule")
    made = await context.services.triggers.add_schedule(new, maker)
    context.undo_data = made, True
    return confirmation(made, context, "set")


@built_in(
    effect="write",
    sends=True,
    resumable=True,
    group="events",
    check=_check_routine,
    undo=_take_back,
    offered=in_chat,
    for_strong=OF_A_ROUTINE,
)
async def on_event(
    source: str,
    event: str,
    text: str,
    context: BrainContext,
    where: Where = (),
    remind: Annotated[bool, Field(description="Only say the text to them")] = False,
    here: Here = False,
    routine: str = "",
    arguments: Arguments = None,
) -> str:
    """Make a rule: each time this event comes, the text is given as an order."""
    asked = {"source": source, "event": event, "text": text, "where": where, "remind": remind}
    asked |= _running(routine, arguments)
    place, maker = inherited(context, asked, here)
    new = parse(NewRule, place | asked, "The rule")
    made = await context.services.triggers.add_rule(new, maker)
    context.undo_data = made, True
    return confirmation(made, context, "set")


@built_in(effect="read", offered=in_chat)
async def list_schedules(context: BrainContext) -> str:
    """List their schedules, reminders and event rules. You can then edit, pause or remove one."""
    theirs = [each for each in await _theirs(context) if each.is_live or each.paused]
    context.outside = any(each.maker.tainted_by for each in theirs)
    context.unlocks += [steer_schedule.__name__, edit_schedule.__name__]
    room = max(LISTED_CHARACTERS // (len(theirs) or 1), 150)
    lines = (
        f"{info.id} ({info.status}): {one_line(info.text, room)}.{info.runs} {info}"
        for info in map(describe, theirs)
    )
    return "\n".join(lines) or "There are none."


async def _check_edit(
    id: str,
    text: str,
    does: Does,
    where: tuple[str, ...],
    routine: str,
    arguments: Arguments,
    context: BrainContext,
) -> NeedsApproval | None:
    """What the owner allowed was for the words and the events that they saw."""
    trigger = await _their(id, context)
    wish, pattern = trigger.wish, trigger.pattern
    is_reworded = text.strip() not in ("", wish.text)
    is_other_work = (
        is_reworded
        or (wish.remind and does == "order")
        or (pattern and where not in ((), pattern.where))
        or _running(routine, arguments)
    )
    usual_budget = context.services.live.settings.limits.max_task_cost
    to_run = None if routine == "none" else routine.strip() or wish.routine
    allowed = (*wish.allow, *await _leave_of(to_run, context))
    leave = [f"use {', '.join(allowed)} unasked"] if allowed else []
    if wish.folder not in (None, context.scope.folder):
        leave.append(f"change {wish.folder} unasked")
    if wish.budget and wish.budget > usual_budget:
        leave.append(f"spend ${wish.budget:g} a run")
    reasons = [f"It may {' and '.join(leave)}, and would keep that."] if leave else []
    if wish.steps and is_reworded:
        reasons.append("The new words would replace its steps.")
    elif wish.steps and to_run:
        reasons.append("The routine would replace its steps.")
    if not (is_other_work and reasons):
        return None
    change = f"It changes what the {trigger.kind} “{one_line(wish.text, 80)}” does."
    return NeedsApproval(" ".join([change, *reasons]))


async def _take_edit_back(swap: tuple[Trigger, Trigger], context: BrainContext) -> str:
    before, after = swap
    triggers = context.services.triggers
    current = await triggers.require(after.kind, after.id)
    # A repeat finds it taken back already.
    is_unchanged = current.is_like(after) or current.is_like(before)
    if not (is_unchanged and (restored := await triggers.replace(current, before))):
        raise VagusError(f"The {after.kind} {after.id} has been edited since, so it stays.")
    context.undo_data = current, restored
    passed = "" if restored.is_live or restored.paused else " Its time has passed."
    return f"The {after.kind} {after.id} is as it was: {describe(restored)}.{passed}"


@built_in(
    effect="write",
    sends=True,
    check=_check_edit,
    undo=_take_edit_back,
    offered=in_chat,
    for_strong=OF_A_ROUTINE,
)
async def edit_schedule(
    id: str,
    context: BrainContext,
    text: str = "",
    does: Does = "same",
    at: str = "",
    cron: str = "",
    every: str = "",
    zone: str = "",
    where: Annotated[tuple[str, ...], Field(description="A rule's conditions, or none")] = (),
    reports: Literal["same", "here", "wherever they are"] = "same",
    routine: Annotated[str, Field(description="Or none")] = "",
    arguments: Arguments = None,
) -> str:
    """Change a schedule, a reminder or an event rule, by its id. Give only what changes."""
    if context.scope.trigger:
        raise VagusError("A run of a schedule or a rule cannot edit one.")
    old, triggers = await _their(id, context), context.services.triggers
    asked = {"text": text, "at": at, "cron": cron, "every": every, "zone": zone, "where": where}
    given: dict[str, object] = {name: value for name, value in asked.items() if value}
    if does != "same":
        given["remind"] = does == "remind"
    if where == ("none",):
        given["where"] = ()
    is_reworded = text.strip() not in ("", old.wish.text)
    if is_reworded:
        given["steps"] = ()
    given |= {"routine": None} if routine == "none" else _running(routine, arguments)
    if arguments and spelt(routine) in ("", old.wish.routine):
        given["arguments"] = old.wish.arguments | arguments
    if not given and reports == "same":
        raise VagusError("Give what should change.")
    edit = parse(ScheduleEdit if old.timing else RuleEdit, given, f"The edit of a {old.kind}")
    new = await triggers.edited(old, edit)
    is_all_new = is_reworded and not new.wish.arguments
    tainted_by = _taint(context) or (None if is_all_new else old.maker.tainted_by)
    new = new.but(maker=new.maker.but(tainted_by=tainted_by))
    if reports == "here":
        new = _pinned(new, context.scope)
    elif reports != "same":
        new = new.but(maker=new.maker.but(pinned=False))
    if (stored := await triggers.replace(old, new)) is None:
        raise VagusError("It was changed just now. List them again.")
    context.undo_data = old, stored
    return confirmation(stored, context, "changed")


def _pinned(trigger: Trigger, scope: Scope) -> Trigger:
    wish = trigger.wish
    if wish.folder and wish.body != scope.body:
        raise VagusError("It works in another device's folder, so it cannot be tied to this one.")
    maker = trigger.maker.but(conversation=scope.conversation, chat=scope.chat, pinned=True)
    return trigger.but(wish=wish.but(body=scope.body), maker=maker)


@built_in(effect="write", sends=True, offered=in_chat)
async def steer_schedule(
    id: str, action: Literal["pause", "resume", "remove"], context: BrainContext
) -> str:
    """Steer a schedule, a reminder or an event rule, by its id."""
    trigger, triggers = await _their(id, context), context.services.triggers
    steer = {"pause": triggers.pause, "resume": triggers.resume, "remove": triggers.remove}[action]
    await steer(trigger)
    context.deed = f"{action} {_named(trigger)}"
    return f"Done: {action} {trigger.kind} {trigger.id}."


async def _their(id: str, context: BrainContext) -> Trigger:
    for trigger in await _theirs(context):
        if trigger.id == id.strip().lower():
            return trigger
    raise VagusError(f"There is none with the id {one_line(id, 40)}. List them first.")


async def _theirs(context: BrainContext) -> list[Trigger]:
    store, who = context.services.store.triggers, context.scope.requester
    if who.kind == "agent":
        return []
    found = await (store.of_guest(who.bodies[0], who.name) if who.kind == "guest" else store.all())
    # A guest's words would make all that follows in the owner's chat need approval.
    return [each for each in found if who.kind == "guest" or not each.maker.player]


@built_in(effect="read", confines=True, offered=never)
async def remind(text: str) -> str:
    """The one step of a reminder, whose result is its text."""
    return text
