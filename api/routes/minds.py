"""Agents, their selves and their contemplation."""

from fastapi import APIRouter

from api.dependencies import TheAgents, TheClient, TheLongTermMemory, TheStore
from vagus.core import stubs
from vagus.mind.types import CONTEMPLATIONS, MindInfo, Profile
from vagus.store.tables import now
from vagus.temporal import start_run

MEMORIES_SHOWN = 10

router = APIRouter(prefix="/api/agents")


@router.get("")
async def list_agents(store: TheStore) -> list[Profile]:
    return [mind.profile for mind in await store.minds.all()]


@router.post("", status_code=204)
async def configure(profile: Profile, agents: TheAgents) -> None:
    await agents.configure(profile)


@router.get("/{agent}/mind")
async def show_mind(
    agent: str, store: TheStore, memory: TheLongTermMemory, agents: TheAgents
) -> MindInfo:
    mind = await agents.require(agent)
    return MindInfo(
        mind=mind,
        mood=mind.mood.word(now()),
        relationships=await store.minds.relationships(agent),
        lessons=[m.text for m in await memory.latest(agent, ["lesson"], MEMORIES_SHOWN)],
        ideas=[m.text for m in await memory.latest(agent, ["idea"], MEMORIES_SHOWN)],
    )


@router.post("/{agent}/reflect")
async def reflect(agent: str, temporal: TheClient, agents: TheAgents) -> stubs.Contemplated:
    """Contemplate now whatever is new, and answer with what was written."""
    await agents.require(agent)
    running = await start_run(
        temporal, stubs.Reflect(agent=agent, kinds=CONTEMPLATIONS), result_type=stubs.Contemplated
    )
    result: stubs.Contemplated = await running.result()
    return result
