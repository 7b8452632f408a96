"""Running calls and undos so that an effect happens at most once, however often it is asked for."""

import asyncio
import contextlib
import json
import logging
import math
import shutil
import sqlite3
import time
from collections.abc import Callable, Coroutine, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from vagus.core.base import digest
from vagus.disk import disk_full
from vagus.sdk.arrivals import Arrivals
from vagus.sdk.context import CallContext
from vagus.sdk.inspection import inspect, undoer_of, why_not_undoable
from vagus.sdk.journal import Journal, JournalEntry
from vagus.sdk.outcomes import Outcomes
from vagus.sdk.preemption import Preemption
from vagus.sdk.protocol import Call, Inspect, Result, Undo
from vagus.sdk.resources import Resources, claim_of
from vagus.sdk.results import result_with
from vagus.sdk.tool import Tool
from vagus.sdk.transfers import Transfers

# At shutdown, the time that plain functions get to finish and async ones to clean up.
GRACE_SECONDS = 2.0
# The brain repeats a call every 2 s for as long as it wants it, and its `cancel` may be lost.
ABANDONED_SECONDS = 10.0
LAST_TRY_SECONDS = 3.0

Stage = Literal["waiting", "interruptible", "unstoppable"]

log = logging.getLogger(__name__)


@dataclass
class _Running:
    entry: JournalEntry
    stage: Stage
    interrupted: bool = False
    is_awaited: bool = False
    asked_at: float = field(default_factory=time.monotonic)
    deadline: float = math.inf
    task: asyncio.Task[None] = field(init=False)


class Calls:
    def __init__(
        self,
        journal: Journal,
        tools: Mapping[str, Tool],
        declared: Mapping[str, Tool],
        send: Callable[[Result], None],
        transfers: Transfers,
        preemption: Preemption,
    ) -> None:
        """`declared` are the tools that can undo or recover, whether they are offered or not."""
        self._preemption = preemption
        self._transfers = transfers
        self._incoming = journal.folder / "incoming"
        # What is there was left by a crash.
        shutil.rmtree(self._incoming, ignore_errors=True)
        self._journal = journal
        self._tools, self._declared = tools, declared
        self._send = send
        self._running: dict[str, _Running] = {}
        self._resources = Resources()
        self._outcomes = Outcomes(journal, send)
        self._closing = False
        self._recoveries = [
            self._start(entry, self._recover_at_start)
            for entry in journal.to_recover()
            if entry.tool in declared and declared[entry.tool].has("recover")
        ]

    def call(self, call: Call) -> None:
        tool = self._tools.get(call.tool)
        entry = JournalEntry(call.id, digest(call.tool, call.arguments), call.tool)
        if call.check_only:
            if tool and call.id not in self._running:
                self._start(entry, lambda _: self._check(call, tool))
        elif self._is_new(entry, repeatable=tool is not None and tool.repeatable):
            if tool and not tool.repeatable and self._may_be_forgotten(call):
                self._send(_unknown(call.id))
            else:
                self._start(entry, lambda running: self._call(running, call, tool))

    def _may_be_forgotten(self, call: Call) -> bool:
        earlier = call.sent_before
        return earlier is not None and not self._journal.reaches_back(earlier + call.age)

    def undo(self, undo: Undo) -> None:
        entry = JournalEntry(undo.id, digest(None, undo.call), "")
        if self._is_new(entry, repeatable=False):
            self._start(entry, lambda running: self._undo(running, undo.call))

    def inspect(self, frame: Inspect) -> None:
        async def answer(_: _Running) -> None:
            await self._recovered()
            self._send(await inspect(frame, self._journal, self._declared))

        if frame.id not in self._running:
            self._start(JournalEntry(frame.id, "", ""), answer)

    def cancel(self, id: str) -> None:
        if running := self._running.get(id):
            # It is no news, so the brain is waiting for a last word.
            running.is_awaited |= running.interrupted or running.stage == "unstoppable"
            self._interrupt(running)
        elif (entry := self._outcomes.find(id)) and entry.result:
            self._send(entry.result)

    def interrupt_all(self) -> None:
        for running in self._running.values():
            self._interrupt(running)

    def drop_waiting(self) -> None:
        """The brain may give a call up while it cannot say so. It repeats those that it wants."""
        for running in self._running.values():
            if running.stage == "waiting":
                self._interrupt(running)

    async def close(self) -> None:
        self._closing = True
        tasks = [running.task for running in self._running.values()]
        self.interrupt_all()
        try:
            if tasks:
                await asyncio.wait(tasks, timeout=GRACE_SECONDS)
        finally:
            for task in tasks:
                task.cancel()

    def _is_new(self, entry: JournalEntry, repeatable: bool) -> bool:
        """Whether to start it. If not, it has been answered, or will be when it ends."""
        running = self._running.get(entry.id)
        known = running.entry if running else self._outcomes.find(entry.id)
        if known is None:
            return True
        if known.digest != entry.digest:
            text = "This id was already used with other arguments, so nothing was done."
            self._send(result_with(entry.id, "failed", text))
        elif known.was_rolled_back:
            return True
        elif known.result:
            self._send(known.result)
        elif running:
            running.asked_at = time.monotonic()
        else:
            if repeatable:
                return True
            self._send(_unknown(entry.id))
        return False

    def _start(
        self, entry: JournalEntry, work: Callable[[_Running], Coroutine[Any, Any, None]]
    ) -> asyncio.Task[None]:
        async def guarded() -> None:
            try:
                await work(running)
            except sqlite3.Error as error:
                full = disk_full(self._journal.folder)
                if full and time.monotonic() + LAST_TRY_SECONDS < running.deadline:
                    # Unanswered, it comes again, and by then there may be room.
                    log.warning("%s A call waits for that.", full)
                    return
                text = f"Nothing was done, as the body's journal cannot be written: {full or error}"
                failure = result_with(entry.id, "failed", text).but(untouched=True)
                self._outcomes.finish(entry, failure, durable=False)
            finally:
                forget()

        def forget(_: object = None) -> None:
            if self._running.get(entry.id) is running:
                del self._running[entry.id]

        # Only an entry from the journal recovers by now, and its recovery must not be dropped.
        stage: Stage = "unstoppable" if entry.recovers else "waiting"
        running = self._running[entry.id] = _Running(entry, stage)
        running.task = asyncio.create_task(guarded())
        # For one that is cancelled before its first step.
        running.task.add_done_callback(forget)
        return running.task

    def _interrupt(self, running: _Running) -> None:
        # A second cancellation would cut short the tool's own clean-up.
        if running.stage != "unstoppable" and not running.interrupted:
            running.interrupted = True
            running.task.cancel()

    def _hold(self, tool: Tool, thing: str | None) -> contextlib.AbstractAsyncContextManager[None]:
        offered = [each.spec for each in list(self._tools.values())]
        return self._resources.hold(claim_of(tool.spec, thing, offered))

    async def _call(self, running: _Running, call: Call, tool: Tool | None) -> None:
        if tool is None:
            text = f"This body has no tool named {call.tool}."
            return self._outcomes.finish(running.entry, result_with(call.id, "failed", text))
        folder = self._incoming / digest(call.id)
        files = Arrivals(self._transfers, call.artifacts, folder, call.skill)
        try:
            return await self._serve(running, call, tool, files)
        finally:
            files.discard()

    async def _check(self, call: Call, tool: Tool) -> None:
        files = Arrivals(self._transfers, call.artifacts, self._incoming / digest(call.id))
        context = self._context(call, tool, time.monotonic() + tool.spec.timeout)
        refusal = await tool.screen(call.arguments, context, files, download=False)
        self._send(refusal or result_with(call.id, "done", ""))

    def _context(self, call: Call, tool: Tool, deadline: float) -> CallContext:
        return CallContext(
            call.id,
            folder=Path(call.folder) if call.folder else None,
            approved=call.approved,
            tainted=call.tainted,
            confined=call.confined,
            granted=call.granted,
            strand=call.strand,
            mask_key=call.mask_key,
            own_files=call.own_files,
            scripted=call.scripted,
            room=call.room,
            picture_room=call.picture_room,
            undo_folder=self._journal.undo_folder(call.id),
            undo_room=self._journal.undo_room() if tool.spec.undoable else 0,
            deadline=deadline,
        )

    async def _serve(self, running: _Running, call: Call, tool: Tool, files: Arrivals) -> None:
        await self._recovered()
        entry = running.entry = replace(running.entry, recovers=tool.has("recover"))
        durable = tool.spec.effect != "read"
        running.deadline = running.asked_at - call.age + tool.spec.timeout
        context = self._context(call, tool, running.deadline)
        async with contextlib.AsyncExitStack() as held:
            if refusal := await self._wait_to_start(tool, call, context, files, held):
                if refusal.status == "needs_approval":
                    return self._send(refusal)
                if (earlier := self._journal.find(call.id)) and not earlier.was_rolled_back:
                    text = f"{refusal.text} An earlier try may have done part of its work."
                    return self._outcomes.finish(
                        entry, refusal.but(text=text, untouched=False), durable
                    )
                return self._outcomes.finish(entry, refusal.but(untouched=True), durable)
            if running.interrupted or time.monotonic() - running.asked_at > ABANDONED_SECONDS:
                return None
            if durable:
                self._journal.write(entry)
            running.stage = "interruptible" if tool.interruptible else "unstoppable"
            result = await self._act(running, tool, call, context, files)
            running.stage = "unstoppable"
            if result is None:
                return None
            if result.status == "needs_approval":
                self._journal.erase(call.id)
                return self._send(result)
            if entry.recovers and result.status in ("cancelled", "unknown") and not result.reflex:
                # One that is not interrupted has met its deadline, and must not start over.
                return await self._recover(entry, tool, None if running.interrupted else result)
            return await self._outcomes.conclude(entry, tool.spec, context, result)

    async def _wait_to_start(
        self,
        tool: Tool,
        call: Call,
        context: CallContext,
        files: Arrivals,
        held: contextlib.AsyncExitStack,
    ) -> Result | None:
        """Why the call must not start, or None once it has its resources, which go in `held`."""
        delay = "its check or its files took too long"
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(context.deadline - time.monotonic()):
                if refusal := await tool.screen(call.arguments, context, files):
                    return refusal
                if time.monotonic() < context.deadline:
                    delay = f"other calls had the {tool.spec.exclusive or 'thing that it changes'}"
                    thing = tool.spec.resource_in(call.arguments)
                    await held.enter_async_context(self._hold(tool, thing))
                if time.monotonic() < context.deadline and tool.spec.effect != "read":
                    delay = "a reflex had the body"
                    await self._preemption.comes_free_by(context.deadline)
                if time.monotonic() < context.deadline:
                    return None
        if call.age >= tool.spec.timeout:
            delay = "it reached the body too late"
        limit = f"its limit of {tool.spec.timeout:g} seconds"
        return result_with(call.id, "failed", f"It did not start within {limit}: {delay}.")

    async def _act(
        self, running: _Running, tool: Tool, call: Call, context: CallContext, files: Arrivals
    ) -> Result | None:
        """The call's final result, or None if its interruption leaves the id open."""
        try:
            result = await self._preemption.run(
                context, tool, lambda: tool.run(call.arguments, context, files)
            )
            if not running.interrupted or (result.status == "done" and not self._closing):
                return result
        except asyncio.CancelledError:
            if not running.interrupted and not self._closing:
                if running.task.cancelling():
                    raise
                return result_with(call.id, "failed", "Something it waited for was cancelled.")
        if self._closing or tool.repeatable:
            return None
        return result_with(call.id, "cancelled", "Interrupted. It may have done part of its work.")

    async def _recover_at_start(self, running: _Running) -> None:
        await self._recover(running.entry, self._declared[running.entry.tool])

    async def _recovered(self) -> None:
        """Nothing may see, or build on, what a crash has left half done."""
        if unfinished := [task for task in self._recoveries if not task.done()]:
            await asyncio.wait(unfinished)

    async def _recover(self, entry: JournalEntry, tool: Tool, cut: Result | None = None) -> None:
        context = self._bare_context(entry.id)
        result = await tool.run_hook("recover", None, context)
        if not (context.untouched and result.status == "done"):
            await self._outcomes.conclude(entry, tool.spec, context, result)
        elif cut:
            text = f"{tool.spec.name} was stopped before its end, and has changed nothing."
            self._outcomes.finish(entry, cut.but(status="failed", text=text, untouched=True))
        else:
            # If the brain still wants the call, it comes again and starts over.
            text = "It was interrupted, and has changed nothing."
            rolled_back = result_with(entry.id, "cancelled", text).but(untouched=True)
            self._journal.write(replace(entry, result=rolled_back))
            if self._running[entry.id].is_awaited:
                self._send(rolled_back)

    def _bare_context(self, id: str) -> CallContext:
        return CallContext(id, approved=True, undo_folder=self._journal.undo_folder(id))

    async def _undo(self, running: _Running, call_id: str) -> None:
        entry = running.entry
        await self._recovered()
        if call_id != entry.id:
            await self._ended(call_id)
        call = self._journal.find(call_id)
        if not (call and (tool := undoer_of(call, self._declared))):
            never_ran = call is None or bool(call.result and call.result.untouched)
            refusal = result_with(entry.id, "failed", why_not_undoable(call))
            return self._outcomes.finish(entry, refusal.but(untouched=never_ran))
        async with self._hold(tool, None):
            call = self._journal.find(call_id) or call
            if (first := call.undone_by) is None:
                entry = replace(entry, tool=call.tool, undoes=call_id, recovers=tool.has("recover"))
                self._journal.write(entry)
                running.stage = "unstoppable"
                context = self._bare_context(entry.id)
                result = await tool.run_hook("undo", json.loads(call.undo_data or "null"), context)
                return await self._outcomes.conclude(entry, tool.spec, context, result)
        await self._ended(first)
        earlier = self._outcomes.find(first)
        result = earlier.result if earlier and earlier.result else _unknown(first)
        text = f"Its undo has already run: {result.text}"
        return self._outcomes.finish(entry, result_with(entry.id, result.status, text))

    async def _ended(self, id: str) -> None:
        if running := self._running.get(id):
            await asyncio.wait([running.task])


def _unknown(id: str) -> Result:
    text = "The body stopped while this was running. It may have been done wholly, partly or not."
    return result_with(id, "unknown", text)
