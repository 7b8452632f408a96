"""Schedules and event rules, which are steered alike."""

from typing import Literal

from fastapi import APIRouter

from api.dependencies import TheBrain
from vagus.core.views import Accepted
from vagus.triggers import service as triggers
from vagus.triggers.types import NewRule, NewSchedule, TriggerInfo, TriggerKind, describe


def _steering(kind: TriggerKind, prefix: str) -> APIRouter:
    routes = APIRouter(prefix=prefix)

    @routes.get("")
    async def list_all(brain: TheBrain) -> list[TriggerInfo]:
        return await triggers.listing(brain, await brain.store.triggers.all(kind))

    @routes.post("/{id}/run", status_code=202)
    async def run_now(id: str, brain: TheBrain) -> Accepted:
        return await triggers.run_now(brain, await triggers.require(brain, kind, id))

    @routes.post("/{id}/{action}")
    async def steer(id: str, action: Literal["pause", "resume"], brain: TheBrain) -> TriggerInfo:
        act = triggers.pause if action == "pause" else triggers.resume
        await act(brain, await triggers.require(brain, kind, id))
        return describe(await triggers.require(brain, kind, id))

    @routes.delete("/{id}", status_code=204)
    async def remove(id: str, brain: TheBrain) -> None:
        await triggers.remove(brain, await triggers.require(brain, kind, id))

    return routes


router = APIRouter(prefix="/api")
router.include_router(_steering("schedule", "/schedules"))
router.include_router(_steering("rule", "/event-rules"))


@router.post("/schedules", status_code=201)
async def add_schedule(new: NewSchedule, brain: TheBrain) -> TriggerInfo:
    return describe(await triggers.add_schedule(brain, new))


@router.post("/event-rules", status_code=201)
async def add_rule(new: NewRule, brain: TheBrain) -> TriggerInfo:
    return describe(await triggers.add_rule(brain, new))
