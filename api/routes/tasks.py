"""Orders, tasks and their steering."""

from datetime import timedelta
from typing import Annotated, Any

from fastapi import APIRouter, Query

from api.dependencies import TheClient, TheStore, TheTaskService
from vagus.core.orders import DEFAULT_AGENT, Decision, Order, Remark, Retry
from vagus.core.transcript import MadeCall, calls_in
from vagus.core.views import Accepted, CallInfo, TaskInfo
from vagus.errors import ConflictError
from vagus.tasks.routines import routine_of
from vagus.tasks.service import describe
from vagus.temporal import agent_workflow

QUERY_TIMEOUT = timedelta(seconds=10)

router = APIRouter(prefix="/api")


@router.post("/orders", status_code=202)
async def give_order(order: Order, tasks: TheTaskService) -> Accepted:
    return await tasks.give_order(order)


@router.get("/tasks")
async def list_tasks(
    store: TheStore, ended: Annotated[int, Query(ge=0, le=100_000)] = 1_000, family: str = ""
) -> list[TaskInfo]:
    listed = await store.tasks.listing(ended, family)
    return [describe(stored) for stored in listed]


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
async def show_task(task: str, tasks: TheTaskService) -> TaskInfo:
    return describe(await tasks.require(task))


@router.get("/tasks/{task}/calls")
async def list_calls(task: str, store: TheStore, tasks: TheTaskService) -> list[CallInfo]:
    stored = await tasks.require(task)
    return list(map(call_info, calls_in(await store.transcripts.whole(stored.view.head))))


def call_info(made: MadeCall) -> CallInfo:
    return CallInfo(
        id=made.id,
        step=made.step,
        tool=made.call.tool,
        arguments=made.call.arguments,
        status=made.answer.status if made.answer else None,
        result=made.answer.text if made.answer else None,
    )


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
    view = (await tasks.require(task)).view
    if not (view.outcome or (view.wait and view.wait.retry(view.scope, Retry()))):
        raise ConflictError(f"Task {task} has nothing to retry. {view.doing}")
    await tasks.signal_task(task, "retry", how or Retry())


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
