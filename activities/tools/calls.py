"""The bodies' side of the tool loop: each call gets exactly one result in the transcript."""

import asyncio
import base64
from collections.abc import Callable
from dataclasses import dataclass

from activities.model.context import ContextBuilder
from activities.tools.builtins.tasks import order_from_chat
from activities.tools.dispatch import Dispatch, Ended
from activities.tools.results import Results
from activities.tools.toolbox import Toolboxes
from vagus.artifacts.service import Artifacts
from vagus.configuration.live import LiveSettings
from vagus.core import stubs
from vagus.core.artifacts import ARTIFACT_ID
from vagus.core.base import digest, one_line
from vagus.core.loop import CallEnd, Wait
from vagus.core.orders import LiteralCall
from vagus.core.transcript import Answered, ToolCall
from vagus.devices.router import Router
from vagus.errors import VagusError
from vagus.mind.agents import Agents
from vagus.sdk.protocol import Cancel, File, Result
from vagus.store.store import Store
from vagus.tasks.service import TaskService

CLOSING_SECONDS = 3
QUICK_SECONDS = 0.25


@dataclass(frozen=True)
class Calls:
    store: Store
    live: LiveSettings
    router: Router
    artifacts: Artifacts
    agents: Agents
    tasks: TaskService
    toolboxes: Toolboxes
    results: Results
    builder: ContextBuilder
    dispatch: Callable[[stubs.RunCall, ToolCall, bool], Dispatch]

    async def run(self, request: stubs.RunCall) -> CallEnd:
        return await self._end(request, await self._dispatch(request))

    async def try_read(self, request: stubs.RunCall) -> stubs.Tried:
        """A slow read goes on at its body, and `run` joins it there by its id."""
        try:
            ended = await asyncio.wait_for(self._dispatch(request), QUICK_SECONDS)
        except TimeoutError:
            return stubs.Tried()
        return stubs.Tried(end=await self._end(request, ended))

    async def _dispatch(self, request: stubs.RunCall) -> Ended | Wait:
        call, said = await self.store.transcripts.call(request.call.id)
        return await self.dispatch(request, call, said.literal).run()

    async def _end(self, request: stubs.RunCall, ended: Ended | Wait) -> CallEnd:
        if isinstance(ended, Wait):
            return CallEnd(head=await self.builder.flush(request.scope, request.cursor), wait=ended)
        return await self._record(request, ended)

    async def stop(self, request: stubs.RunCall) -> stubs.Nothing:
        await self.router.send(_body(request), Cancel(id=request.call.id))
        return stubs.Nothing()

    async def close(self, request: stubs.RunCall) -> CallEnd:
        call, effects = request.call.id, self.store.effects
        result = Result(id=call, status="cancelled", text="")
        if await effects.was_sent(call):
            heard = await self.router.ask(_body(request), Cancel(id=call), CLOSING_SECONDS)
            if isinstance(heard, Result):
                await effects.settle(heard)
            result = heard if isinstance(heard, Result) else result.but(status="unknown")
        spec = (await self.toolboxes.of(request.scope)).tools.get(request.call.tool)
        outside = bool(result.text) and (spec is None or spec.outside)
        return await self._record(request, Ended(result, outside))

    async def hand_over(self, request: stubs.RunCall) -> CallEnd:
        """A chat must stay free to answer, so a call that needs approval becomes a task."""
        scope, call, wait = request.scope, request.call, request.wait
        assert wait
        if await self.store.effects.was_sent(call.id):
            return await self.close(request)
        if wait.approval is None:
            text = self.builder.note(scope, "offline", f"{wait.target} is offline")
            return await self._record(
                request, Ended(Result(id=call.id, status="failed", text=text))
            )
        asked, _ = await self.store.transcripts.call(call.id)
        step = LiteralCall(tool=asked.tool, arguments=asked.arguments)
        task = await order_from_chat(
            self.store,
            self.agents,
            self.tasks,
            scope,
            call.summary,
            "alongside",
            (step,),
            call.digest,
        )
        text = self.builder.note(scope, "handed_over", task)
        end = await self._record(request, Ended(Result(id=call.id, status="done", text=text)))
        return end.but(handed_over=True)

    async def _record(self, request: stubs.RunCall, ended: Ended) -> CallEnd:
        result = ended.result
        status = "cancelled" if result.status == "needs_approval" else result.status
        said = self.live.redact(result.text)
        text = said if status == "done" else self.builder.note(request.scope, status, said)
        if result.file:
            text = f"{await self._reference(request, result.file)}\n{text}".strip()
        text, artifact = await self.results.fitted(request, text)
        answer = Answered(
            call=request.call.id,
            status=status,
            text=text or self.builder.note(request.scope, "noted"),
            untouched=result.untouched,
            artifact=artifact.id if artifact else None,
            unlocks=(*ended.unlocks, *["load_artifact"] * bool(ARTIFACT_ID.search(text))),
            images=ended.images,
        )
        return CallEnd(
            head=await self.builder.flush(request.scope, request.cursor, answer),
            status=status,
            summary=one_line(said[:2_000] or status, 300),
            digest="" if request.call.digest == "unusable" else digest(status, said),
            outside=ended.outside,
            in_world=ended.in_world,
            by_reflex=status == "cancelled" and result.reflex is not None,
        )

    async def _reference(self, request: stubs.RunCall, file: File) -> str:
        """What the model sees in the file's place."""
        artifacts = self.artifacts
        try:
            if file.artifact_id is None:
                data = base64.b64decode(file.base64)
                kept = await self.results.keep(request, data, file.name, file.media_type)
                return kept.reference()
        except ValueError:
            return f"[{file.name} was lost: the device sent it in broken base64.]"
        except VagusError as error:
            return f"[{file.name} was lost. {error}]"
        if not (uploaded := await artifacts.held_by(_body(request), file.artifact_id)):
            return f"[{file.name} was lost: the device named an artifact that it did not upload.]"
        await artifacts.attach(request.scope, uploaded.id)
        return uploaded.reference()


def _body(request: stubs.RunCall) -> str:
    return request.call.tool.partition("__")[0]
