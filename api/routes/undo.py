"""Receipts, diffs and undos. With no id, each is about the latest task or turn that has effects."""

from typing import Annotated

from fastapi import APIRouter, Query

from api.dependencies import TheUndos
from vagus.core.receipts import MAX_LAST, Diffs, Receipt, UndoPlan, UndoReport, UndoRequest
from vagus.errors import NotFoundError
from vagus.undo.service import Undos
from vagus.undo.targets import Target

router = APIRouter(prefix="/api")


@router.get("/receipt")
async def receipt(undos: TheUndos, id: str | None = None) -> Receipt:
    return await undos.receipts.of(await _require(undos, id))


@router.get("/diff")
async def diff(undos: TheUndos, id: str | None = None) -> Diffs:
    return await undos.receipts.diffs(await _require(undos, id))


@router.get("/undo")
async def preview_undo(
    undos: TheUndos,
    id: str | None = None,
    last: Annotated[int | None, Query(ge=1, le=MAX_LAST)] = None,
    redo: bool = False,
) -> UndoPlan:
    return await undos.plan(UndoRequest(id=id, last=last, redo=redo))


@router.post("/undo")
async def undo(undos: TheUndos, request: UndoRequest | None = None) -> UndoReport:
    request = request or UndoRequest()
    if (target := await undos.find(request)) is None:
        return UndoReport(of=None)
    report = await undos.run(await undos.job(target, request))
    if request.redo or any(effect.undo == "done" for effect in report.effects):
        return report
    # It stays the latest, and would hide the one before it.
    earlier = await undos.targets.latest(other_than=target.subject.id)
    return report.but(latest_other=earlier.subject if earlier else None)


async def _require(undos: Undos, id: str | None) -> Target:
    if target := await undos.find(UndoRequest(id=id)):
        return target
    raise NotFoundError("No task or chat has changed anything that still stands.")
