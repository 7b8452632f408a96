"""Forgetting and correcting from a chat. Memories go by id, as a call's arguments are in a
task's history, and what would be erased is shown in the chat, which can be erased too."""

from typing import Annotated

from pydantic import Field

from activities.tools.builtins.context import BrainContext
from activities.tools.builtins.offer import built_in, in_chat
from vagus.core.base import digest
from vagus.core.chat import ChatMessage
from vagus.errors import NotFoundError, VagusError
from vagus.forgetting.types import Erasure, Unwanted, confirmation
from vagus.memory.types import Memory
from vagus.sdk.context import NeedsApproval

Ids = Annotated[list[str], Field(min_length=1, max_length=50)]


async def _require(id: str, context: BrainContext) -> Memory:
    scope = context.scope
    if not (scope.conversation and scope.message):
        raise VagusError("This tool is for chats. Use the tools that you are offered.")
    try:
        return await context.services.forgetting.require(scope.agent, id, scope.requester)
    except NotFoundError:
        raise VagusError("That is no memory's id. Call recall, which gives the ids.") from None


async def _forget(ids: list[str], context: BrainContext, dry_run: bool) -> Erasure:
    for id in ids:
        await _require(id, context)
    scope = context.scope
    return await context.services.forgetting.forget(
        scope.agent, Unwanted(ids=tuple(ids)), dry_run=dry_run, asker=scope.requester, within=scope
    )


async def _show(ids: list[str], context: BrainContext, ending: str) -> None:
    chats, scope = context.services.chats, context.scope
    erasure = await _forget(ids, context, dry_run=True)
    chat = await chats.require(scope.conversation or "")
    notice = ChatMessage(
        # If more has come to go with them by the time of the question, that is shown anew.
        id=digest("forget", scope.message, [memory.id for memory in erasure.memories]),
        conversation=chat.id,
        kind="notice",
        text=f"{erasure.preview()}\n\n{ending}",
    )
    await chats.post(chat.place, notice)


async def _once_shown(ids: list[str], context: BrainContext) -> NeedsApproval | None:
    if context.scope.requester.kind != "owner":
        return None
    await _show(ids, context, "Nothing is erased until you approve.")
    return NeedsApproval(
        "It erases memories for good. The chat lists what goes, and so does "
        f"`vagus memory forget --dry-run {' '.join(ids)}`."
    )


@built_in(effect="write", timeout=900, steers=True, check=_once_shown, offered=in_chat)
async def forget(ids: Ids, context: BrainContext) -> str:
    """Erase memories for good, when they ask. Get the ids from recall."""
    if context.scope.requester.kind == "owner":
        return (await _forget(ids, context, dry_run=False)).outcome()
    # A guest can answer no approval.
    await _show(ids, context, confirmation(ids))
    return "Nothing is erased yet. They have been shown what would go, and how to confirm it."


async def _unless_outside_text(id: str, context: BrainContext) -> NeedsApproval | None:
    await _require(id, context)
    if not context.tainted:
        return None
    return NeedsApproval("It changes what Vagus remembers, and outside text may be what asks.")


async def _swap_back(swap: tuple[str, str], context: BrainContext) -> str:
    (new, old), scope = swap, context.scope
    if (before := await context.services.memory.get(scope.agent, old)) is None:
        raise VagusError("What it replaced has been forgotten since.")
    restored = await context.services.forgetting.correct(
        scope.agent, new, before.text, scope.but(message=None)
    )
    context.undo_data = restored.id, new
    return "It is remembered as before."


@built_in(effect="write", check=_unless_outside_text, undo=_swap_back, offered=in_chat)
async def correct_memory(
    id: str, text: Annotated[str, Field(max_length=2_000)], context: BrainContext
) -> str:
    """Replace a wrong memory with this sentence. Get its id from recall."""
    if not text.strip():
        raise VagusError("The text is empty. Give it as one sentence.")
    await _require(id, context)
    scope = context.scope
    new = await context.services.forgetting.correct(scope.agent, id, text.strip(), scope)
    context.undo_data = new.id, id
    return "Corrected."
