"""Agents, their selves and their contemplation."""

from fastapi import APIRouter

from api.dependencies import TheBrain
from vagus.core import stubs
from vagus.mind import agents
from vagus.mind.types import CONTEMPLATIONS, MindInfo, Profile
from vagus.store.tables import now
from vagus.temporal import start_reflection

MEMORIES_SHOWN = 10

router = APIRouter(prefix="/api/agents")


@router.get("")
async def list_agents(brain: TheBrain) -> list[Profile]:
    return [mind.profile for mind in await brain.store.minds.all()]


@router.post("", status_code=204)
async def configure(profile: Profile, brain: TheBrain) -> None:
    await agents.configure(brain, profile)


@router.get("/{agent}/mind")
async def show_mind(agent: str, brain: TheBrain) -> MindInfo:
    mind = await agents.require(brain, agent)
    return MindInfo(
        mind=mind,
        mood=mind.mood.word(now()),
        relationships=await brain.store.minds.relationships(agent),
        lessons=[m.text for m in await brain.memory.latest(agent, ["lesson"], MEMORIES_SHOWN)],
        ideas=[m.text for m in await brain.memory.latest(agent, ["idea"], MEMORIES_SHOWN)],
    )


@router.post("/{agent}/reflect")
async def reflect(agent: str, brain: TheBrain) -> stubs.Contemplated:
    """Contemplate now whatever is new, and answer with what was written."""
    await agents.require(brain, agent)
    running = await start_reflection(
        brain.temporal, stubs.Reflect(agent=agent, kinds=CONTEMPLATIONS)
    )
    return await running.result()
