"""The three acts of an undo: stop the work, take its effects back, and tell whom it concerns."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass

from activities.model.context import ContextBuilder
from activities.tools.builtins import BUILT_IN
from activities.tools.builtins.context import BrainContext, ToolServices
from vagus.chat.answering import work_on
from vagus.chat.service import ChatService
from vagus.chat.store import answer_id
from vagus.core import stubs
from vagus.core.base import digest
from vagus.core.chat import ChatMessage, chat_workflow
from vagus.core.orders import LiteralCall, Remark
from vagus.core.receipts import UndoReport, effects_text, remarks_on, report_text
from vagus.core.scope import Scope
from vagus.core.waits import Steer
from vagus.devices.router import Router
from vagus.errors import VagusError
from vagus.sdk.protocol import Cancel, Result, Undo
from vagus.sdk.results import undo_data_of
from vagus.store.store import Store
from vagus.store.tables import now
from vagus.tasks.effects import BRAIN, Effect
from vagus.tasks.service import TaskService
from vagus.tasks.store import StoredTask
from vagus.temporal import rewind_workflow, try_signal
from vagus.undo.lines import describe
from vagus.undo.service import Undos, chosen
from vagus.undo.targets import Target

SETTLE_SECONDS = 30
UNDO_SECONDS = 1_800


@dataclass(frozen=True)
class Undoing:
    store: Store
    router: Router
    tasks: TaskService
    chats: ChatService
    undos: Undos
    services: ToolServices
    builder: ContextBuilder

    async def stop(self, job: stubs.UndoJob) -> stubs.Nothing:
        signal: Steer = "cancel" if job.calls is None else "pause"
        first = await self.undos.targets.require(job.target)
        makers = {job.target, *(effect.task for effect in first.effects)}

        async def is_still() -> bool:
            # A rewind that is under way would start its task again.
            temporal = self.undos.temporal
            rewinds = [await try_signal(temporal, rewind_workflow(id), signal) for id in makers]
            # Read each time, as a task may start another before it hears.
            target = await self.undos.targets.require(job.target)
            others = (task for task in target.open_tasks if task.view.scope.id != job.asker)
            is_moving = await self.halt(others, signal)
            return not (await self._stop_reply(target, job) or is_moving or any(rewinds))

        if not await until(is_still):
            raise VagusError(f"the work on {job.target} has not stopped")
        return stubs.Nothing()

    async def halt(self, tasks: Iterable[StoredTask], signal: Steer) -> bool:
        """Whether any had yet to obey."""
        views = [task.view for task in tasks if not task.view.outcome]
        moving = [view for view in views if signal == "cancel" or not view.paused]
        for view in moving:
            await self.tasks.try_signal(view.scope.id, signal)
        return bool(moving)

    async def _stop_reply(self, target: Target, job: stubs.UndoJob) -> bool:
        """Whether the turn is still being answered, unless it is that very turn that asks."""
        if target.subject.kind != "turn" or not target.conversation:
            return False
        is_asking = job.asker == chat_workflow(target.conversation)
        if is_asking or not (work := await work_on(self.store, target.subject.id)):
            return False
        chat = await self.chats.require(target.conversation)
        await self.chats.signal(chat.id, chat.place, "stop", work)
        return True

    async def undo(self, job: stubs.UndoJob) -> stubs.Nothing:
        target = await self.undos.targets.require(job.target)
        await self.take_back(chosen(target, job.calls), job.id)
        return stubs.Nothing()

    async def take_back(self, effects: Iterable[Effect], batch: str) -> None:
        """Safe to repeat: each body journals its undos, and those that have ended are skipped."""
        silent: set[str] = set()
        for effect in effects:
            if not (effect.undoable and (attempt := await self._attempt(effect, batch))):
                continue
            await self.store.effects.begin_undo(effect, attempt)
            result, undo_data = None, None
            if effect.body == BRAIN:
                result, undo_data = await self._undo_built_in(effect, attempt.call)
            elif effect.body in silent:
                # Its older effects may rest on the one that it has not answered for.
                text = f"{effect.body} stopped answering. Undo again once it is back."
                result = Result(id=attempt.call, status="failed", text=text, untouched=True)
            elif (result := await self._undo_at_body(effect, attempt.call)) is None:
                silent.add(effect.body)
                why = f"{effect.body} did not answer. Undo again once it is back."
                await self.store.effects.leave_undo_open(effect, why)
                continue
            if result.untouched and effect.status is None and effect.body not in silent:
                await self.store.effects.settle(result.but(id=effect.call, status="cancelled"))
            await self.store.effects.settle_undo(effect, result, undo_data)

    async def _attempt(self, effect: Effect, batch: str) -> Effect | None:
        """One that was never answered is made again under its id, which the body may know."""
        earlier = await self.store.effects.get(effect.undone_by) if effect.undone_by else None
        if earlier and earlier.status and earlier.batch == batch:
            return None
        is_open = earlier and earlier.status is None
        attempt = Effect(
            call=earlier.call if earlier and is_open else f"undo-{digest(effect.call, batch)}",
            task=batch,
            body=effect.body,
            summary=effect.summary,
            undoable=False,
            tool=effect.tool,
            batch=batch,
            origin=effect.first_call,
            created=now(),
        )
        if effect.is_undo and (first := await self.store.effects.get(attempt.origin or "")):
            return attempt.but(task=first.task, message=first.message, created=first.created)
        return attempt

    async def _undo_at_body(self, effect: Effect, id: str) -> Result | None:
        if effect.status is None:
            # The call of a run that a reset superseded may still be going.
            await self.router.send(effect.body, Cancel(id=effect.call))
        for _ in range(3):
            result = await self.router.ask(effect.body, Undo(id=id, call=effect.call), UNDO_SECONDS)
            if isinstance(result, Result):
                return result
            if not await until(lambda: self.router.is_online(effect.body)):
                break
        return None

    async def _undo_built_in(self, effect: Effect, id: str) -> tuple[Result, str | None]:
        """Each such undo changes nothing when it is repeated."""
        if effect.undo_data is None:
            text = "That call left nothing to undo it with."
            return Result(id=id, status="failed", text=text), None
        scope = Scope(id=effect.task, family=effect.task)
        context = BrainContext(id=id, approved=True, services=self.services, scope=scope)
        tool = BUILT_IN[effect.tool]
        result = await tool.run_hook("undo", json.loads(effect.undo_data), context)
        undo_data = undo_data_of(tool.spec, context.undo_data)
        return result.but(undoable=undo_data is not None), undo_data

    async def tell(self, job: stubs.UndoJob) -> stubs.Nothing:
        report = await self.undos.report(job)
        made = await self.store.effects.of_undo(job.id)
        firsts = await self.store.effects.named({effect.first_call for effect in made})
        makers = {(first.task, first.message) for first in firsts}
        concerned = [t for maker in makers if (t := await self.undos.targets.behind(*maker))]
        await self._tell_tasks(concerned, made, report)
        source = (await self.undos.targets.require(job.target)).tainted_by
        asking = await self.store.conversations.message(job.answers) if job.answers else None
        failure = [f"The undo stopped: {job.failure}. Ask again to go on."] if job.failure else []
        conversations = {target.conversation for target in concerned if target.is_owners}
        for id in filter(None, conversations | {asking.conversation if asking else None}):
            answers = job.answers if asking and asking.conversation == id else None
            message = ChatMessage(
                id=answer_id(answers) if answers else digest(job.id, id),
                conversation=id,
                kind="undone",
                text="\n".join([report_text(report, "chat"), *failure]),
                remarks=(*remarks_on(report, "chat"), *failure),
                source=source,
                answers=answers,
                task=job.id if report.receipt and report.receipt.lines else None,
            )
            await self.chats.post((await self.chats.require(id)).place, message)
        return stubs.Nothing()

    async def _tell_tasks(
        self, concerned: list[Target], made: list[Effect], report: UndoReport
    ) -> None:
        """As a correction, so that the check of its work does not ask for the undone again."""
        views = {t.view.scope.id: t.view for target in concerned for t in target.open_tasks}
        prompt, effects = "taken_back", [e for e in reversed(report.effects) if e.undo == "done"]
        if not any(effect.is_undo for effect in made):
            prompt, effects = "redone", describe(made, None)
        elif not effects:
            return
        for task, view in views.items():
            theirs = effects
            if view.scope.is_worker:
                # It knows nothing of what the others do.
                own = {task}
                if view.scope.workers_started:
                    own = {each.view.scope.id for each in await self.tasks.lineage(task)}
                theirs = [each for each in effects if each.task in own]
            steps = await self.store.transcripts.plan(view.plan) if view.plan else ()
            # A routine has no model to tell, and a correction would bring one in.
            if theirs and not all(isinstance(step, LiteralCall) for step in steps):
                text = self.builder.note(view.scope, prompt, effects_text(theirs))
                await self.tasks.try_signal(task, "taken_back", Remark(text=text))


async def until(condition: Callable[[], Awaitable[bool]]) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(SETTLE_SECONDS):
            while not await condition():
                await asyncio.sleep(0.2)
            return True
    return False
