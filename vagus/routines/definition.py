"""What a kept script is, and how it is given its variables."""

import json
import keyword
import re
from typing import Annotated

from pydantic import AfterValidator, Field, JsonValue

from vagus.core.base import Input, JsonObject, one_line
from vagus.core.orders import DEFAULT_AGENT, LiteralCall, Name, Requester, Text
from vagus.core.recipients import texts_in
from vagus.core.tools import RUN_ROUTINE
from vagus.errors import VagusError
from vagus.tasks.learning import Routine

STATE, EVENT = "state", "event"
MAX_CHARACTERS = 100_000
"""Of its code, of its arguments and of its state, each."""

_KINDS: tuple[tuple[type | tuple[type, ...], str], ...] = (
    (bool, "true or false"),
    ((int, float), "a number"),
    (str, "text"),
    (list, "a list"),
    (dict, "an object"),
)


def spelt(name: str) -> str:
    return "-".join(name.lower().split())


def _is_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w-]{0,63}", spelt(name)):
        raise ValueError("use 1 to 64 letters, digits, _ and -")
    return spelt(name)


def _fits(arguments: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if len(json.dumps(arguments, ensure_ascii=False)) > MAX_CHARACTERS:
        raise ValueError(f"they hold at most {MAX_CHARACTERS:,} characters; read data with a tool")
    return arguments


def _are_variables(parameters: dict[str, JsonValue]) -> dict[str, JsonValue]:
    for name in parameters:
        if not name.isidentifier() or keyword.iskeyword(name):
            raise ValueError(f"{one_line(name, 40)!r} cannot be a variable in Python")
        if name in (STATE, EVENT):
            raise ValueError(f"every routine has `{name}` already; leave it out")
    return parameters


def _has_code(code: str) -> str:
    if not code.strip() or "\0" in code:
        raise ValueError("is empty, or is not text")
    return re.sub(r"\r\n?", "\n", code.removeprefix("\ufeff"))


RoutineName = Annotated[str, AfterValidator(_is_name)]
Arguments = Annotated[JsonObject, AfterValidator(_fits)]


class RoutineSource(Input):
    description: Annotated[Text, Field(max_length=1_000)]
    code: Annotated[str, Field(max_length=MAX_CHARACTERS), AfterValidator(_has_code)]
    parameters: Annotated[Arguments, AfterValidator(_are_variables)] = Field(
        {}, description="Each with its default, or with null if it must be given"
    )
    allow: Annotated[tuple[Name, ...], Field(max_length=100)] = Field(
        (), description="Tools that its code may use unasked"
    )


class NewRoutine(RoutineSource):
    name: RoutineName

    def kept(self, agent: str = DEFAULT_AGENT) -> Routine:
        return Routine(
            id=self.name,
            agent=agent,
            requester=Requester(),
            goal=self.description,
            steps=(step_for(self.name, {}),),
            code=self.code,
            parameters=self.parameters,
            allow=self.allow,
        )


class RoutineOrder(Input):
    """To run one by name."""

    arguments: Arguments = {}
    id: Name | None = None
    folder: Annotated[str, Field(max_length=4_096)] | None = None


def step_for(name: str, arguments: JsonObject) -> LiteralCall:
    given: JsonObject = {"arguments": arguments} if arguments else {}
    return LiteralCall(
        tool=RUN_ROUTINE, arguments={"name": name} | given, text=f"Run the routine {name}"
    )


def spelt_out(arguments: JsonObject) -> str:
    return ", ".join(f"{k}={json.dumps(v, ensure_ascii=False)}" for k, v in arguments.items())


def signature(routine: Routine) -> str:
    shown = (
        name if default is None else spelt_out({name: default})
        for name, default in routine.parameters.items()
    )
    return f"{routine.id}({', '.join(shown)})"


def bound(routine: Routine, arguments: JsonObject) -> JsonObject:
    """A value for each parameter. An `event` may be given too, to try a rule's routine."""
    defaults = routine.parameters
    usage = f"It is {one_line(signature(routine), 500)}."
    if unknown := [name for name in arguments if name not in (*defaults, EVENT)]:
        raise VagusError(f"The routine has no parameter {one_line(unknown[0], 40)}. {usage}")
    values = defaults | {name: value for name, value in arguments.items() if value is not None}
    if missing := [name for name, value in values.items() if value is None]:
        raise VagusError(f"The routine needs a value for {', '.join(missing)}. {usage}")
    for name, value in values.items():
        if (kind := _kind(defaults.get(name, {}))) not in (None, _kind(value)):
            raise VagusError(f"The routine's {name} must be {kind}. {usage}")
    return values


def _kind(value: JsonValue) -> str | None:
    return next((words for kind, words in _KINDS if isinstance(value, kind)), None)


def words_of(code: str, *arguments: JsonObject) -> str:
    """As a text in which addresses can be found, which a quote would run into."""
    return "\n".join([re.sub(r"""['"]|\\[nt]?""", " ", code), *texts_in(list(arguments))])
