"""Long-term memory, for its owner. Ids travel in bodies, since a log's may hold any character."""

from typing import Annotated

from fastapi import APIRouter, Query

from api.dependencies import TheForgetting, TheLongTermMemory
from vagus.core.orders import DEFAULT_AGENT, Name
from vagus.errors import VagusError
from vagus.forgetting.types import Erasure, Unwanted
from vagus.memory.types import (
    MAX_BATCH,
    MAX_QUERY_CHARACTERS,
    Batch,
    Choice,
    Correction,
    Kept,
    Kind,
    Memory,
    MemoryStatus,
    Page,
    Tally,
)

Kinds = Annotated[list[Kind] | None, Query()]
Limit = Annotated[int, Query(ge=1, le=MAX_BATCH)]

router = APIRouter(prefix="/api/memory")


@router.get("")
async def latest(
    memory: TheLongTermMemory,
    agent: Name = DEFAULT_AGENT,
    kind: Kinds = None,
    limit: Limit = 50,
    replaced: bool = False,
) -> list[Memory]:
    return await memory.listing(agent, kind, limit, replaced=replaced)


@router.get("/search")
async def search(
    memory: TheLongTermMemory,
    q: Annotated[str, Query(max_length=MAX_QUERY_CHARACTERS)],
    agent: Name = DEFAULT_AGENT,
    kind: Kinds = None,
    limit: Limit = 10,
) -> list[Memory]:
    if not q.strip():
        raise VagusError("The query is empty. Say in words what to look for.")
    return await memory.search_all(agent, q, limit, kind)


@router.get("/export")
async def export(
    memory: TheLongTermMemory,
    agent: Name = DEFAULT_AGENT,
    after: Annotated[int, Query(ge=0, lt=2**63)] = 0,
) -> Page:
    return await memory.page(agent, after)


@router.get("/status")
async def status(memory: TheLongTermMemory, agent: Name = DEFAULT_AGENT) -> MemoryStatus:
    return await memory.status(agent)


@router.post("/embed", status_code=204)
async def embed(memory: TheLongTermMemory) -> None:
    """Embed what awaits it now, rather than at the next try."""
    memory.retry_embedding()


@router.post("/forget", status_code=204)
async def forget(
    unwanted: Unwanted, forgetting: TheForgetting, agent: Name = DEFAULT_AGENT
) -> None:
    await forgetting.forget(agent, unwanted)


@router.post("/erasure")
async def erasure(
    unwanted: Unwanted, forgetting: TheForgetting, agent: Name = DEFAULT_AGENT
) -> Erasure:
    """What forgetting these would erase. It changes nothing."""
    return await forgetting.forget(agent, unwanted, dry_run=True)


@router.post("/accept", status_code=204)
async def accept(choice: Choice, memory: TheLongTermMemory, agent: Name = DEFAULT_AGENT) -> None:
    await memory.accept(agent, choice.id)


@router.post("/correct")
async def correct(
    correction: Correction, forgetting: TheForgetting, agent: Name = DEFAULT_AGENT
) -> Memory:
    return await forgetting.correct(agent, correction.id, correction.text)


@router.post("/import")
async def take(batch: Batch, memory: TheLongTermMemory, agent: Name = DEFAULT_AGENT) -> Tally:
    return await memory.take(agent, batch)


@router.get("/documents")
async def documents(memory: TheLongTermMemory, agent: Name = DEFAULT_AGENT) -> list[str]:
    return await memory.documents(agent)


@router.post("/documents")
async def keep_only(kept: Kept, memory: TheLongTermMemory, agent: Name = DEFAULT_AGENT) -> Tally:
    """Remove all of a document's passages but these."""
    return await memory.keep_only(agent, kept)
