"""One thing in full, as the web app shows it."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import cast
from urllib.parse import quote

from fastapi import APIRouter, Request
from pydantic import ValidationError

from api.dependencies import TheBrain
from api.routes.tasks import call_info, list_calls
from prompts.renderer import Prompts
from vagus.brain import Brain
from vagus.chat import service as conversations
from vagus.core.base import one_line
from vagus.core.chat import ConversationInfo, chat_workflow
from vagus.core.model_tools import Decide
from vagus.core.orders import Decision
from vagus.core.tools import GLANCE, ToolSpec
from vagus.core.transcript import Said
from vagus.errors import NotFoundError
from vagus.tasks import service as tasks
from vagus.temporal import task_workflow
from vagus.web_app.diffs import diff_for
from vagus.web_app.overview import Overview
from vagus.web_app.types import ChatCall, Diff, TaskDetail

DECISIONS_SHOWN = 20
EVER = datetime(2000, 1, 1, tzinfo=UTC)

router = APIRouter(prefix="/api")


@router.get("/tasks/{task}/detail")
async def task_in_full(task: str, brain: TheBrain) -> TaskDetail:
    stored, ui = await tasks.require(brain, task), brain.settings.temporal_ui
    view = stored.view
    openings = await brain.store.transcripts.openings(view.head)
    page = f"namespaces/{quote(brain.temporal.namespace)}/workflows/{quote(task_workflow(task))}"
    return TaskDetail(
        task=tasks.describe(stored),
        calls=await list_calls(task, brain),
        decisions=await _decisions(brain, task),
        spent=await Overview(brain.store.database).spent_on(view.scope.family),
        paused=view.paused,
        rewindable=sorted({opening.step for opening, _ in openings if opening.reset_point}),
        conversation=view.scope.conversation,
        temporal_url=ui and f"{ui.rstrip('/')}/{page}",
    )


async def _decisions(brain: Brain, task: str) -> list[Decision]:
    found = []
    overview = Overview(brain.store.database)
    for number in await overview.exchange_ids(task, Decide.tool, DECISIONS_SHOWN):
        exchange = await brain.store.ledger.exchange(number)
        # An answer that is no valid decision was not acted on.
        with suppress(ValidationError):
            calls = Said.model_validate(exchange and exchange.answered).calls
            found += [Decide.model_validate(call.arguments).as_decision() for call in calls[:1]]
    return found


@router.get("/approvals/{call}/diff")
async def approval_diff(call: str, brain: TheBrain) -> Diff | None:
    asking = await brain.store.tasks.awaiting_approval(call)
    return await diff_for(brain, asking[0].view) if asking else None


@router.get("/conversations/{conversation}")
async def show_conversation(conversation: str, brain: TheBrain) -> ConversationInfo:
    return await conversations.require(brain, conversation)


@router.get("/conversations/{conversation}/calls")
async def chat_calls(conversation: str, brain: TheBrain, since: datetime = EVER) -> list[ChatCall]:
    since = min(max(since.replace(tzinfo=since.tzinfo or UTC), EVER), datetime.now(UTC))
    found = await Overview(brain.store.database).calls_since(chat_workflow(conversation), since)
    return [ChatCall(**dict(call_info(made)), time=time) for made, time in found]


@router.get("/bodies/{name}/tools")
async def body_tools(name: str, brain: TheBrain) -> list[ToolSpec]:
    if (body := await brain.store.bodies.get(name)) is None:
        raise NotFoundError(f"There is no body {one_line(name, 40)}. `vagus bodies` lists them.")
    return [spec for spec in await brain.store.bodies.tools(body) if spec.name != GLANCE]


@router.get("/prompts/template")
async def template_text(name: str, request: Request) -> str:
    for template in cast(Prompts, request.app.state.prompts).describe().templates:
        if template.name == name:
            return Path(template.path).read_text("utf-8-sig", "replace")
    raise NotFoundError(f"There is no template {one_line(name, 60)}. `vagus prompts` lists them.")
