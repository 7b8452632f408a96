"""One script in Monty. It is given its results and its clock, so the same turns over again put it
in the same place: that is how it outlives its process, and an upgrade of Monty."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic_monty import (
    AsyncFunctionSnapshot,
    AsyncFutureSnapshot,
    AsyncSnapshot,
    ExternalResult,
    ExternalReturnValue,
    MontyComplete,
    MontyError,
)

from activities.tools.scripts.adapting import adapted
from activities.tools.scripts.clock import Clock
from activities.tools.scripts.errors import LimitError, explained, was_killed
from activities.tools.scripts.prelude import CALL, PAUSE, WAKE, prelude
from activities.tools.scripts.process import killer_of, monty
from activities.tools.scripts.signatures import python_parameters
from activities.tools.scripts.values import Export, as_result, with_ids
from vagus.core.loop import MOST_SIDE_BY_SIDE
from vagus.core.transcript import Answered, ScriptBegun, ScriptTurn, ToolCall
from vagus.sdk.results import as_json

MAX_OUTPUT = 1_000_000
MAX_PRINTED = 50_000_000
MAX_ARGUMENTS = 4_000_000
MAX_TRAFFIC = 256_000_000
"""Characters, of all its arguments and results together."""
# Each of a turn's calls reads the whole row that holds them.
TURN_CHARACTERS = 200_000
# Looks at the clock, empty sleeps and the like in one turn. Each restarts Monty's own time limit.
MOST_IDLE_REQUESTS = 20_000

SLEEP = "sleep"

_NOTHING = ExternalReturnValue(return_value=None)
_FLOODS = f"It printed over {MAX_PRINTED:,} characters. Is a loop endless?"
_SPINS = (
    "It loops with no call and no sleep. Its clock moves only at those: to wait, use asyncio.sleep."
)


class Wanted(NamedTuple):
    future: int
    call: ToolCall
    size: int
    clean: bool


@dataclass(frozen=True)
class Ending:
    returned: str = ""
    error: str | None = None
    was_killed: bool = False
    """Its process died, perhaps through no fault of its own, so another may get further."""


class Interpreter:
    def __init__(self, id: str, begun: ScriptBegun, max_calls: int) -> None:
        self.id, self.begun, self._max_calls = id, begun, max_calls
        self._clock = Clock(begun.zone)
        self._resources = AsyncExitStack()
        self._paused: AsyncFutureSnapshot | AsyncFunctionSnapshot | None = None
        self._backlog: deque[Wanted] = deque()
        self._handed_out: list[Wanted] = []
        self._printed: list[str] = []
        self._calls = self._traffic = self._output = 0
        self.ending: Ending | None = None

    async def close(self) -> None:
        await self._resources.aclose()

    async def go_on(self, turn: ScriptTurn, answers: Sequence[Answered]) -> None:
        """Run until it needs more results. `answers` are to the calls that it last handed out."""
        self._turn = turn
        self._clock.set(turn.time)
        try:
            await self._run(self._start() if self._paused is None else self._resume(answers))
        except LimitError as error:
            self.ending = Ending(error=str(error))
        except MontyError as error:
            if self._output > MAX_PRINTED:
                self.ending = Ending(error=_FLOODS)
            elif isinstance(exit := error.exception(), SystemExit) and not str(exit):
                self.ending = Ending()
            else:
                text = explained(error, self.begun.text)
                self.ending = Ending(error=text, was_killed=was_killed(error))

    async def variable(self, name: str) -> object:
        """Of a script that has ended. Raises MontyError."""
        return await self._session.feed_run(f"_plain({name})")

    def take_output(self) -> str:
        printed, self._printed = "".join(self._printed), []
        return printed

    def take_calls(self) -> tuple[tuple[ToolCall, ...], bool]:
        """The next calls, and whether they were made before any outside text was read."""
        out: list[Wanted] = []
        self._handed_out = out
        if isinstance(self._paused, AsyncFunctionSnapshot):
            return self._sleep(self._paused.call_id), True
        if not self._backlog:
            return self._sleep(), True
        clean, size = self._backlog[0].clean, 0
        while self._backlog and len(out) < MOST_SIDE_BY_SIDE and size < TURN_CHARACTERS:
            if self._backlog[0].clean != clean:
                break
            out.append(self._backlog.popleft())
            size += out[-1].size
        return tuple(each.call for each in out), clean

    def _sleep(self, future: int | None = None) -> tuple[ToolCall]:
        self._calls += 1
        until = self._clock.alarm(future)
        assert until
        return (ToolCall(tool=SLEEP, arguments={"until": until.isoformat()}),)

    async def _start(self) -> AsyncSnapshot:
        policy = {
            "datetime": "call_host",
            "sleep": "call_host",
            "timezone": self._clock.zone,
            "random_start": {"seed": self.id},
        }
        code = await asyncio.to_thread(adapted, self.begun.text)
        self._session = await self._resources.enter_async_context(monty(os_policy=policy))
        self._kill = killer_of(self._session)
        await self._session.feed_run(prelude(self.begun.functions))
        return await self._session.feed_start(
            code, inputs=self.begun.arguments, print_callback=self._print
        )

    async def _resume(self, answers: Sequence[Answered]) -> AsyncSnapshot:
        assert self._paused
        self._count(sum(len(answer.text) for answer in answers), 0)
        if isinstance(self._paused, AsyncFunctionSnapshot) or not self._handed_out:
            return self._paused
        pairs = zip(self._handed_out, answers, strict=True)
        return await self._paused.resume(
            {each.future: as_result(each.call.tool, answer) for each, answer in pairs}
        )

    async def _run(self, first: Awaitable[AsyncSnapshot]) -> None:
        at, requests, calls_before = await first, 0, self._calls
        while not isinstance(at, MontyComplete):
            requests += 1
            if requests - (self._calls - calls_before) > MOST_IDLE_REQUESTS:
                raise LimitError(_SPINS)
            if (following := await self._after(at)) is None:
                assert isinstance(at, AsyncFutureSnapshot | AsyncFunctionSnapshot)
                self._paused = at
                return
            at = following
        if self._backlog:
            dropped = f"[It ended before {len(self._backlog):,} of its calls were made.]\n"
            self._printed.append(dropped)
        self.ending = _ending_with(at.output)

    async def _after(self, at: AsyncSnapshot) -> AsyncSnapshot | None:
        """None if it must wait for results, or for a later time."""
        assert not isinstance(at, MontyComplete)
        if isinstance(at, AsyncFutureSnapshot):
            if woken := self._clock.take_woken():
                return await at.resume(dict.fromkeys(woken, _NOTHING))
            if not (self._backlog or self._clock.alarm()):
                raise LimitError("It waits for a semaphore or a lock that nothing will release.")
            return None
        if not isinstance(at, AsyncFunctionSnapshot):
            return await at.resume()
        if at.is_os_function and at.function_name == "time.sleep":
            self._clock.sleep(at.call_id, at.args[0])
            return await at.resume(_NOTHING) if self._clock.wakes(at.call_id) else None
        answer = self._from_system(at) if at.is_os_function else self._from_host(at)
        return await (at.resume(answer) if answer else at.resume_not_handled())

    def _from_system(self, asked: AsyncFunctionSnapshot) -> ExternalResult | None:
        """None for files, the environment and all else that a script does not have."""
        if asked.function_name == "asyncio.sleep":
            self._clock.sleep(asked.call_id, asked.args[0])
            return {"future": ...}
        reading = self._clock.reading(asked.function_name, asked.args)
        return None if reading is None else {"return_value": reading}

    def _from_host(self, asked: AsyncFunctionSnapshot) -> ExternalResult:
        function = asked.function_name
        match asked.args:
            case str(name), list(args), dict(kwargs) if (
                function == CALL and name in self.begun.functions
            ):
                return self._want(asked.call_id, name, args, kwargs)
            case (int(ticket),) if function == PAUSE:
                self._clock.pause(ticket, asked.call_id)
                return {"future": ...}
            case (int(ticket),) if function == WAKE:
                self._clock.release(ticket)
                return _NOTHING
        return {"exception": NameError(f"name {function!r} is not defined")}

    def _want(
        self, future: int, name: str, args: list[Any], kwargs: dict[Any, Any]
    ) -> ExternalResult:
        function, export = self.begun.functions[name], Export(MAX_ARGUMENTS)
        own_names = python_parameters(function.positional)
        given = dict(zip(function.positional, args, strict=False))
        given |= {own_names.get(key, str(key)): value for key, value in kwargs.items()}
        if len(given) < len(args) + len(kwargs):
            return {"exception": TypeError(f"{name} got too many arguments. Give them by name.")}
        try:
            arguments = {key: with_ids(export.of(value, 1)) for key, value in given.items()}
        except ValueError as error:
            self._count(export.size, 0)
            return {"exception": ValueError(f"What was given to {name} {error}.")}
        self._count(export.size, 1)
        call = ToolCall(tool=function.tool, arguments=arguments)
        self._backlog.append(Wanted(future, call, export.size, self._turn.clean))
        return {"future": ...}

    def _count(self, characters: int, calls: int) -> None:
        self._traffic, self._calls = self._traffic + characters, self._calls + calls
        if self._calls > self._max_calls:
            raise LimitError(
                f"A script makes at most {self._max_calls:,} calls (VAGUS_MAX_SCRIPT_CALLS). "
                "Use tools that take many items in a call, or do the work in parts."
            )
        if self._traffic > MAX_TRAFFIC:
            raise LimitError(
                f"A script's calls carry at most {MAX_TRAFFIC:,} characters, in and out together. "
                "Read less, or do the work in parts."
            )

    def _print(self, _stream: str, text: str) -> None:
        if (room := MAX_OUTPUT - self._output) > 0:
            lost = f"\n[What it printed past {MAX_OUTPUT:,} characters is lost.]\n"
            self._printed.append(text if len(text) < room else text[:room] + lost)
        self._output += len(text)
        if self._output > MAX_PRINTED:
            # Printing is not timed, and an error raised here would wait for the run to end.
            self._kill()


def _ending_with(value: object) -> Ending:
    # As from a last line that gathers coroutines which return nothing.
    if value and isinstance(value, list) and all(each is None for each in value):
        return Ending()
    try:
        data = Export(MAX_OUTPUT, to_show=True).of(value)
    except ValueError as error:
        return Ending(f"[It has finished, but its last value is not shown: that {error}.]")
    return Ending("" if data is None else data if isinstance(data, str) else as_json(data))
