"""Looking in: health, the brain's make-up, prompts and spending."""

from datetime import timedelta
from importlib.metadata import version
from typing import Annotated, cast

from fastapi import APIRouter, Path, Query, Request
from fastapi.responses import JSONResponse
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest

from api import temporal_ui
from api.dependencies import TheClient, TheLiveSettings, TheRouter, TheStore
from api.errors import full_home
from prompts.renderer import Prompts
from vagus.core.orders import LOCAL_DESKTOP
from vagus.core.views import BrainInfo, Exchange, PromptsInfo, Usage
from vagus.errors import NotFoundError
from vagus.models.report import model_notes, profiles_in_words
from vagus.temporal import TASK_QUEUE

router = APIRouter()


@router.get("/health")
async def health(
    store: TheStore, live: TheLiveSettings, temporal: TheClient, devices: TheRouter
) -> JSONResponse:
    if full_home(live.settings):
        # Anyone may ask, so the folder is not named.
        return JSONResponse({"detail": "The disk is full."}, 503)
    await temporal.service_client.check_health(timeout=timedelta(seconds=2))
    awaits_desktop = live.settings.desktop_token and await store.bodies.get(LOCAL_DESKTOP)
    if awaits_desktop and not await devices.is_online(LOCAL_DESKTOP):
        return JSONResponse({"detail": "The desktop body has not joined yet."}, 503)
    return JSONResponse({"status": "ok"})


@router.get("/api/brain")
async def describe_brain(store: TheStore, live: TheLiveSettings, temporal: TheClient) -> BrainInfo:
    settings = live.settings
    queue = await temporal.workflow_service.describe_task_queue(
        DescribeTaskQueueRequest(
            namespace=temporal.namespace, task_queue=TaskQueue(name=TASK_QUEUE)
        )
    )
    return BrainInfo(
        version=version("vagus"),
        models={layer: str(choice) for layer, choice in live.models.items()},
        profiles=await profiles_in_words(live.models),
        model_notes=model_notes(settings.home, live.models),
        database="SQLite" if store.database.is_sqlite else "PostgreSQL",
        bus="Redis" if settings.redis_url else "in process",
        temporal=settings.temporal_target,
        temporal_ui=temporal_ui.address(settings),
        workers=len(queue.pollers),
    )


@router.get("/api/prompts")
async def describe_prompts(request: Request) -> PromptsInfo:
    return cast(Prompts, request.app.state.prompts).describe()


@router.get("/api/prompts/log")
async def prompt_log(
    store: TheStore, task: str | None = None, limit: Annotated[int, Query(ge=1, le=10_000)] = 50
) -> list[Exchange]:
    return await store.ledger.log(task, limit)


@router.get("/api/prompts/log/{number}")
async def show_exchange(number: Annotated[int, Path(ge=0, lt=2**63)], store: TheStore) -> Exchange:
    exchange = await store.ledger.exchange(number)
    if exchange is None:
        raise NotFoundError(f"The log has no entry {number}. `vagus prompts log` lists them.")
    return exchange


@router.get("/api/usage")
async def usage(store: TheStore) -> Usage:
    return await store.ledger.usage()
