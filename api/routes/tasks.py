"""Orders, tasks and their steering."""

from datetime import timedelta
from typing import Annotated, Any

from fastapi import APIRouter, Query

from api.dependencies import TheClient, TheScriptLogs, TheStore, TheTaskService
from vagus.core.orders import DEFAULT_AGENT, Decision, Order, Remark, Retry
from vagus.core.transcript import calls_in
from vagus.core.views import Accepted, CallInfo, ScriptCall, TaskInfo
from vagus.errors import ConflictError
from vagus.tasks.listing import Listing
from vagus.tasks.routines import routine_of
from vagus.temporal import agent_workflow

QUERY_TIMEOUT = timedelta(seconds=10)

Offset = Annotated[int, Query(ge=0, le=10**9)]
Limit = Annotated[int, Query(ge=1, le=1_000)]

router = APIRouter(prefix="/api")


@router.post("/orders", status_code=202)
async def give_order(order: Order, tasks: TheTaskService) -> Accepted:
    return await tasks.give_order(order)


@router.get("/tasks")
async def list_tasks(
    store: TheStore,
    ended: Annotated[int, Query(ge=0, le=100_000)] = 1_000,
    family: str = "",
    folded: bool = False,
) -> list[TaskInfo]:
    listing = Listing(store)
    return await listing.described(await listing.tasks(ended, family, folded))


@router.get("/stacks")
async def list_stacks(store: TheStore, temporal: TheClient) -> dict[str, list[str]]:
    """Another agent's stacks are named AGENT/STACK."""
    stacks = {}
    for agent in (mind.profile.name for mind in await store.minds.all()):
        workflow = temporal.get_workflow_handle(agent_workflow(agent))
        state = await workflow.query("state", rpc_timeout=QUERY_TIMEOUT)
        for name, stack in state["stacks"].items():
            stacks[name if agent == DEFAULT_AGENT else f"{agent}/{name}"] = [
                e["task"] for e in stack
            ]
    return stacks


@router.get("/tasks/{task}")
async def show_task(task: str, store: TheStore, tasks: TheTaskService) -> TaskInfo:
    return (await Listing(store).described([await tasks.require(task)]))[0]


@router.get("/tasks/{task}/workers")
async def list_workers(
    task: str, store: TheStore, tasks: TheTaskService, offset: Offset = 0, limit: Limit = 100
) -> list[TaskInfo]:
    """Open ones first, then those that failed, were cancelled and are done."""
    await tasks.require(task)
    listing = Listing(store)
    return await listing.described(await listing.workers(task, offset, limit))


@router.get("/tasks/{task}/calls")
async def list_calls(
    task: str, store: TheStore, tasks: TheTaskService, logs: TheScriptLogs
) -> list[CallInfo]:
    view = (await tasks.require(task)).view
    return await logs.described(calls_in(await store.transcripts.whole(view.head)), view.script)


@router.get("/scripts/{script}/calls")
async def list_script_calls(
    script: str,
    logs: TheScriptLogs,
    offset: Offset = 0,
    limit: Limit = 100,
    unsuccessful: bool = False,
) -> list[ScriptCall]:
    return await logs.page(script, offset, limit, unsuccessful)


@router.get("/tasks/{task}/plan")
async def write_routine(task: str, store: TheStore, tasks: TheTaskService) -> dict[str, Any]:
    steps = [step.model_dump(exclude_none=True) for step in await routine_of(store, tasks, task)]
    return {"text": await store.tasks.goal(task), "steps": steps}


@router.post("/tasks/{task}/pause", status_code=204)
async def pause(task: str, tasks: TheTaskService) -> None:
    await tasks.signal_task(task, "pause")


@router.post("/tasks/{task}/resume", status_code=204)
async def resume(task: str, tasks: TheTaskService) -> None:
    await tasks.signal_task(task, "resume")


@router.post("/tasks/{task}/cancel", status_code=204)
async def cancel(task: str, tasks: TheTaskService) -> None:
    await tasks.signal_task(task, "cancel")


@router.post("/tasks/{task}/retry", status_code=204)
async def retry(task: str, tasks: TheTaskService, how: Retry | None = None) -> None:
    await tasks.retry(task, how or Retry())


@router.post("/tasks/{task}/reply", status_code=204)
async def reply(task: str, remark: Remark, tasks: TheTaskService) -> None:
    await tasks.reply(task, remark.text)


@router.post("/tasks/{task}/correct", status_code=204)
async def correct(task: str, remark: Remark, tasks: TheTaskService) -> None:
    await tasks.correct(task, remark.text)


@router.post("/tasks/{task}/decision", status_code=204)
async def decide(task: str, decision: Decision, tasks: TheTaskService) -> None:
    request = (await tasks.require(task)).view.help
    if request is None or decision.request not in (None, request):
        raise ConflictError(f"Task {task} has no such help request open. See `vagus tasks {task}`.")
    await tasks.signal_task(task, "decision", decision.but(request=request))
