"""A task of 60 calls, across a kill, a rewind, a cut, a new body and a fallback."""

import asyncio
import json
import re
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack

from benchmarks.cache.owner import Owner, aside, expect, if_offered
from tests.harness.scripted_model import Answer, Call, Raw, Request, call
from tests.stand_ins import Exchange, StandIn

GOAL = "Go through the ledger, and weigh the parcels"
STAMP = {"tool": "ledger__stamp", "arguments": {"mark": "seen"}}
STEPS = (
    "Read pages 1 to 15",
    STAMP,
    "Read pages 16 to 27",
    "Read pages 28 to 45, then weigh parcels 46 to 52",
    "Weigh parcels 53 to 60",
)
CALLS, LAST_PAGE = 60, 45
# What happens when the model is first asked for the call of this number.
KILL_AT, REWIND_AT, JOIN_AT, OUTAGE_AT, RECOVERY_AT = 10, 21, 44, 49, 55
REWIND_TO_STEP, FIRST_REWOUND = 3, 16
TWO_AT_ONCE = (5, 35, 50)
ENTRIES = 48

Event = Callable[[], Awaitable[Raw | None]]


def page_text(number: int) -> str:
    entries = (
        f"Entry {number}.{line}: {line * 7} crates of apples, paid for in full."
        for line in range(ENTRIES)
    )
    return "\n".join([f"Page {number} of the ledger.", *entries])


def _numbered(number: int) -> Call:
    return call("ledger__read" if number <= LAST_PAGE else "scale__weigh", number=number)


class Script:
    """It goes on from the last call that it is shown, so the transcript is all that it knows."""

    def __init__(self, events: dict[int, Event]) -> None:
        self.events = events
        self._loop = asyncio.get_running_loop()

    def __call__(self, request: Request) -> Answer:
        if request.occasion != "step_done":
            return aside(request)
        first, *_, last = map(int, re.findall(r"\d+", request.step))
        calls = (made for message in request.attempt for made in message.get("tool_calls") or ())
        made = [json.loads(each["function"]["arguments"]).get("number", 0) for each in calls]
        number = max([first - 1, *made]) + 1
        if number > last:
            return call("step_done", result=f"Numbers {first} to {last} are in order.")
        if (event := self.events.pop(number, None)) and (failure := self._wait_for(event)):
            return failure
        if number in TWO_AT_ONCE:
            return [_numbered(number), _numbered(number + 1)]
        return if_offered(request, _numbered(number))

    def _wait_for(self, event: Event) -> Raw | None:
        async def happen() -> Raw | None:
            return await event()

        return asyncio.run_coroutine_threadsafe(happen(), self._loop).result()


async def run_task(
    owner: Owner, provider: StandIn, fallback: StandIn, crash: Callable[[], Awaitable[None]]
) -> list[list[Exchange]]:
    """Every request from the task's first on: the provider's, and the fallback's."""
    made: Counter[int | str] = Counter()

    def read(number: int) -> str:
        """Read one page of the ledger."""
        made[number] += 1
        return page_text(number)

    def stamp(mark: str) -> str:
        """Put a stamp on the ledger."""
        made[mark] += 1
        return f"Stamped: {mark}"

    def weigh(number: int) -> str:
        """Weigh one parcel."""
        made[number] += 1
        return f"Parcel {number} weighs {number * 13} grams."

    # After a kill or a rewind, nobody is left to read the answer.
    async def kill() -> Raw:
        await crash()
        return provider.outage()

    async def rewind() -> Raw:
        await owner.post("tasks/ledger/rewind", step=REWIND_TO_STEP)
        return provider.outage()

    async def join() -> None:
        await bodies.enter_async_context(owner.body("scale", reads=[weigh]))

    async def go_down() -> Raw:
        provider.failing = provider.outage()
        return provider.failing

    async def recover() -> None:
        provider.failing = None

    provider.script = fallback.script = script = Script(
        {KILL_AT: kill, REWIND_AT: rewind, JOIN_AT: join, OUTAGE_AT: go_down, RECOVERY_AT: recover}
    )
    start = len(provider.exchanges)
    async with AsyncExitStack() as bodies:
        await bodies.enter_async_context(owner.body("ledger", reads=[read], writes=[stamp]))
        await owner.post("orders", id="ledger", text=GOAL, steps=STEPS)
        await owner.finished(GOAL)
    exchanges = provider.exchanges[start:]
    once = Counter[int | str]([*range(1, CALLS + 1), "seen"])
    once.update(range(FIRST_REWOUND, REWIND_AT))
    expect(made == once, f"each call once and the rewound ones twice: {made - once}, {once - made}")
    expect(not script.events, f"every event to happen, but these did not: {list(script.events)}")
    expect(any(each.answered for each in fallback.exchanges), "the fallback to answer")
    last = next(e.request for e in reversed(exchanges) if e.request.occasion == "step_done")
    expect(page_text(1) not in last.text, "a cut")
    return [exchanges, fallback.exchanges]
