"""Agents that move in from another program. Their memories go by way of /api/memory/import."""

from fastapi import APIRouter

from api.dependencies import TheMovingIn
from vagus.core.views import Accepted
from vagus.mind.arrival import Backlog, Newcomer, Settled

router = APIRouter(prefix="/api/moving-in")


@router.post("")
async def settle(newcomer: Newcomer, moving_in: TheMovingIn) -> Settled:
    return await moving_in.settle(newcomer)


@router.post("/{agent}/stack")
async def take_stack(agent: str, backlog: Backlog, moving_in: TheMovingIn) -> list[Accepted]:
    """A task that was taken before is not given again, however long ago it ended."""
    return await moving_in.take_stack(agent, backlog)
