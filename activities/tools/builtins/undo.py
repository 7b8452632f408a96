"""Taking things back from a chat, when the words are not plainly "undo that"."""

from typing import Annotated

from pydantic import Field

from activities.tools.builtins.context import BrainContext
from activities.tools.builtins.offer import Situation, built_in
from vagus.core.receipts import MAX_LAST, UndoRequest, report_text
from vagus.errors import VagusError


def _in_owners_chat(asked: Situation) -> bool:
    return asked.in_chat and asked.scope.requester.kind == "owner"


@built_in(effect="write", sends=True, timeout=3_600, steers=True, offered=_in_owners_chat)
async def undo(
    context: BrainContext,
    id: Annotated[str, Field(description="Of a task, or from a receipt. Else the latest")] = "",
    last: Annotated[int, Field(ge=0, le=MAX_LAST, description="Only so many effects")] = 0,
    redo: Annotated[bool, Field(description="Take back the latest undo")] = False,
) -> str:
    """Take back what a task or an earlier turn changed, on every device, when they ask for it."""
    undos, scope = context.services.undos, context.scope
    if scope.requester.kind != "owner":
        raise VagusError("Only the owner can undo.")
    if scope.is_worker:
        raise VagusError("A worker cannot undo. Say in your result what should be taken back.")
    request = UndoRequest(id=id.strip() or None, last=last or None, redo=redo)
    words = await context.services.store.conversations.message(scope.message or "")
    if (target := await undos.find(request, words)) is None:
        return "There is nothing to undo here."
    context.outside = target.tainted_by is not None
    job = await undos.job(target, request)
    return report_text(await undos.run(job.but(asker=scope.id)), "chat")
