"""Schedules and event rules, which are steered alike."""

from typing import Literal

from fastapi import APIRouter

from api.dependencies import TheBrain
from vagus.domain.errands import ErrandInfo, ErrandKind, NewRule, NewSchedule, describe
from vagus.domain.views import Accepted
from vagus.services import errands


def _steering(kind: ErrandKind, prefix: str) -> APIRouter:
    routes = APIRouter(prefix=prefix)

    @routes.get("")
    async def list_all(brain: TheBrain) -> list[ErrandInfo]:
        return await errands.listing(brain, await brain.store.errands.all(kind))

    @routes.post("/{id}/run", status_code=202)
    async def run_now(id: str, brain: TheBrain) -> Accepted:
        return await errands.run_now(brain, await errands.require(brain, kind, id))

    @routes.post("/{id}/{action}")
    async def steer(id: str, action: Literal["pause", "resume"], brain: TheBrain) -> ErrandInfo:
        act = errands.pause if action == "pause" else errands.resume
        await act(brain, await errands.require(brain, kind, id))
        return describe(await errands.require(brain, kind, id))

    @routes.delete("/{id}", status_code=204)
    async def remove(id: str, brain: TheBrain) -> None:
        await errands.remove(brain, await errands.require(brain, kind, id))

    return routes


router = APIRouter(prefix="/api")
router.include_router(_steering("schedule", "/schedules"))
router.include_router(_steering("rule", "/event-rules"))


@router.post("/schedules", status_code=201)
async def add_schedule(new: NewSchedule, brain: TheBrain) -> ErrandInfo:
    return describe(await errands.add_schedule(brain, new))


@router.post("/event-rules", status_code=201)
async def add_rule(new: NewRule, brain: TheBrain) -> ErrandInfo:
    return describe(await errands.add_rule(brain, new))
