"""A rule's script that reads `event` runs once for each event, as a step of its own."""

from vagus.core.base import JsonObject
from vagus.core.events import Event
from vagus.core.orders import MAX_ORDER_BYTES, MAX_STEPS, LiteralCall
from vagus.core.scope import Scope
from vagus.core.task import TaskView
from vagus.core.tools import RUN_ROUTINE, RUN_SCRIPT
from vagus.routines.definition import EVENT, spelt
from vagus.routines.variables import Variables
from vagus.store.store import Store
from vagus.triggers.types import Wish

EVENTS_IN_A_RUN = 100


def events_in_a_run(wish: Wish) -> int:
    """The rest wait for the next run."""
    size = sum(len(step.model_dump_json().encode()) for step in wish.calls)
    return max(min(EVENTS_IN_A_RUN, MAX_STEPS // len(wish.calls), MAX_ORDER_BYTES // 2 // size), 1)


async def reads_events(store: Store, wish: Wish) -> bool:
    codes = [await _code_of(store, call) for call in wish.calls] if wish.is_scripted else []
    return any(Variables(code).reads(EVENT) for code in codes)


async def _code_of(store: Store, call: LiteralCall) -> str:
    if call.tool == RUN_ROUTINE:
        routine = await store.routines.get(spelt(str(call.arguments.get("name"))))
        return routine.code if routine else ""
    return str(call.arguments.get("code")) if call.tool == RUN_SCRIPT else ""


async def event_at_hand(store: Store, scope: Scope) -> JsonObject | None:
    """The data of the event that the run has come to. A model that takes over gets it too."""
    run = await store.tasks.get(scope.family) if scope.trigger else None
    if run is None or not (events := await _events_of(store, run.view)):
        return None
    at = _reached(run.view, len(run.steps), len(events))
    return list(events.values())[at].data


async def hand_back_events(store: Store, run: TaskView) -> None:
    """Those that a failed run did not come to go to the next."""
    stored = await store.tasks.get(run.scope.id)
    if not (stored and run.scope.trigger and (events := await _events_of(store, run))):
        return
    if later := list(events)[_reached(run, len(stored.steps), len(events)) + 1 :]:
        await store.triggers.release(run.scope.trigger, run.scope.id, later)


async def _events_of(store: Store, run: TaskView) -> dict[int, Event]:
    return await store.events.hits_of(run.scope.trigger or "", run.scope.family)


def _reached(run: TaskView, steps: int, events: int) -> int:
    """With fewer steps than events, they were folded, and the latest stands for all."""
    return min(run.step // each, events - 1) if (each := steps // events) else events - 1
