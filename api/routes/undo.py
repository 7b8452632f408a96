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
    target = await undos.find(request)
    return await undos.run(await undos.job(target, request)) if target else UndoReport(of=None)


async def _require(undos: Undos, id: str | None) -> Target:
    if target := await undos.find(UndoRequest(id=id)):
        return target
    raise NotFoundError("No task or chat has changed anything that still stands.")
