"""Taking a task, a turn or an undo back: what that would do, starting it, and how it went."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass

from temporalio.client import Client, WorkflowFailureError
from temporalio.service import RPCError, RPCStatusCode

from vagus.core.receipts import Receipt, UndoPlan, UndoReport, UndoRequest, receipt_text
from vagus.core.stubs import UndoJob
from vagus.devices.bus import Bus
from vagus.errors import ConflictError
from vagus.recovery import history
from vagus.store.store import Store
from vagus.tasks.effects import BRAIN, Effect
from vagus.temporal import cause_of, start_run
from vagus.undo.lines import describe
from vagus.undo.receipts import Receipts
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

    async def find(self, request: UndoRequest, conversation: str | None = None) -> Target | None:
        """In a conversation, its own effects come before any others."""
        if request.id:
            return await self.targets.require(request.id)
        if request.redo:
            latest = await self.store.effects.latest_undo()
            return await self.targets.require(latest) if latest else None
        return (conversation and await self.targets.latest(conversation)) or (
            await self.targets.latest()
        )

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

    async def begun(self, seed: str) -> UndoJob | None:
        """For an asker that is started again, since "the latest" is another one by then."""
        try:
            return UndoJob.model_validate((await history.read(self.temporal, undo_id(seed))).input)
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:
                raise
            return None

    async def require_online(self, effects: Iterable[Effect], or_else: str = "") -> None:
        needed = {effect.body for effect in effects if effect.undoable} - {BRAIN}
        if away := needed - await self.bus.online(needed):
            names = ", ".join(sorted(away))
            raise ConflictError(f"{names} must be online to undo its effects. Start it{or_else}.")

    async def run(self, job: UndoJob) -> UndoReport:
        try:
            await (await start_run(self.temporal, job)).result()
        except WorkflowFailureError as error:
            raise ConflictError(
                f"The undo stopped: {cause_of(error)}. Run it again to go on."
            ) from None
        return await self.report(job)

    async def report(self, job: UndoJob) -> UndoReport:
        target, effects = await self.targets.require(job.target), self.store.effects
        stays = [effect for effect in chosen(target, job.calls) if not effect.undoable]
        tried = {effect.call: effect for effect in [*stays, *await effects.tried_by(job.id)]}
        newest_first = sorted(tried.values(), key=lambda effect: effect.created, reverse=True)
        receipt = Receipt(id=job.id, kind="undo")
        if await effects.of_undo(job.id):
            receipt = await self.receipts.of(await self.targets.require(job.id))
        return UndoReport(
            of=target.subject,
            effects=describe(newest_first, target.folder),
            receipt=receipt,
            paused=[task.view.scope.id for task in target.open_tasks if task.view.paused],
        )


def _pinned(target: Target, request: UndoRequest) -> tuple[str, ...] | None:
    """The task may go on until it is paused, so "the last" are those of this moment."""
    if request.last is None or request.calls is not None:
        return request.calls
    return tuple(effect.call for effect in target.standing[-request.last :])
