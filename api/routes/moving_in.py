"""Bots that move in from another program. Their memories go by way of /api/memory/import."""

from fastapi import APIRouter

from api.dependencies import TheBrain
from vagus.core.views import Accepted
from vagus.mind import moving_in
from vagus.mind.arrival import Backlog, Newcomer, Settled

router = APIRouter(prefix="/api/moving-in")


@router.post("")
async def settle(bot: Newcomer, brain: TheBrain) -> Settled:
    return await moving_in.settle(brain, bot)


@router.post("/{agent}/stack")
async def take_stack(agent: str, backlog: Backlog, brain: TheBrain) -> list[Accepted]:
    """A task that was taken before is not given again, however long ago it ended."""
    return await moving_in.take_stack(brain, agent, backlog)
