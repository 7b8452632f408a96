"""Who has the body: its calls, or one reflex."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any

from vagus.sdk.context import CallContext
from vagus.sdk.protocol import Result
from vagus.sdk.reflex_engine import Rule
from vagus.sdk.results import result_with
from vagus.sdk.tool import Tool

# What an interrupted call or reflex gets to clean up in, before the next one acts.
HANDOVER_SECONDS = 0.03
# Interrupted this often and this soon by one reflex, a call is likely to be what sets it off.
MAX_IN_A_ROW = 10
RUT_SECONDS = 3


@dataclass
class _Try:
    call: str
    task: asyncio.Task[Result]
    interruptible: bool
    stopped_by: "Act | None" = None


@dataclass
class Act:
    """One firing of a reflex."""

    rule: Rule
    text: str = ""
    """What it did, once it has ended."""
    call: str | None = None
    task: asyncio.Task[None] = field(init=False)


class Preemption:
    def __init__(self) -> None:
        self.act: Act | None = None
        self._tries: list[_Try] = []
        self._calls = 0

    @property
    def busy(self) -> bool:
        return self._calls > 0

    def seize(self, act: Act, respond: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Interrupt whatever has the body, and respond."""
        leaving: list[asyncio.Task[Any]] = [self.act.task] if self.act else []
        for running in self._tries:
            if running.interruptible and running.stopped_by is None:
                running.stopped_by, act.call = act, running.call
                leaving.append(running.task)
        for task in leaving:
            task.cancel()

        async def take_over() -> None:
            if leaving:
                await asyncio.wait(leaving, timeout=HANDOVER_SECONDS)
            await respond()

        def release(_: object) -> None:
            self.act = None if self.act is act else self.act

        self.act, act.task = act, asyncio.create_task(take_over())
        act.task.add_done_callback(release)

    async def run(
        self, context: CallContext, tool: Tool, attempt: Callable[[], Coroutine[Any, Any, Result]]
    ) -> Result:
        """Run a call, once the body is free. A resumable one is taken up again after a reflex."""
        call = context.id
        if tool.spec.effect == "read":
            return await attempt()
        acts: list[Act] = []
        in_a_row = 0
        self._calls += 1
        try:
            while not acts or await self.comes_free_by(context.deadline):
                if acts and (not tool.spec.resumable or in_a_row >= MAX_IN_A_ROW):
                    break
                began = time.monotonic()
                outcome = await self._try(call, tool, attempt)
                if isinstance(outcome, Result):
                    return _with_news(outcome, acts)
                is_rut = bool(acts) and acts[-1].rule is outcome.rule
                in_a_row = in_a_row + 1 if is_rut and time.monotonic() - began < RUT_SECONDS else 1
                acts.append(outcome)
            return _given_up(call, tool, acts)
        finally:
            self._calls -= 1

    async def comes_free_by(self, deadline: float) -> bool:
        while (act := self.act) and time.monotonic() < deadline:
            if not act.rule.urgent:
                act.task.cancel()
            await asyncio.wait([act.task], timeout=deadline - time.monotonic())
        return time.monotonic() < deadline

    async def _try(
        self, call: str, tool: Tool, attempt: Callable[[], Coroutine[Any, Any, Result]]
    ) -> Result | Act:
        """The result, or the reflex that came before it."""
        running = _Try(call, asyncio.create_task(attempt()), tool.interruptible)
        self._tries.append(running)
        try:
            result = await running.task
        except asyncio.CancelledError:
            caller = asyncio.current_task()
            if running.stopped_by is None or (caller and caller.cancelling()):
                raise
            return running.stopped_by
        finally:
            self._tries.remove(running)
        return result if result.status == "done" else running.stopped_by or result


def _told(acts: list[Act]) -> str:
    latest = {act.rule.name: act.text for act in acts}
    return " ".join(f"{name}: {text}".rstrip(": ") for name, text in latest.items())


def _with_news(result: Result, acts: list[Act]) -> Result:
    if not acts:
        return result
    return result.but(text=f"{result.text}\n[Taken up again after a reflex. {_told(acts)}]")


def _given_up(call: str, tool: Tool, acts: list[Act]) -> Result:
    if tool.spec.resumable:
        text = (
            f"Given up, as reflexes interrupted it {len(acts)} times. Part of its work may be "
            f"done, so look before you do it again. {_told(acts)}"
        )
        return result_with(call, "failed", text)
    text = f"A reflex interrupted it, and it may have done part of its work. {_told(acts)}"
    return result_with(call, "cancelled", text).but(reflex=acts[-1].rule.name)
