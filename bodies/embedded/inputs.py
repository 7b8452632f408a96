"""Buttons and sensors: readings for the reflexes, and an event for each real change."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any, NoReturn

from bodies.embedded.board import Board
from bodies.embedded.holds import Holds
from bodies.embedded.parts import Button, Gauge, PinSensor
from bodies.embedded.reports import Reports
from vagus import VagusError
from vagus.sdk import invoke

READ_SECONDS = 5.0
# Cheap sensors miss a reading now and then.
MAX_MISSES = 3

log = logging.getLogger(__name__)


class Inputs:
    def __init__(self, board: Board, holds: Holds, reports: Reports) -> None:
        self._board, self._holds, self._reports = board, holds, reports
        self._pins = {n: p for n, p in board.parts.items() if isinstance(p, PinSensor)}
        self._gauges = {n: p for n, p in board.parts.items() if isinstance(p, Gauge)}
        for name, part in self._pins.items():
            for is_on in (True, False):
                edge = _edge(part, is_on)
                reports.declare(f"{name}_{edge}", f"{name} is now {edge}.", part.description)
        for name, gauge in self._gauges.items():
            step = f"{gauge.change:g} {gauge.unit}".strip()
            moved = f"{name} has moved by {step} or more. Data: value, previous, unit."
            reports.declare(f"{name}_changed", moved, gauge.description)
            reports.declare(f"{name}_failed", f"{name} cannot be read. Data: reason.")

    def watchers(self) -> list[Coroutine[Any, Any, NoReturn]]:
        return [
            *(self._watch(name, part) for name, part in self._pins.items()),
            *(self._poll(name, gauge) for name, gauge in self._gauges.items()),
        ]

    async def _watch(self, name: str, part: PinSensor) -> NoReturn:
        loop, edges = asyncio.get_running_loop(), asyncio.Queue[bool]()
        self._board.watch(name, part, lambda on: loop.call_soon_threadsafe(edges.put_nowait, on))
        self._holds.note(name, await edges.get())
        while True:
            if (is_on := await edges.get()) != self._holds.readings[name]:
                self._reports.add(f"{name}_{_edge(part, is_on)}")
                self._holds.note(name, is_on)

    async def _poll(self, name: str, gauge: Gauge) -> NoReturn:
        reported: float | None = None
        misses = 0
        while True:
            try:
                value = await self._measure(name, gauge)
            except (VagusError, OSError) as error:
                if (misses := misses + 1) >= MAX_MISSES:
                    self._fail(name, str(error))
            else:
                moved = reported is not None and round(abs(value - reported), 3) >= gauge.change
                if moved or self._has_failed(name):
                    data = {"value": value, "previous": reported, "unit": gauge.unit}
                    self._reports.add(f"{name}_changed", **data)
                    reported = value
                reported, misses = value if reported is None else reported, 0
                self._holds.note(name, value)
            await asyncio.sleep(gauge.every)

    async def _measure(self, name: str, gauge: Gauge) -> float:
        reading: asyncio.Task[float] = asyncio.create_task(invoke(self._board.measure, name, gauge))
        try:
            await asyncio.wait([reading], timeout=READ_SECONDS)
            if not reading.done():
                self._fail(name, "It does not answer. Check its wires.")
            # A thread cannot be stopped, so no second one is started beside it.
            return await reading
        finally:
            reading.cancel()

    def _has_failed(self, name: str) -> bool:
        return self._holds.readings.get(name, 0) is None

    def _fail(self, name: str, reason: str) -> None:
        if not self._has_failed(name):
            log.warning("The sensor %s cannot be read. %s", name, reason)
            self._reports.add(f"{name}_failed", reason=reason)
            self._holds.note(name, None)


def _edge(part: PinSensor, is_on: bool) -> str:
    return (("released", "pressed") if isinstance(part, Button) else ("off", "on"))[is_on]
