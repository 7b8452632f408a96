"""Schedules and event rules, which are steered alike."""

from typing import Annotated, Literal, TypeVar

from fastapi import APIRouter, Header

from api.dependencies import TheStore, TheTriggerService
from vagus.core.base import digest
from vagus.core.views import Accepted
from vagus.triggers.editing import RuleEdit, ScheduleEdit
from vagus.triggers.types import NewRule, NewSchedule, TriggerInfo, TriggerKind, describe

Key = Annotated[str | None, Header(alias="Idempotency-Key", max_length=500)]
New = TypeVar("New", NewSchedule, NewRule)


def _keyed(new: New, key: str | None) -> New:
    return new.but(id=digest(type(new).__name__, key)[:8]) if key and not new.id else new


def _steering(kind: TriggerKind, prefix: str) -> APIRouter:
    routes = APIRouter(prefix=prefix)

    @routes.get("")
    async def list_all(store: TheStore, triggers: TheTriggerService) -> list[TriggerInfo]:
        return await triggers.listing(await store.triggers.all(kind))

    @routes.post("/{id}/run", status_code=202)
    async def run_now(id: str, triggers: TheTriggerService) -> Accepted:
        return await triggers.run_now(await triggers.require(kind, id))

    @routes.post("/{id}/{action}")
    async def steer(
        id: str, action: Literal["pause", "resume"], triggers: TheTriggerService
    ) -> TriggerInfo:
        act = triggers.pause if action == "pause" else triggers.resume
        await act(await triggers.require(kind, id))
        return describe(await triggers.require(kind, id))

    @routes.delete("/{id}", status_code=204)
    async def remove(id: str, triggers: TheTriggerService) -> None:
        await triggers.remove(await triggers.require(kind, id))

    return routes


router = APIRouter(prefix="/api")
router.include_router(_steering("schedule", "/schedules"))
router.include_router(_steering("rule", "/event-rules"))


@router.post("/schedules", status_code=201)
async def add_schedule(
    new: NewSchedule, triggers: TheTriggerService, key: Key = None
) -> TriggerInfo:
    return describe(await triggers.add_schedule(_keyed(new, key)))


@router.post("/event-rules", status_code=201)
async def add_rule(new: NewRule, triggers: TheTriggerService, key: Key = None) -> TriggerInfo:
    return describe(await triggers.add_rule(_keyed(new, key)))


@router.patch("/schedules/{id}")
async def edit_schedule(id: str, edit: ScheduleEdit, triggers: TheTriggerService) -> TriggerInfo:
    return describe(await triggers.edit(await triggers.require("schedule", id), edit))


@router.patch("/event-rules/{id}")
async def edit_rule(id: str, edit: RuleEdit, triggers: TheTriggerService) -> TriggerInfo:
    return describe(await triggers.edit(await triggers.require("rule", id), edit))
