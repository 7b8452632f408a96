"""One script in Monty. It is given its results and its clock, so the same turns over again put it
in the same place: that is how it outlives its process, and an upgrade of Monty."""

from collections import deque
from collections.abc import Awaitable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from typing import Any, NamedTuple

from pydantic_monty import (
    AsyncFunctionSnapshot,
    AsyncFutureSnapshot,
    AsyncMonty,
    AsyncSnapshot,
    ExternalResult,
    MontyComplete,
    MontyError,
    ResourceLimits,
    TimeZone,
)

from activities.tools.scripts.errors import explained, was_killed
from activities.tools.scripts.values import Export, as_result, with_ids
from vagus.core.loop import MOST_SIDE_BY_SIDE
from vagus.core.transcript import Answered, ScriptBegun, ScriptTurn, ToolCall
from vagus.core.zones import zone_named
from vagus.sdk.results import as_json

LIMITS = ResourceLimits(
    max_turn_duration_secs=10,
    max_feed_duration_secs=120,
    max_memory=256 * 2**20,
    # A look at the clock is one too.
    max_suspensions=200_000,
)
MAX_OUTPUT = 1_000_000
MAX_ARGUMENTS = 4_000_000
MAX_TRAFFIC = 256_000_000
"""Characters, of all its arguments and results together."""
# Each of a turn's calls reads the whole row that holds them.
TURN_CHARACTERS = 200_000
LONGEST_SLEEP = timedelta(days=366)

CALL = "_call_tool"
SLEEP = "sleep"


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


class LimitError(Exception):
    """No script can catch it."""


class Interpreter:
    def __init__(self, id: str, begun: ScriptBegun, max_calls: int) -> None:
        self.id, self.begun, self._max_calls = id, begun, max_calls
        self._zone = zone_named(begun.zone)
        self._resources = AsyncExitStack()
        self._paused: AsyncFutureSnapshot | AsyncFunctionSnapshot | None = None
        self._backlog: deque[Wanted] = deque()
        self._sleepers: dict[int, datetime] = {}
        self._handed_out: list[Wanted] = []
        self._printed: list[str] = []
        self._calls = self._traffic = self._output = 0
        self.ending: Ending | None = None

    async def close(self) -> None:
        await self._resources.aclose()

    async def go_on(self, turn: ScriptTurn, answers: Sequence[Answered]) -> None:
        """Run until it needs more results. `answers` are to the calls that it last handed out."""
        self._turn = turn
        try:
            await self._run(self._start() if self._paused is None else self._resume(answers))
        except LimitError as error:
            self.ending = Ending(error=str(error))
        except MontyError as error:
            self.ending = Ending(error=explained(error), was_killed=was_killed(error))

    async def variable(self, name: str) -> object:
        """Of a script that has ended. Raises MontyError."""
        return await self._session.feed_run(name)

    def take_output(self) -> str:
        printed, self._printed = "".join(self._printed), []
        return printed

    def take_calls(self) -> tuple[tuple[ToolCall, ...], bool]:
        """The next calls, and whether they were made before any outside text was read."""
        out: list[Wanted] = []
        self._handed_out = out
        if isinstance(self._paused, AsyncFunctionSnapshot):
            return self._sleep_until(self._sleepers[self._paused.call_id]), True
        if not self._backlog:
            return self._sleep_until(min(self._sleepers.values())), True
        clean, size = self._backlog[0].clean, 0
        while self._backlog and len(out) < MOST_SIDE_BY_SIDE and size < TURN_CHARACTERS:
            if self._backlog[0].clean != clean:
                break
            out.append(self._backlog.popleft())
            size += out[-1].size
        return tuple(each.call for each in out), clean

    def _sleep_until(self, moment: datetime) -> tuple[ToolCall]:
        self._calls += 1
        until = moment.astimezone(self._zone).isoformat()
        return (ToolCall(tool=SLEEP, arguments={"until": until}),)

    async def _start(self) -> AsyncSnapshot:
        enter = self._resources.enter_async_context
        pool = await enter(AsyncMonty(min_processes=0))
        self._session = await enter(
            pool.checkout(
                limits=LIMITS,
                os_policy={
                    "datetime": "call_host",
                    "sleep": "call_host",
                    "timezone": self._zone_for_monty(),
                    "random_start": {"seed": self.id},
                },
            )
        )
        # As coroutines they start only once they are awaited, as in Python.
        await self._session.feed_run(
            "\n".join(
                f"async def {name}(*args, **kwargs): return await {CALL}({name!r}, args, kwargs)"
                for name in self.begun.functions
            )
        )
        return await self._session.feed_start(
            self.begun.text, inputs=self.begun.arguments, print_callback=self._print
        )

    def _zone_for_monty(self) -> str | TimeZone:
        if (offset := self._zone.utcoffset(None)) is None:
            return self.begun.zone
        return TimeZone(offset_seconds=int(offset.total_seconds()))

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
        at = await first
        while not isinstance(at, MontyComplete):
            if isinstance(at, AsyncFutureSnapshot):
                if not (woken := self._woken()):
                    break
                at = await at.resume({each: {"return_value": None} for each in woken})
            elif not isinstance(at, AsyncFunctionSnapshot):
                at = await at.resume()
            elif at.is_os_function and at.function_name == "time.sleep":
                if self._falls_asleep(at) > self._turn.time:
                    break
                del self._sleepers[at.call_id]
                at = await at.resume({"return_value": None})
            elif (answer := self._answer(at)) is None:
                at = await at.resume_not_handled()
            else:
                at = await at.resume(answer)
        else:
            self.ending = _ending_with(at.output)
            return
        self._paused = at

    def _answer(self, asked: AsyncFunctionSnapshot) -> ExternalResult | None:
        """None for files, the environment and all else that a script does not have."""
        name, now = asked.function_name, self._turn.time.astimezone(self._zone)
        if not asked.is_os_function:
            if name == CALL:
                return self._want(asked.call_id, *asked.args)
            return {"exception": NameError(f"name {name!r} is not defined")}
        match name, asked.args:
            case "asyncio.sleep", _:
                self._falls_asleep(asked)
                return {"future": ...}
            case "datetime.now", (tzinfo() as zone,):
                return {"return_value": now.astimezone(zone)}
            case "datetime.now", _:
                return {"return_value": now.replace(tzinfo=None)}
            case "date.today", _:
                return {"return_value": now.date()}
            case "time.time", _:
                return {"return_value": now.timestamp()}
        return None

    def _want(self, future: int, *given: Any) -> ExternalResult:
        match given:
            case str(name), tuple(args), dict(kwargs) if name in self.begun.functions:
                function, export = self.begun.functions[name], Export(MAX_ARGUMENTS)
            case _:
                return {"exception": NameError(f"name {CALL!r} is not defined")}
        named = dict(zip(function.positional, args, strict=False))
        if len(named) < len(args) or named.keys() & kwargs.keys():
            return {"exception": TypeError(f"{name} got too many arguments. Give them by name.")}
        try:
            arguments = {key: with_ids(export.of(v, 1)) for key, v in (named | kwargs).items()}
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

    def _falls_asleep(self, asked: AsyncFunctionSnapshot) -> datetime:
        """When it wakes."""
        if (seconds := asked.args[0]) > LONGEST_SLEEP.total_seconds():
            raise LimitError(f"A script sleeps for at most {LONGEST_SLEEP.days} days at a time.")
        until = self._turn.time + timedelta(seconds=max(seconds, 0))
        return self._sleepers.setdefault(asked.call_id, until)

    def _woken(self) -> list[int]:
        due = [each for each, until in self._sleepers.items() if until <= self._turn.time]
        for each in due:
            del self._sleepers[each]
        return due

    def _print(self, _stream: str, text: str) -> None:
        if (room := MAX_OUTPUT - self._output) > 0:
            lost = f"\n[What it printed past {MAX_OUTPUT:,} characters is lost.]\n"
            self._printed.append(text if len(text) < room else text[:room] + lost)
            self._output += len(text)


def _ending_with(value: object) -> Ending:
    try:
        data = Export(MAX_OUTPUT).of(value)
    except ValueError as error:
        return Ending(f"[It has finished, but its last value is not shown: that {error}.]")
    return Ending("" if data is None else data if isinstance(data, str) else as_json(data))
