"""The body's side of its reflexes: it feeds the reflex worker, and acts when that says so."""

import asyncio
import contextlib
import inspect
import logging
import pickle
import sys
import time
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NoReturn

from vagus.core.avatars import MAX_REFLEXES, ReflexSpec
from vagus.core.base import one_line, parse
from vagus.errors import VagusError
from vagus.sdk.concurrency import invoke
from vagus.sdk.preemption import Act, Preemption
from vagus.sdk.protocol import Reflexed
from vagus.sdk.reflex_engine import Reading, Rule, may_act
from vagus.sdk.results import describe_error, whole_characters

SENSE_SECONDS = 2.0
SUMMARY_SECONDS = 2.0
RESTART_SECONDS = 0.5

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reflex:
    rule: Rule
    respond: Callable[[Any], Any]
    timeout: float
    report: bool
    enabled: bool

    @property
    def spec(self) -> ReflexSpec:
        declared = {
            "name": self.rule.name,
            "description": inspect.getdoc(self.respond) or "",
            "priority": self.rule.priority,
            "enabled": self.enabled,
        }
        return parse(ReflexSpec, declared, f"The reflex {self.rule.name}")


class Reflexes:
    def __init__(self) -> None:
        self.preemption = Preemption()
        self.senses: Callable[[], Any] | None = None
        self._declared: dict[str, Reflex] = {}
        self._ended: dict[str, float] = {}
        self._state: Any = None
        self._trouble = ""
        self._unreported: dict[tuple[str, str | None], Reflexed] = {}
        self._has_unreported = asyncio.Event()
        self._wanted = asyncio.Event()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._worker: asyncio.StreamWriter | None = None

    @property
    def specs(self) -> tuple[ReflexSpec, ...]:
        return tuple(reflex.spec for reflex in self._declared.values())

    def add(self, reflex: Reflex) -> None:
        name = reflex.spec.name
        if self._loop:
            raise VagusError(f"Declare the reflex {name} before the body runs.")
        if len(self._declared) >= MAX_REFLEXES:
            raise VagusError(f"A body has at most {MAX_REFLEXES} reflexes. Split it in two.")
        _packed(reflex.rule, f"The `when` of the reflex {name}")
        self._declared[name] = reflex

    def startle(self, state: Any) -> None:
        if (loop := self._loop) and state is None:
            loop.call_soon_threadsafe(self._wanted.set)
        elif loop:
            loop.call_soon_threadsafe(self._feed, state, time.monotonic())

    async def serve(self, report: Callable[[Reflexed], Awaitable[object]]) -> None:
        if not (rules := [reflex.rule for reflex in self._declared.values() if reflex.enabled]):
            return
        if (senses := self.senses) is None:
            raise VagusError("Reflexes need a state to look at. Declare it with @body.senses.")
        self._loop = asyncio.get_running_loop()
        self._wanted, self._has_unreported = asyncio.Event(), asyncio.Event()
        chores = [
            asyncio.create_task(self._keep_sensing(senses)),
            asyncio.create_task(self._keep_reporting(report)),
        ]
        try:
            while True:
                code = await self._work_with(rules)
                log.warning("The reflex worker ended with code %s. Starting it again.", code)
                await asyncio.sleep(RESTART_SECONDS)
        finally:
            self._loop = None
            for task in [*chores, *([self.preemption.act.task] if self.preemption.act else [])]:
                task.cancel()

    async def _work_with(self, rules: list[Rule]) -> int:
        pipe = asyncio.subprocess.PIPE
        worker = await asyncio.create_subprocess_exec(
            sys.executable, "-P", "-m", "workers.reflex", stdin=pipe, stdout=pipe
        )
        assert worker.stdin and worker.stdout
        try:
            worker.stdin.write(pickle.dumps(sys.path) + _packed(rules, "A reflex's `when`"))
            self._worker = worker.stdin
            async for line in worker.stdout:
                name, _, taken = line.decode().strip().partition(" ")
                if name:
                    self._fire(self._declared[name], float(taken))
                else:
                    self._wanted.set()
        finally:
            self._worker = None
            with contextlib.suppress(ProcessLookupError):
                worker.kill()
            code = await worker.wait()
        return code

    async def _keep_sensing(self, senses: Callable[[], Any]) -> NoReturn:
        while True:
            await self._wanted.wait()
            self._wanted.clear()
            taken = time.monotonic()
            try:
                async with asyncio.timeout(SENSE_SECONDS):
                    state = await invoke(senses)
            except Exception as error:  # noqa: BLE001 - a sensor that fails now may work next tick
                self._complain(f"The senses failed: {describe_error(error)}")
            else:
                self._feed(state, taken)

    def _feed(self, state: Any, taken: float) -> None:
        if state is None or self._worker is None or self._worker.is_closing():
            return
        self._state = state
        try:
            self._worker.write(_packed(self._reading(taken), "What the senses return"))
        except VagusError as error:
            self._complain(str(error))

    def _reading(self, taken: float) -> Reading:
        acting = self.preemption.act.rule.name if self.preemption.act else None
        return Reading(self._state, acting, self.preemption.busy, taken, self._ended)

    def _complain(self, trouble: str) -> None:
        if trouble != self._trouble:
            log.error("%s", one_line(trouble, 400))
        self._trouble = trouble

    def _fire(self, reflex: Reflex, taken: float) -> None:
        rule, preemption, state = reflex.rule, self.preemption, self._state
        # The worker judged by a reading, and the body may have changed hands since.
        if may_act(rule, preemption.act.rule if preemption.act else None, self._reading(taken)):
            act = Act(rule)
            preemption.seize(act, lambda: self._respond(reflex, act, state))

    async def _respond(self, reflex: Reflex, act: Act, state: Any) -> None:
        text = "It gave way to something else."
        limit = asyncio.timeout(reflex.timeout)
        try:
            async with limit:
                text = str(await invoke(reflex.respond, state) or reflex.spec.description)
        except Exception as error:  # noqa: BLE001 - reported as what the reflex came to
            text = f"It failed: {describe_error(error)}"
            if limit.expired():
                text = f"It was stopped at its limit of {reflex.timeout:g} seconds."
        finally:
            act.text = one_line(whole_characters(text), 300)
            self._ended[act.rule.name] = time.monotonic()
            # A hazard that waited behind this one need not wait for the next tick too.
            self._wanted.set()
            if reflex.report:
                self._note(act)

    def _note(self, act: Act) -> None:
        log.info("Reflex %s: %s", act.rule.name, act.text)
        earlier = self._unreported.get(key := (act.rule.name, act.call))
        self._unreported[key] = Reflexed(
            id=uuid.uuid4().hex,
            reflex=act.rule.name,
            text=act.text,
            time=datetime.now(UTC),
            count=earlier.count + 1 if earlier else 1,
            call=act.call,
        )
        self._has_unreported.set()

    async def _keep_reporting(self, report: Callable[[Reflexed], Awaitable[object]]) -> None:
        """While the brain is away one summary waits, and later firings fold into the next."""
        while await self._has_unreported.wait():
            while self._unreported:
                try:
                    await report(self._unreported.pop(next(iter(self._unreported))))
                except VagusError as error:
                    log.warning("A reflex's summary was not taken: %s", error)
            self._has_unreported.clear()
            await asyncio.sleep(SUMMARY_SECONDS)


def _packed(value: object, what: str) -> bytes:
    # Bodies without reflexes do not pay for this import.
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(value))
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise VagusError(
            f"{what} cannot be sent to the reflex worker ({one_line(str(error))}). "
            "Keep devices in the senses and the response, and only plain data here."
        ) from None
