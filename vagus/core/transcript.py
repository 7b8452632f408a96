"""A transcript is a chain of immutable rows. These are what the rows hold."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cached_property
from typing import Annotated, Literal

from pydantic import Field, JsonValue

from vagus.core.addresses import links_in
from vagus.core.base import JsonObject, Value, unescaped
from vagus.core.model_tools import StepDone
from vagus.core.tools import CallStatus
from vagus.core.weight import weight

# About what a provider wraps a message in.
ROW_WEIGHT = 45


class ToolCall(Value):
    tool: str
    arguments: JsonObject = {}
    provider_id: str | None = None
    problem: str | None = None
    """Why it must not run: its arguments were cut off or are not JSON."""


class Told(Value):
    """Words to the model."""

    kind: Literal["told"] = "told"
    text: str
    role: Literal["note", "order", "correction", "words", "aside", "warning", "conventions"] = (
        "note"
    )
    """`words` are a person's in a chat, and an `aside` is the background that comes before them.
    A `warning` says that a cut is near. `conventions` are those of the work's folder."""
    sub_task: str | None = None
    """The sub-task whose end this reports."""
    attached: str = ""
    """What the files that came with the words say. It is outside text, shown after `text`."""
    images: tuple[str, ...] = ()
    """Artifacts that the model is shown with it."""
    recalled: tuple[str, ...] | None = None
    """The memories that an aside draws on. None if it must leave the view after its turn."""
    in_full: str | None = None
    """Set on an aside that adds to the earlier ones: how it reads without them. One that has
    none takes their place, which starts an epoch."""


class StepOpened(Value):
    kind: Literal["step"] = "step"
    text: str
    step: int
    state: str | None = None
    """On its first opening: the task's state as JSON, which a rewind starts from."""
    reset_point: tuple[str, int] | None = None
    """What format 1 stored in its place: the run and the event at which it had that state."""

    @property
    def can_be_rewound_to(self) -> bool:
        return bool(self.state or self.reset_point)


class ScriptTool(Value):
    tool: str
    positional: tuple[str, ...] = ()
    """The parameters that may be given without their names, in order."""


class RoutineRun(Value):
    """What a script has by being a kept routine."""

    name: str
    trigger: str = ""
    """Whose state it has. Empty if it is run by name."""
    arguments: str = ""
    """A digest of that trigger's. With others it watches something else, and starts afresh."""
    owners_words: str = ""
    """What the owner has seen of its code and its arguments."""
    allow: tuple[str, ...] = ()
    """Grants for its own calls."""


class ScriptBegun(Value):
    """Opens a branch that no model sees, on which a script's turns and their results follow.
    Running the code over that branch again puts the script where it was."""

    kind: Literal["script"] = "script"
    text: str
    """The code."""
    functions: dict[str, ScriptTool] = {}
    arguments: JsonObject = {}
    """The variables that it starts with."""
    zone: str = "UTC"
    dictated: bool = False
    """A person wrote or approved the code."""
    routine: RoutineRun | None = None
    outside: bool = False
    """Its variables hold text that others wrote."""
    private: bool = False


class ScriptTurn(Value):
    """All that a script knew of the world as it ran up to these calls, besides results."""

    begun: str
    """The row that began it."""
    time: datetime
    clean: bool


class Said(Value):
    """The model's turn, or a literal step or a script standing in for one."""

    kind: Literal["said"] = "said"
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    literal: bool = False
    clean: bool = False
    """No outside text had been read when it was written."""
    tainted_by: str | None = None
    """Outside text that came into view just before it, and by no call."""
    carried: dict[str, JsonValue] = {}
    """Opaque reasoning that some providers must be sent back. Never shown."""
    script: ScriptTurn | None = None
    """A script made the calls, and `text` is what it printed."""


class Answered(Value):
    kind: Literal["answered"] = "answered"
    call: str
    status: CallStatus
    text: str
    untouched: bool = False
    """It did not succeed, and its body says that it changed nothing."""
    from_web: bool = False
    """Its text is public, and none of it is the model's own."""
    artifact: str | None = None
    unlocks: tuple[str, ...] = ()
    """Tools to offer from here on."""
    images: tuple[str, ...] = ()
    """Artifacts that the model is shown after it."""
    labels: tuple[str, ...] = ()
    """What each of them is of, such as a file and its page."""
    is_data: bool = False
    """It is for a script, and `text` is JSON."""
    is_lost: bool = False
    """It is for a script, and was done, but what it gave did not arrive. `text` says why."""
    script: str | None = None
    """The last row of the script that the call ran."""
    is_silent: bool = False
    """That script ended well, and printed and returned nothing."""
    web_links: tuple[str, ...] = ()
    """Those in a script's output that pages or searches had given it."""

    @cached_property
    def links(self) -> list[str]:
        return links_in(unescaped(self.text))


class Cut(Value):
    """Stands in for all the rows before it, so loading stops here."""

    kind: Literal["cut"] = "cut"
    kept: tuple["Row", ...]
    summary: str
    notes: tuple[str, ...] = ()
    unlocks: tuple[str, ...] = ()


class Earlier(Value):
    """A copy of one turn of a chat, or of an ended task. The model sees it, and nothing else
    counts it as this task's."""

    kind: Literal["earlier"] = "earlier"
    source: str
    """Whose transcript it is from."""
    kept: tuple["Row", ...]


Content = Annotated[
    Told | StepOpened | Said | Answered | Cut | Earlier | ScriptBegun, Field(discriminator="kind")
]


class Row(Value):
    id: str
    content: Content

    @cached_property
    def weight(self) -> int:
        """Every step measures the whole transcript, so each row is measured once."""
        content = self.content
        if isinstance(content, Earlier):
            return sum(row.weight for row in content.kept)
        if isinstance(content, Said):
            # Signatures are long, and take no room in the window.
            calls = (f"{call.tool}{call.arguments}" for call in content.calls)
            thought = str(content.carried.get("reasoning_content") or "")
            return ROW_WEIGHT + sum(weight(text) for text in (content.text, thought, *calls))
        text = content.summary if isinstance(content, Cut) else content.text
        attached = content.attached if isinstance(content, Told) else ""
        return ROW_WEIGHT + weight(text) + weight(attached)


Cut.model_rebuild()
Earlier.model_rebuild()


class Note(Value):
    """Something for the model to hear, named by its prompt file; a call's result if `call`."""

    prompt: str
    detail: str = ""
    call: str | None = None
    status: CallStatus = "done"
    sub_task: str | None = None


class Cursor(Value):
    """Where a transcript ends. The next activity writes the notes before it does its own work."""

    head: str | None = None
    notes: tuple[Note, ...] = ()

    def note(self, *notes: Note) -> "Cursor":
        return self.but(notes=self.notes + notes)


def call_id(row: str, position: int) -> str:
    return f"{row}-{position}"


def call_place(call: str) -> tuple[str, int]:
    row, _, position = call.rpartition("-")
    return row, int(position)


def in_view(rows: Sequence[Row]) -> list[Row]:
    """The rows that the model sees: what the last cut kept, and all since."""
    if rows and isinstance(cut := rows[0].content, Cut):
        rows = [*cut.kept, *rows[1:]]
    asides = asides_in(rows)
    alone = [at for at, aside in enumerate(asides.values()) if aside.in_full is None]
    stale = set(list(asides)[: max(alone, default=0)])
    return [row for row in rows if row.id not in stale]


def unfolded(rows: Iterable[Row]) -> list[Row]:
    """With the rows that each `Earlier` holds in its place."""
    return [
        each
        for row in rows
        for each in (row.content.kept if isinstance(row.content, Earlier) else [row])
    ]


def asides_in(rows: Iterable[Row]) -> dict[str, Told]:
    """By the id of their rows."""
    told = ((row.id, row.content) for row in rows if isinstance(row.content, Told))
    return {id: content for id, content in told if content.role == "aside"}


def is_warned(chain: Sequence[Row]) -> bool:
    """`chain` begins at the last cut."""
    return any(role_of(row) == "warning" for row in chain)


def role_of(row: Row) -> str:
    return row.content.role if row.content.kind == "told" else row.content.kind


class MadeCall(Value):
    id: str
    step: int
    call: ToolCall
    answer: Answered | None

    @property
    def row(self) -> str:
        return call_place(self.id)[0]

    @property
    def is_done(self) -> bool:
        return self.answer is not None and self.answer.status == "done"


def calls_in(rows: Iterable[Row]) -> list[MadeCall]:
    made: dict[str, tuple[int, ToolCall]] = {}
    answers: dict[str, Answered] = {}
    step = 0
    for row in rows:
        match row.content:
            case StepOpened(step=number):
                step = number
            case Said(calls=calls):
                made |= {call_id(row.id, at): (step, call) for at, call in enumerate(calls)}
            case Answered(call=key) as answer if key in made:
                answers[key] = answer
    return [
        MadeCall(id=key, step=step, call=call, answer=answers.get(key))
        for key, (step, call) in made.items()
    ]


def step_results(calls: Iterable[MadeCall]) -> dict[int, str]:
    """By step: what the model last reported of it."""
    return {
        made.step: str(made.call.arguments.get("result", ""))
        for made in calls
        if made.call.tool == StepDone.tool and made.is_done
    }


def is_quiet(calls: Iterable[MadeCall]) -> bool:
    """Whether the model's last report of a step asks that nobody be told."""
    reports = [made.call for made in calls if made.call.tool == StepDone.tool and made.is_done]
    return bool(reports) and str(reports[-1].arguments.get("quiet")).lower() == "true"
