"""Standing instructions."""

from typing import Annotated

from fastapi import APIRouter, Depends

from api.dependencies import TheAgents, TheLongTermMemory, TheStore
from vagus.core.orders import DEFAULT_AGENT, Name
from vagus.instructions.service import InstructionService
from vagus.instructions.types import Instruction, NewInstruction, Wording

router = APIRouter(prefix="/api/instructions")


async def _service(store: TheStore, memory: TheLongTermMemory) -> InstructionService:
    return InstructionService(store, memory)


TheService = Annotated[InstructionService, Depends(_service)]


@router.get("")
async def list_instructions(
    store: TheStore, agents: TheAgents, agent: Name = DEFAULT_AGENT
) -> list[Instruction]:
    await agents.require(agent)
    return await store.instructions.of(agent)


@router.post("")
async def add_instruction(
    new: NewInstruction, service: TheService, agents: TheAgents
) -> Instruction:
    """The same words twice are one instruction."""
    await agents.require(new.agent)
    return await service.add(new.agent, new.text)


@router.post("/{instruction}")
async def edit_instruction(instruction: str, new: Wording, service: TheService) -> Instruction:
    return await service.reword(instruction, new.text)


@router.delete("/{instruction}", status_code=204)
async def remove_instruction(instruction: str, service: TheService) -> None:
    await service.remove(await service.require(instruction))
