"""Routines: scripts that are kept under a name, and what avatars have learnt."""

from typing import Annotated

from fastapi import APIRouter, Query

from api.dependencies import TheAgents, TheStore, TheTaskService
from vagus.core.base import parse
from vagus.core.orders import DEFAULT_AGENT, Order
from vagus.core.views import Accepted
from vagus.routines import keeping
from vagus.routines.definition import NewRoutine, RoutineOrder, RoutineSource, bound, step_for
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
    names = [mind.profile.name for mind in minds]
    scripts = [each for each in await store.routines.scripts() if not agent or each.agent in names]
    return scripts + [each for name in names for each in await store.routines.newest(name, limit)]


@router.get("/{routine}")
async def read_routine(routine: str, store: TheStore) -> Routine:
    return await keeping.require(store, routine)


@router.put("/{routine}")
async def save_routine(routine: str, source: RoutineSource, store: TheStore) -> Routine:
    new = parse(NewRoutine, dict(source) | {"name": routine}, "The routine")
    earlier = await store.routines.get(new.name)
    kept = new.kept(earlier.agent if earlier else DEFAULT_AGENT)
    await keeping.check_syntax(kept.code)
    await keeping.check_replacing(store, kept)
    await store.routines.keep(kept)
    return kept


@router.post("/{routine}/run", status_code=202)
async def run_routine(
    routine: str, store: TheStore, tasks: TheTaskService, asked: RoutineOrder | None = None
) -> Accepted:
    kept, asked = await keeping.require_script(store, routine), asked or RoutineOrder()
    bound(kept, asked.arguments)
    step = step_for(kept.id, asked.arguments)
    order = {"text": f"{step.text}: {kept.goal}", "steps": (step,), "id": asked.id}
    return await tasks.give_order(parse(Order, order | {"folder": asked.folder}, "The order"))


@router.delete("/{routine}", status_code=204)
async def forget(routine: str, store: TheStore) -> None:
    kept = await keeping.require(store, routine)
    await keeping.check_forgetting(store, kept.id)
    await store.routines.forget(kept.id)
