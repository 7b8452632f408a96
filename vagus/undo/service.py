"""Taking a task, a turn or an undo back: what that would do, starting it, and how it went."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from temporalio.client import Client, WorkflowFailureError, WorkflowHandle
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.exceptions import WorkflowAlreadyStartedError

from vagus.core.chat import ChatMessage
from vagus.core.receipts import Receipt, UndoPlan, UndoReport, UndoRequest, receipt_text
from vagus.core.stubs import UndoJob
from vagus.core.views import EffectInfo
from vagus.devices.bus import Bus
from vagus.errors import ConflictError
from vagus.recovery import history
from vagus.store.store import Store
from vagus.tasks.effects import BRAIN, Effect
from vagus.temporal import cause_of, start_run
from vagus.undo.lines import describe
from vagus.undo.receipts import Receipts
from vagus.undo.talk import Talk
from vagus.undo.targets import Target, Targets


def undo_id(seed: str = "") -> str:
    return f"undo-{seed[:8] or secrets.token_hex(4)}"


def chosen(target: Target, calls: tuple[str, ...] | None) -> list[Effect]:
    """Newest first."""
    return [each for each in reversed(target.standing) if calls is None or each.call in calls]


@dataclass(frozen=True)
class Undos:
    store: Store
    temporal: Client
    bus: Bus
    targets: Targets
    receipts: Receipts

    async def find(self, request: UndoRequest, words: ChatMessage | None = None) -> Target | None:
        """`words` asked for it in a conversation, which keeps to its own changes if it has any."""
        if request.id:
            return await self.targets.require(request.id)
        talk = await Talk.before(self.targets, words) if words else None
        if talk and request.redo:
            return await talk.latest_undo()
        if request.redo:
            latest = await self.store.effects.latest_undo()
            return await self.targets.require(latest) if latest else None
        if talk and (mention := await talk.latest_change()):
            return mention.target
        return None if talk and talk.has_had_changes else await self.targets.latest()

    async def receipt_for_chat(self, id: str) -> str:
        receipt = await self.receipts.of(await self.targets.require(id))
        return receipt_text(receipt, "chat") if receipt.lines else ""

    async def plan(self, request: UndoRequest) -> UndoPlan:
        if (target := await self.find(request)) is None:
            return UndoPlan(of=None)
        effects = chosen(target, _pinned(target, request))
        return UndoPlan(
            of=target.subject,
            effects=await self.receipts.preview(effects, target.folder),
            open_tasks=[task.view.scope.id for task in target.open_tasks],
        )

    async def job(self, target: Target, request: UndoRequest, seed: str = "") -> UndoJob:
        calls = _pinned(target, request)
        await self.require_online(chosen(target, calls))
        return UndoJob(id=undo_id(seed), target=target.subject.id, calls=calls)

    async def require_online(self, effects: Iterable[Effect], or_else: str = "") -> None:
        needed = {effect.body for effect in effects if effect.undoable} - {BRAIN}
        if away := needed - await self.bus.online(needed):
            names = ", ".join(sorted(away))
            raise ConflictError(f"{names} must be online to undo its effects. Start it{or_else}.")

    async def start(self, job: UndoJob) -> WorkflowHandle[Any, Any]:
        try:
            return await start_run(self.temporal, job, if_running=WorkflowIDConflictPolicy.FAIL)
        except WorkflowAlreadyStartedError as error:
            running = await history.read(self.temporal, error.workflow_id)
            if running.input.get("id") != job.id:
                raise ConflictError(
                    f"{job.target} is being undone already. Wait for that."
                ) from None
            return self.temporal.get_workflow_handle(error.workflow_id)

    async def run(self, job: UndoJob) -> UndoReport:
        try:
            await (await self.start(job)).result()
        except WorkflowFailureError as error:
            raise ConflictError(
                f"The undo stopped: {cause_of(error)}. Run it again to go on."
            ) from None
        return await self.report(job)

    async def report(self, job: UndoJob) -> UndoReport:
        target, effects = await self.targets.require(job.target), self.store.effects
        stays = [effect for effect in chosen(target, job.calls) if not effect.undoable]
        receipt = Receipt(id=job.id, kind="undo")
        if await effects.of_undo(job.id):
            receipt = await self.receipts.of(await self.targets.require(job.id))
        return UndoReport(
            of=target.subject,
            effects=await self.outcomes(job.id, stays, target.folder),
            receipt=receipt,
            paused=[task.view.scope.id for task in target.open_tasks if task.view.paused],
        )

    async def outcomes(self, id: str, stays: list[Effect], folder: str | None) -> list[EffectInfo]:
        """What that undo tried, among what it left, newest first."""
        effects = {each.call: each for each in [*stays, *await self.store.effects.tried_by(id)]}
        return describe(
            sorted(effects.values(), key=lambda each: each.created, reverse=True), folder
        )


def _pinned(target: Target, request: UndoRequest) -> tuple[str, ...] | None:
    """The task may go on until it is paused, so "the last" are those of this moment."""
    if request.last is None or request.calls is not None:
        return request.calls
    return tuple(effect.call for effect in target.standing[-request.last :])
