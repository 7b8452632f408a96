"""The routines that agents have kept."""

from typing import Annotated

from fastapi import APIRouter, Query

from api.dependencies import TheBrain
from vagus.errors import NotFoundError
from vagus.mind import agents
from vagus.tasks.learning import Routine

router = APIRouter(prefix="/api/routines")


@router.get("")
async def list_routines(
    brain: TheBrain, agent: str | None = None, limit: Annotated[int, Query(ge=1, le=1_000)] = 200
) -> list[Routine]:
    minds = [await agents.require(brain, agent)] if agent else await brain.store.minds.all()
    return [
        routine
        for mind in minds
        for routine in await brain.store.routines.newest(mind.profile.name, limit)
    ]


@router.delete("/{routine}", status_code=204)
async def forget(routine: str, brain: TheBrain) -> None:
    if not await brain.store.routines.forget(routine):
        raise NotFoundError(f"There is no routine {routine}. `vagus routines` lists them.")
