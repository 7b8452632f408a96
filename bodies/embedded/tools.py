"""A tool for each output, and one that reads everything."""

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field

from bodies.embedded.board import Board
from bodies.embedded.holds import Holds
from bodies.embedded.parts import Gauge, Light, Output, Servo
from bodies.embedded.rules import in_words, levels_in_words
from vagus import Body, CallContext

GROUP = "pins"

Levels = dict[str, bool | float | None]


def add_tools(body: Body, board: Board, holds: Holds) -> None:
    for name, part in board.parts.items():
        if isinstance(part, Output):
            _add_output(body, board, holds, name, part)

    @body.glance
    @body.tool(effect="read", group=GROUP, returns=Levels)
    async def read_pins(call: CallContext) -> str | Levels:
        """Read every sensor, button and output, and see what reflexes hold."""
        if call.scripted:
            return {name: _level(board, holds, name) for name in board.parts}
        states = " ".join(_state(board, holds, name) for name in board.parts)
        held = (f"The reflex {name} holds {levels_in_words(h)}." for name, h in holds.held.items())
        return "\n".join([states, *held])


def _add_output(body: Body, board: Board, holds: Holds, name: str, part: Output) -> None:
    def change(level: float | None, call: CallContext) -> str:
        before, call.untouched = board.level(name), True
        holds.set(name, level)
        call.undo_data = {"level": before}
        return _state(board, holds, name)

    async def restore(before: dict[str, bool | float | None], call: CallContext) -> str:
        # While a reflex holds the output it fails, and may be tried again.
        call.undo_left = before
        return change(before["level"], call)

    async def switch(on: bool, call: CallContext) -> str:
        return change(on, call)

    async def dim(
        on: bool,
        call: CallContext,
        brightness: Annotated[int, Field(ge=0, le=100, description="Percent")] = 100,
    ) -> str:
        return change(on and (brightness if 0 < brightness < 100 else bool(brightness)), call)

    tool: Callable[..., Any] = dim if isinstance(part, Light) and part.dimmable else switch
    does = f"Switch the {type(part).__name__.lower()} {name}."
    if isinstance(part, Servo):
        degrees = Field(ge=part.min_angle, le=part.max_angle, description="Degrees")

        async def turn(angle: Annotated[float, degrees], call: CallContext) -> str:
            return change(angle, call)

        tool, does = turn, f"Turn the servo {name}."
    tool.__doc__ = f"{does} {part.description}".strip()
    effect = "risky" if part.risky else "write"
    body.tool(tool, name=f"set_{name}", effect=effect, group=GROUP, undo=restore)


def _level(board: Board, holds: Holds, name: str) -> bool | float | None:
    return board.level(name) if isinstance(board.parts[name], Output) else holds.readings.get(name)


def _state(board: Board, holds: Holds, name: str) -> str:
    part, value = board.parts[name], _level(board, holds, name)
    if value is None:
        return f"{name} is limp." if isinstance(part, Servo) else f"{name} gives no reading."
    unit = f" {part.unit}" if isinstance(part, Gauge) else "°" if isinstance(part, Servo) else "%"
    return f"{name} is {in_words(value)}{'' if isinstance(value, bool) else unit.rstrip()}."
