"""Setting standing instructions from a chat. They go by their words, so that an approval and a
receipt show what changes."""

from typing import Annotated

from pydantic import Field

from activities.tools.builtins.context import BrainContext
from activities.tools.builtins.offer import Situation, built_in
from vagus.core.base import one_line
from vagus.core.permission import INSTRUCTIONS
from vagus.errors import VagusError
from vagus.instructions.service import InstructionService
from vagus.instructions.types import Instruction, apply_to, is_same

Change = tuple[Instruction | None, Instruction | None]
"""Before and after."""


def _in_owners_chat(asked: Situation) -> bool:
    return asked.in_chat and apply_to(asked.scope)


def _service(context: BrainContext) -> InstructionService:
    return InstructionService(context.services.store, context.services.memory)


def _named(text: str) -> str:
    return f"the standing instruction “{one_line(text, 200)}”"


async def _find(text: str, context: BrainContext) -> Instruction | None:
    """The model knows one that holds a key only by its masked text."""
    found = await context.services.store.instructions.of(context.scope.agent)
    mask = context.services.live.redact.mask
    return next((e for e in found if is_same(text, e.text) or is_same(text, mask(e.text))), None)


async def _take_back(change: Change, context: BrainContext) -> str:
    before, after = change
    current = await context.services.store.instructions.get(after.id) if after else None
    if after and current and current.text != after.text:
        raise VagusError(f"The instruction {after.id} has been edited since, so it stays.")
    if before and await _find(before.text, context) in (None, current):
        await _service(context).put(before)
    elif current:
        await _service(context).remove(current)
    context.undo_data = after, before
    return "The standing instructions are as before."


async def _require_sense(add: str, remove: str, context: BrainContext) -> None:
    """So that nobody is asked to approve a call that cannot work."""
    if not (apply_to(context.scope) and context.scope.message):
        raise VagusError("Only the owner can change standing instructions, in a chat.")
    if not (add.strip() or remove.strip()):
        raise VagusError("Give add, remove or both.")
    if remove.strip() and not await _find(remove, context):
        raise VagusError("No standing instruction has those words. Give one in full, as listed.")


@built_in(
    effect="write",
    sends=True,
    group=INSTRUCTIONS,
    check=_require_sense,
    undo=_take_back,
    offered=_in_owners_chat,
)
async def standing_instruction(
    context: BrainContext,
    add: Annotated[str, Field(description="An imperative that stands alone")] = "",
    remove: Annotated[str, Field(description="One in full, as listed")] = "",
) -> str:
    """Keep how they want you to work from now on, in all chats and tasks. Give both to replace."""
    await _require_sense(add, remove, context)
    service, scope = _service(context), context.scope
    old = await _find(remove, context) if remove.strip() else None
    same = await _find(add, context) if add.strip() else None
    if old and (not add.strip() or same not in (None, old)):
        await service.remove(old)
        context.undo_data = old, None
        context.deed = f"remove {_named(old.text)}"
        return "Removed. It holds no longer, whatever was said earlier."
    if old:
        context.undo_data = old, await service.reword(old.id, add, scope.message)
        context.deed = f"change {_named(old.text)} to “{one_line(add, 200)}”"
        return "Replaced. Tell them what holds now."
    new = await service.add(scope.agent, add, scope.message)
    if same:
        # As a success it would be on the receipt, with nothing to undo.
        context.untouched = True
        raise VagusError("That is a standing instruction already, and holds. Tell them so.")
    context.undo_data = None, new
    context.deed = f"add {_named(new.text)}"
    return "Added. Tell them what holds from now on."
