"""Looking in: health, the brain's make-up, prompts and spending."""

from datetime import timedelta
from importlib.metadata import version
from typing import Annotated, cast

from fastapi import APIRouter, Path, Query, Request
from fastapi.responses import JSONResponse
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest

from api.dependencies import TheBrain
from prompts.renderer import Prompts
from vagus.core.orders import LOCAL_DESKTOP
from vagus.core.views import BrainInfo, Exchange, PromptsInfo, Usage
from vagus.errors import NotFoundError
from vagus.models.report import model_notes, profiles_in_words
from vagus.temporal import TASK_QUEUE

router = APIRouter()


@router.get("/health")
async def health(brain: TheBrain) -> JSONResponse:
    await brain.temporal.service_client.check_health(timeout=timedelta(seconds=2))
    awaits_desktop = brain.settings.desktop_token and await brain.store.bodies.get(LOCAL_DESKTOP)
    if awaits_desktop and not await brain.router.is_online(LOCAL_DESKTOP):
        return JSONResponse({"detail": "The desktop body has not joined yet."}, 503)
    return JSONResponse({"status": "ok"})


@router.get("/api/brain")
async def describe_brain(brain: TheBrain) -> BrainInfo:
    settings, temporal = brain.settings, brain.temporal
    queue = await temporal.workflow_service.describe_task_queue(
        DescribeTaskQueueRequest(
            namespace=temporal.namespace, task_queue=TaskQueue(name=TASK_QUEUE)
        )
    )
    return BrainInfo(
        version=version("vagus"),
        models={layer: str(choice) for layer, choice in brain.models.items()},
        profiles=await profiles_in_words(brain.models),
        model_notes=model_notes(settings.home, brain.models),
        database="SQLite" if brain.store.database.is_sqlite else "PostgreSQL",
        bus="Redis" if settings.redis_url else "in process",
        temporal=settings.temporal_target,
        temporal_ui=settings.temporal_ui,
        workers=len(queue.pollers),
    )


@router.get("/api/prompts")
async def describe_prompts(request: Request) -> PromptsInfo:
    return cast(Prompts, request.app.state.prompts).describe()


@router.get("/api/prompts/log")
async def prompt_log(
    brain: TheBrain, task: str | None = None, limit: Annotated[int, Query(ge=1, le=10_000)] = 50
) -> list[Exchange]:
    return await brain.store.ledger.log(task, limit)


@router.get("/api/prompts/log/{number}")
async def show_exchange(number: Annotated[int, Path(ge=0, lt=2**63)], brain: TheBrain) -> Exchange:
    exchange = await brain.store.ledger.exchange(number)
    if exchange is None:
        raise NotFoundError(f"The log has no entry {number}. `vagus prompts log` lists them.")
    return exchange


@router.get("/api/usage")
async def usage(brain: TheBrain) -> Usage:
    return await brain.store.ledger.usage()
