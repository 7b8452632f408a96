"""What people send: orders, and their answers to a task's requests."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Discriminator, Field, Tag, field_validator, model_validator

from vagus.core.base import Input, JsonObject, Value, one_line
from vagus.core.tools import ASK_MODEL, DELEGATE

DEFAULT_AGENT = "vagus"
DEFAULT_STACK = "main"
LOCAL_DESKTOP = "desktop"
LAST_TASK = "last"
OWN_VOICE = "(own goals)"
MAX_TEXT = 20_000
MAX_STEPS = 5_000
MAX_ORDER_BYTES = 1_000_000

_WORTH_NAMING = (ASK_MODEL, DELEGATE, "web_search")


def _is_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.:@+-]{0,127}", name):
        raise ValueError("use 1 to 128 letters, digits and . _ - : @ +, starting with no symbol")
    return name


def _has_words(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty; say in words what should be done")
    if "\0" in text:
        raise ValueError("holds a NUL character; send plain text")
    return text.strip()


Name = Annotated[str, AfterValidator(_is_name)]
Text = Annotated[str, Field(max_length=MAX_TEXT), AfterValidator(_has_words)]


class LiteralCall(Input):
    """A step that needs no model."""

    tool: Annotated[str, Field(min_length=1, max_length=200)]
    arguments: JsonObject = {}
    text: Text | None = None


Step = Annotated[
    Annotated[Text, Tag("text")] | Annotated[LiteralCall, Tag("call")],
    Discriminator(lambda step: "text" if isinstance(step, str) else "call"),
]
Steps = Annotated[tuple[Step, ...], Field(max_length=MAX_STEPS)]


def describe_call(tool: str, arguments: JsonObject) -> str:
    match tool, arguments:
        case "run_script", {"code": str(code)}:
            return one_line(f"{tool}: {_gist(code)}", 160)
        case "delegate", {"goals": [str(first), *others]}:
            more = f"{len(others) + 1:,} goals, the first: " if others else ""
            return one_line(f"{tool}: {more}{first}", 160)
        case "save_routine", {"code": str(), **rest}:
            arguments = rest
    shown = ", ".join(f"{name}={value!r}" for name, value in arguments.items())
    return one_line(f"{tool}({shown})", 160)


def _gist(code: str) -> str:
    """Its opening comment or its only line, or else its length and the main tools in it."""
    first, *rest = code.strip().splitlines() or [""]
    if not rest or (first.startswith("# ") and first[2:].strip()):
        return first.removeprefix("# ")
    called = dict.fromkeys(re.findall(r"\b\w+(?=\()", code))
    tools = [name for name in called if "__" in name.strip("_") or name in _WORTH_NAMING]
    return f"{len(rest) + 1:,} lines" + (f" that call {', '.join(tools)}" if tools else "")


def step_text(step: Step) -> str:
    if isinstance(step, str):
        return one_line(step, MAX_TEXT)
    return one_line(step.text) if step.text else describe_call(step.tool, step.arguments)


class Provenance(Input):
    """What an order inherits from the chat or the contemplation that gave it."""

    conversation: str | None = None
    tainted_by: str | None = None
    has_private: bool = False
    confined: bool = False
    unknown_outcomes: tuple[str, ...] = ()
    own_bodies: tuple[str, ...] = ()
    """Set when the agent chose the goal itself: all that it may reach."""
    message: str | None = None
    """The message in chat that led to it."""
    handed: tuple[str, ...] = ()
    """The calls of that chat which its steps are."""
    chat_row: str | None = None
    """Where that chat's transcript stood."""
    done: Annotated[int, Field(ge=0)] = 0
    """How many of its steps were done before it came here."""
    accepted: bool = False
    """A guest's order that has been judged already."""
    trigger: str | None = None
    """The schedule or the event rule that gave it."""


class Worded(Input):
    """It may be given as just its `text`."""

    @model_validator(mode="before")
    @classmethod
    def _from_plain_text(cls, data: Any) -> Any:
        return {"text": data} if isinstance(data, str) else data


class Order(Worded):
    text: Text
    id: Name | None = None
    steps: Steps = ()
    stack: Name | None = None
    after: Name | None = None
    continues: Name | None = Field(None, description="An ended task to follow up, or `last`")
    body: Name | None = Field(None, description="The body it was given on; the result goes there")
    chat: Annotated[str, Field(max_length=200)] | None = None
    player: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    folder: Annotated[str, Field(max_length=4096)] | None = None
    allow: Annotated[tuple[Name, ...], Field(max_length=100)] = ()
    budget: Annotated[float, Field(gt=0)] | None = Field(None, description="US dollars")
    agent: Name | None = Field(None, description="Over REST, the agent that is to take it")
    origin: Provenance | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.player and not self.body:
            raise ValueError("an order with a player must also name the body they spoke through")
        if self.origin and self.origin.done and self.origin.done >= len(self.steps):
            raise ValueError("origin.done must leave a step to do")
        if self.after and self.after == self.id:
            raise ValueError("a task cannot come after itself")
        if self.continues and self.continues == self.id:
            raise ValueError("a follow-up needs an id of its own")
        if len(self.model_dump_json().encode()) > MAX_ORDER_BYTES:
            raise ValueError(f"an order holds at most {MAX_ORDER_BYTES:,} bytes; split it")
        return self


class Requester(Value):
    """Whom a task acts for. Sub-tasks and replacements inherit it."""

    kind: Literal["owner", "guest", "agent"] = "owner"
    name: str = "owner"
    bodies: tuple[str, ...] = ()
    """All that a guest or an agent's own goal may reach."""

    @property
    def body(self) -> str | None:
        """With `speaker`, whose memories these are. None for the owner's."""
        return None if self.kind == "owner" else self.bodies[0]

    @property
    def speaker(self) -> str | None:
        return {"owner": None, "guest": self.name, "agent": OWN_VOICE}[self.kind]


DecisionKind = Literal[
    "REVISE_STEPS", "ADD_SUB_TASK", "REPLACE_TASK", "DISCARD_TASK", "REJECT_REQUEST"
]


class Decision(Input):
    """The answer to a help request."""

    decision: DecisionKind
    steps: Steps = ()
    goal: Text | None = None
    guidance: Annotated[str, Field(max_length=MAX_TEXT)] = ""
    request: str | None = Field(None, description="The help request; by default the open one")

    @field_validator("decision", mode="before")
    @classmethod
    def _any_case(cls, decision: Any) -> Any:
        return decision.upper().replace("-", "_") if isinstance(decision, str) else decision

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.decision == "REVISE_STEPS" and not self.steps:
            raise ValueError("REVISE_STEPS needs steps")
        if self.decision in ("ADD_SUB_TASK", "REPLACE_TASK") and not self.goal:
            raise ValueError(f"{self.decision} needs a goal")
        return self


class Answer(Input):
    """The owner's answer to an approval request."""

    call: str
    answer: Literal["allow", "task", "always", "deny"] = "allow"
    reason: Annotated[str, Field(max_length=2_000)] = ""
    starting: Annotated[str, Field(min_length=1, max_length=1_000)] | None = Field(
        None, description="With `always`: allow every command that starts so, in that folder"
    )


class Retry(Input):
    """Have a waiting task try again; at a spending limit, with a fresh allowance."""

    budget: Annotated[float, Field(gt=0)] | None = Field(None, description="US dollars in all")


class Remark(Worded):
    """A person's words to a running task: a correction, or the reply to its question."""

    text: Annotated[Text, Field(max_length=4_000)]
    question: str | None = Field(
        None, description="The question replied to; by default the open one"
    )
    tainted_by: str | None = Field(None, description="Outside text that the chat had read")
