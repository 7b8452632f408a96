"""The routines that agents have kept."""

from typing import Annotated

from fastapi import APIRouter, Query

from api.dependencies import TheAgents, TheStore
from vagus.errors import NotFoundError
from vagus.tasks.learning import Routine

router = APIRouter(prefix="/api/routines")


@router.get("")
async def list_routines(
    store: TheStore,
    agents: TheAgents,
    agent: str | None = None,
    limit: Annotated[int, Query(ge=1, le=1_000)] = 200,
) -> list[Routine]:
    minds = [await agents.require(agent)] if agent else await store.minds.all()
    return [
        routine
        for mind in minds
        for routine in await store.routines.newest(mind.profile.name, limit)
    ]


@router.delete("/{routine}", status_code=204)
async def forget(routine: str, store: TheStore) -> None:
    if not await store.routines.get(routine):
        raise NotFoundError(f"There is no routine {routine}. `vagus routines` lists them.")
    await store.routines.forget(routine)
