"""A trigger is an order to be given later: by a schedule, or by a rule when an event comes."""

from collections.abc import Sequence
from datetime import datetime, timedelta, tzinfo
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from vagus.core.base import Input, JsonObject, Value, one_line, parse
from vagus.core.events import Event, EventPattern
from vagus.core.orders import DEFAULT_AGENT, LiteralCall, Name, Order, Provenance, Steps, Text
from vagus.core.stubs import Tend
from vagus.core.tools import RUN_ROUTINE, RUN_SCRIPT
from vagus.core.views import TaskStatus
from vagus.core.zones import Zone
from vagus.routines.definition import Arguments, RoutineName, spelt_out, step_for
from vagus.triggers.spans import spell_span
from vagus.triggers.timing import Timing

TriggerKind = Literal["schedule", "rule"]
Ending = Literal["reported", "quiet", "failed", "helped", "broke", "missed", "warned"]
"""Of a script's runs, one was `helped` by a model, and one `broke` if none has worked since. One
`missed` if it and all since have kept quiet about a failed call, and one then `warned` of that."""
Phrase = Annotated[str, Field(max_length=200)]
TriggerId = Annotated[
    Annotated[Name, StringConstraints(max_length=64, to_lower=True)] | None,
    Field(description="Chosen by the sender, so that sending it again makes no second one"),
]

REMIND = "remind"
LATE_AFTER = timedelta(minutes=1)
EVENTS_SHOWN = 20
EVENT_CHARACTERS = 8_000


class Wish(Input):
    """What each run does, and with what leave."""

    text: Annotated[Text, Field(max_length=10_000)]
    steps: Steps = ()
    remind: bool = Field(False, description="Only say the text, with no model")
    routine: RoutineName | None = Field(None, description="Run this routine, with no model")
    arguments: Arguments = Field({}, description="The routine's")
    allow: Annotated[tuple[Name, ...], Field(max_length=100)] = ()
    budget: Annotated[float, Field(gt=0)] | None = Field(None, description="US dollars a run")
    folder: Annotated[str, Field(max_length=4_096)] | None = None
    agent: Name = DEFAULT_AGENT
    body: Name | None = Field(None, description="Where results go; by default where the owner is")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.remind and self.steps:
            raise ValueError("a reminder only says its text, so it has no steps")
        if self.routine and (self.remind or self.steps):
            raise ValueError("one that runs a routine has no steps, and is no reminder")
        if self.arguments and not self.routine:
            raise ValueError("arguments are a routine's, and it names none")
        return self

    @property
    def calls(self) -> tuple[LiteralCall, ...]:
        """Its steps, if they are all literal."""
        if self.routine:
            return (step_for(self.routine, self.arguments),)
        calls = tuple(step for step in self.steps if isinstance(step, LiteralCall))
        return calls if len(calls) == len(self.steps) else ()

    @property
    def is_scripted(self) -> bool:
        return any(call.tool in (RUN_ROUTINE, RUN_SCRIPT) for call in self.calls)

    @property
    def needs_model(self) -> bool:
        return not (self.remind or self.calls)


class NewSchedule(Wish):
    id: TriggerId = None
    cron: Phrase | None = None
    every: Phrase | None = None
    at: Phrase | None = None
    zone: Zone | None = None


class NewRule(Wish, EventPattern):
    id: TriggerId = None
    quiet: Annotated[float, Field(ge=0, le=86_400)] = Field(
        2, description="Seconds after a run in which further events are folded"
    )

    @property
    def pattern(self) -> EventPattern:
        return EventPattern(source=self.source, event=self.event, where=self.where)


class Maker(Value):
    """Where a trigger was made, and so whom its runs act for and answer."""

    conversation: str | None = None
    chat: str | None = None
    player: str | None = None
    tainted_by: str | None = None
    """Outside text that a model had read when it made the trigger, unseen by the owner."""
    pinned: bool | None = None
    """Its results stay where it was made. None if that depends on whether it names a body."""
    job: str | None = None
    """The message or the task for which a model made it."""


class LastRun(Value):
    last_task: str | None = None
    last_run: datetime | None = None
    last_event: Event | None = None
    note: str = ""
    """Why it is stopped or held up."""
    echoes: int = 0
    """How many runs in a row were set off just after a rule's own work."""
    held_since: datetime | None = None


class Trigger(Value):
    id: str
    wish: Wish
    maker: Maker = Maker()
    timing: Timing | None = None
    pattern: EventPattern | None = None
    quiet: float = 0
    paused: bool = False
    next_run: datetime | None = None
    progress: LastRun = LastRun()
    request: str = ""
    """A digest of what it was made from, by which a repeat is known."""
    edits: int = 0

    @property
    def kind(self) -> TriggerKind:
        return "schedule" if self.timing else "rule"

    @property
    def is_live(self) -> bool:
        return not self.paused and bool(self.pattern or self.next_run)

    @property
    def follows_owner(self) -> bool:
        pinned = self.wish.body is not None if self.maker.pinned is None else self.maker.pinned
        return not (pinned or self.maker.player)

    def is_like(self, other: "Trigger") -> bool:
        """Whether they do the same, at the same times or events."""
        return self._essence() == other._essence()

    def _essence(self) -> tuple[object, ...]:
        return self.wish, self.maker, self.timing and self.timing.essence, self.pattern, self.quiet


class TriggerInfo(Value):
    id: str
    text: str
    next_run: datetime | None = None
    when: str
    zone: str | None = None
    status: Literal["active", "paused", "ended"]
    note: str = ""
    remind: bool
    routine: str | None = None
    arguments: JsonObject = {}
    allow: tuple[str, ...]
    budget: float | None
    requester: str
    body: str | None
    """None if its results go to where the owner is."""
    folder: str | None = None
    cron: str | None = None
    every: str | None = None
    pattern: EventPattern | None = None
    last_task: str | None
    last_status: TaskStatus | None = None

    @property
    def runs(self) -> str:
        """A sentence to add, if it runs a routine."""
        given = one_line(spelt_out(self.arguments), 300)
        return f" It runs the routine {self.routine}({given})." if self.routine else ""

    def __str__(self) -> str:
        next_run = f"; next on {self.next_run:%A %Y-%m-%d %H:%M}" if self.next_run else ""
        return f"{self.when} ({self.zone}){next_run}" if self.zone else f"When {self.when}"


def tending(trigger: Trigger) -> Tend:
    return Tend(kind=trigger.kind, id=trigger.id, agent=trigger.wish.agent)


def trigger_workflow(trigger: Trigger) -> str:
    return f"{trigger.kind}-{trigger.id}"


def describe(trigger: Trigger, last_status: TaskStatus | None = None) -> TriggerInfo:
    timing, next_run = trigger.timing, trigger.next_run if trigger.is_live else None
    return TriggerInfo(
        id=trigger.id,
        next_run=timing.local(next_run) if timing and next_run else None,
        when=str(timing or trigger.pattern),
        zone=timing.zone if timing else None,
        status="paused" if trigger.paused else "active" if trigger.is_live else "ended",
        note=trigger.progress.note,
        requester=trigger.maker.player or "owner",
        last_task=trigger.progress.last_task,
        last_status=last_status,
        body=None if trigger.follows_owner else trigger.wish.body,
        cron=timing.cron if timing else None,
        every=spell_span(timing.every) if timing and timing.every else None,
        pattern=trigger.pattern,
        routine=trigger.wish.routine,
        arguments=trigger.wish.arguments,
        **trigger.wish.model_dump(include={"text", "remind", "allow", "budget", "folder"}),
    )


def order_for(
    trigger: Trigger, task: str, remark: str = "", source: str | None = None, times: int = 1
) -> Order:
    """Its steps come so many `times` over."""
    wish, maker = trigger.wish, trigger.maker
    text = f"{wish.text}\n\n{remark}".strip()
    reminder = LiteralCall(tool=REMIND, arguments={"text": text}, text="Remind")
    origin = Provenance(
        conversation=maker.conversation,
        tainted_by=source or maker.tainted_by,
        accepted=wish.remind,
        trigger=trigger.id,
    )
    fields = dict(wish) | {
        "id": task,
        "text": text,
        "steps": (reminder,) if wish.remind else (wish.calls or wish.steps) * times,
        # Another agent's triggers take turns with the rest of its avatar's work.
        "stack": trigger_workflow(trigger) if wish.agent == DEFAULT_AGENT or wish.remind else None,
        "chat": maker.chat,
        "player": maker.player,
        "origin": origin,
    }
    del fields["remind"], fields["routine"], fields["arguments"]
    return parse(Order, fields, "The order")


def order_when_due(trigger: Trigger, due: datetime, now: datetime) -> Order:
    assert trigger.timing
    local = trigger.timing.local(due)
    late = f"(Late: it was due on {local:%Y-%m-%d at %H:%M}.)" if now - due > LATE_AFTER else ""
    return order_for(trigger, f"{trigger.id}-{due:%Y%m%dT%H%M%SZ}", late)


def fold(events: Sequence[Event], last: Event | None, quiet: float) -> list[Event]:
    """Without those that only say again what the one before them said."""
    kept: list[Event] = []
    if last in events:
        # A failed run has handed them back, so it is not the one before them.
        last = None
    for event in events:
        if not (last and event.repeats(last, quiet)):
            kept.append(last := event)
    return kept


def account_of(events: Sequence[Event], zone: tzinfo) -> tuple[str, bool]:
    """The events in words, and whether that is the whole of them."""
    shown = events[-EVENTS_SHOWN:]
    room = EVENT_CHARACTERS // len(shown)
    lines = [f"{e.time.astimezone(zone):%Y-%m-%d %H:%M:%S} {e.data_text[:room]}" for e in shown]
    times = f", {len(events)} times" if events[1:] else ""
    is_whole = shown == events and all(len(event.data_text) <= room for event in shown)
    return "\n".join([f"Set off by {events[0].label}{times}:", *map(str.strip, lines)]), is_whole
