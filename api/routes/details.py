"""One thing in full, as the web app shows it."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import cast
from urllib.parse import quote

from fastapi import APIRouter, Request
from pydantic import ValidationError

from api import temporal_ui
from api.dependencies import (
    TheChatService,
    TheClient,
    TheLiveSettings,
    TheRewinds,
    TheRouter,
    TheScriptLogs,
    TheStore,
    TheTaskService,
)
from api.routes.tasks import list_calls
from prompts.renderer import Prompts
from vagus.core.base import one_line
from vagus.core.chat import ConversationInfo, chat_workflow
from vagus.core.model_tools import Decide
from vagus.core.orders import Decision
from vagus.core.tools import GLANCE, ToolSpec
from vagus.core.transcript import Said
from vagus.errors import NotFoundError
from vagus.store.store import Store
from vagus.tasks.listing import Listing
from vagus.temporal import task_workflow
from vagus.web_app.diffs import diff_for
from vagus.web_app.overview import Overview
from vagus.web_app.types import ChatCall, Diff, TaskDetail

DECISIONS_SHOWN = 20
EVER = datetime(2000, 1, 1, tzinfo=UTC)

router = APIRouter(prefix="/api")


@router.get("/tasks/{task}/detail")
async def task_in_full(
    task: str,
    store: TheStore,
    live: TheLiveSettings,
    temporal: TheClient,
    tasks: TheTaskService,
    rewinds: TheRewinds,
    logs: TheScriptLogs,
) -> TaskDetail:
    stored, ui = await tasks.require(task), temporal_ui.address(live.settings)
    view = stored.view
    page = f"namespaces/{quote(temporal.namespace)}/workflows/{quote(task_workflow(task))}"
    return TaskDetail(
        task=(await Listing(store).described([stored]))[0],
        calls=await list_calls(task, store, tasks, logs),
        decisions=await _decisions(store, task),
        spent=await Overview(store.database).spent_on(view.scope.family),
        paused=view.paused,
        rewindable=sorted((await rewinds.branches(task)).points(view.head)),
        conversation=view.scope.conversation,
        temporal_url=ui and f"{ui.rstrip('/')}/{page}",
    )


async def _decisions(store: Store, task: str) -> list[Decision]:
    found = []
    overview = Overview(store.database)
    for number in await overview.exchange_ids(task, Decide.tool, DECISIONS_SHOWN):
        exchange = await store.ledger.exchange(number)
        # An answer that is no valid decision was not acted on.
        with suppress(ValidationError):
            calls = Said.model_validate(exchange and exchange.answered).calls
            found += [Decide.model_validate(call.arguments).as_decision() for call in calls[:1]]
    return found


@router.get("/approvals/{call}/diff")
async def approval_diff(call: str, store: TheStore, devices: TheRouter) -> Diff | None:
    asking = await store.tasks.awaiting_approval(call)
    return await diff_for(store, devices, asking[0].view) if asking else None


@router.get("/conversations/{conversation}")
async def show_conversation(conversation: str, chats: TheChatService) -> ConversationInfo:
    return await chats.require(conversation)


@router.get("/conversations/{conversation}/calls")
async def chat_calls(
    conversation: str, store: TheStore, logs: TheScriptLogs, since: datetime = EVER
) -> list[ChatCall]:
    since = min(max(since.replace(tzinfo=since.tzinfo or UTC), EVER), datetime.now(UTC))
    found = await Overview(store.database).calls_since(chat_workflow(conversation), since)
    calls = await logs.described([made for made, _ in found], None)
    return [ChatCall(**dict(call), time=time) for call, (_, time) in zip(calls, found, strict=True)]


@router.get("/bodies/{name}/tools")
async def body_tools(name: str, store: TheStore) -> list[ToolSpec]:
    if (body := await store.bodies.get(name)) is None:
        raise NotFoundError(f"There is no body {one_line(name, 40)}. `vagus bodies` lists them.")
    return [spec for spec in await store.bodies.tools(body) if spec.name != GLANCE]


@router.get("/prompts/template")
async def template_text(name: str, request: Request) -> str:
    for template in cast(Prompts, request.app.state.prompts).describe().templates:
        if template.name == name:
            return Path(template.path).read_text("utf-8-sig", "replace")
    raise NotFoundError(f"There is no template {one_line(name, 60)}. `vagus prompts` lists them.")
