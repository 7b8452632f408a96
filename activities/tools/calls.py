"""The tool loop's calls: each gets exactly one result in the transcript."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from activities.model.context import ContextBuilder
from activities.tools.builtins import BUILT_IN
from activities.tools.dispatch import Dispatch, Dispatched
from activities.tools.results import Results
from activities.tools.returned import illustrated, receive
from activities.tools.scripts.values import for_script, masked_json
from activities.tools.toolbox import Toolboxes
from activities.workers import reports
from vagus.artifacts.service import Artifacts
from vagus.configuration.live import LiveSettings
from vagus.core import stubs
from vagus.core.addresses import links_in
from vagus.core.artifacts import ARTIFACT_ID
from vagus.core.base import digest, one_line
from vagus.core.leaks import links_from_web
from vagus.core.loop import CallEnd, CallRef
from vagus.core.tools import DELEGATE, CallStatus, ToolSpec
from vagus.core.transcript import Answered, Cursor, Said, ScriptBegun, ToolCall, calls_in
from vagus.core.waits import ForApproval, Wait
from vagus.devices.router import Router
from vagus.sdk.protocol import Cancel, Result
from vagus.sdk.results import result_of_value
from vagus.store.store import Store
from vagus.tasks.effects import BRAIN, Effect

CLOSING_SECONDS = 3
QUICK_SECONDS = 0.25


@dataclass(frozen=True)
class ToolCalls:
    store: Store
    live: LiveSettings
    router: Router
    artifacts: Artifacts
    toolboxes: Toolboxes
    results: Results
    builder: ContextBuilder
    dispatch: Callable[[stubs.RunCall, ToolCall, Said], Dispatch]

    async def run(self, request: stubs.RunCall) -> CallEnd:
        return await self._end(request, await self._dispatch(request))

    async def try_read(self, request: stubs.RunCall) -> stubs.Tried:
        """A slow read goes on at its body, and `run` joins it there by its id."""
        try:
            ended = await asyncio.wait_for(self._dispatch(request), QUICK_SECONDS)
        except TimeoutError:
            return stubs.Tried()
        return stubs.Tried(end=await self._end(request, ended))

    async def _dispatch(self, request: stubs.RunCall) -> Dispatched | Wait | ScriptBegun:
        call, said = await self.store.transcripts.call(request.call.id)
        return await self.dispatch(request, call, said).run()

    async def _end(self, request: stubs.RunCall, ended: Dispatched | Wait | ScriptBegun) -> CallEnd:
        if isinstance(ended, ScriptBegun):
            head = await self.builder.flush(request.scope, request.cursor)
            (begun,) = await self.store.transcripts.append(request.scope.id, head, ended)
            end = CallEnd(call=request.call.id, head=head, script=begun.id)
            return end.but(outside=ended.outside, private=ended.private)
        if isinstance(ended, Wait):
            if isinstance(ended, ForApproval) and request.scope.kind == "chat":
                ended = ended.without_words()
            head = await self.builder.flush(request.scope, request.cursor)
            return CallEnd(call=request.call.id, head=head, wait=ended)
        return await self.record(request, ended)

    async def join(self, request: stubs.Join) -> Cursor:
        answers = [await self.store.transcripts.content(row) for row in request.rows]
        return Cursor(head=await self.builder.flush(request.scope, request.cursor, *answers))

    async def stop(self, request: stubs.SomeCalls) -> stubs.Nothing:
        for call in request.calls:
            await self.router.send(body_of(call), Cancel(id=call.id))
        return stubs.Nothing()

    async def close(self, request: stubs.SomeCalls) -> stubs.Ends:
        sent = [call for call in request.calls if not await self._give_up(request, call)]
        tools = (await self.toolboxes.of(request.scope)).tools
        ends, cursor = [], request.cursor
        for call in request.calls[:1]:
            if call.tool == DELEGATE and (found := await reports(self.store, call.id)):
                result = result_of_value(call.id, found.results)
                closing = stubs.RunCall(scope=request.scope, cursor=cursor, call=call)
                ends.append(await self.record(closing, Dispatched(result, workers=found.scopes)))
                cursor = Cursor(head=ends[-1].head)
        for call, result in zip(
            sent, await asyncio.gather(*map(self._last_word, sent)), strict=True
        ):
            spec = tools.get(call.tool) or ToolSpec(name="gone", outside=True)
            closing = stubs.RunCall(scope=request.scope, cursor=cursor, call=call)
            ends.append(await self.record(closing, Dispatched.of(result, spec)))
            cursor = Cursor(head=ends[-1].head)
        return stubs.Ends(ends=tuple(ends))

    async def _give_up(self, request: stubs.SomeCalls, call: CallRef) -> bool:
        """Make sure that it never has an effect. False if it is too late for that."""
        if call.control or call.sort == "reads":
            return True
        effect = Effect(
            call=call.id, task=request.scope.id, body=BRAIN, summary=call.summary, undoable=False
        )
        return await self.store.effects.give_up(effect)

    async def _last_word(self, call: CallRef) -> Result:
        unknown = Result(id=call.id, status="unknown")
        if (stored := await self.store.effects.result(call.id)) or call.tool in BUILT_IN:
            return stored or unknown
        heard = await self.router.ask(body_of(call), Cancel(id=call.id), CLOSING_SECONDS)
        if not isinstance(heard, Result):
            return unknown
        await self.store.effects.settle(heard)
        return heard

    async def record(self, request: stubs.RunCall, ended: Dispatched) -> CallEnd:
        result = ended.result
        status = _status(result)
        answer, said = await self._answer(request, ended, status)
        doubts = (doubt for worker in ended.workers for doubt in worker.unknown_outcomes)
        return CallEnd(
            call=request.call.id,
            head=await self.builder.flush(request.scope, request.cursor, answer),
            status=status,
            summary=status
            if request.scope.kind == "chat" or request.call.scripted
            else one_line(said[:2_000] or status, 300),
            digest="" if request.call.digest == "unusable" else digest(status, said),
            outside=ended.outside or any(worker.tainted_by for worker in ended.workers),
            private=ended.private or any(worker.has_private for worker in ended.workers),
            verified=ended.verified,
            by_reflex=status == "cancelled" and result.reflex is not None,
            unknown_outcomes=tuple(dict.fromkeys(doubts)),
            confined=any(worker.confined for worker in ended.workers),
        )

    async def _answer(
        self, request: stubs.RunCall, ended: Dispatched, status: CallStatus
    ) -> tuple[Answered, str]:
        """With what the tool said, masked."""
        result, mask = ended.result, self.live.redact.mask_keys
        is_data = request.call.scripted and result.is_data and status == "done"
        if is_data:
            said = await asyncio.to_thread(masked_json, result.text, mask)
        else:
            said = await asyncio.to_thread(mask, result.text)
        returned = await receive(self.results, request, result, ended.outside)
        answer = Answered(
            call=request.call.id,
            status=status,
            text=said,
            untouched=result.untouched,
            from_web=ended.from_web,
            unlocks=ended.unlocks,
            script=ended.script,
            is_silent=bool(ended.script) and not said.strip(),
        )
        if request.call.scripted:
            return for_script(answer.but(is_data=is_data), result, returned), said
        text = said if status == "done" else self.builder.note(request.scope, status, said)
        if returned.lines:
            text = "\n".join([*returned.lines, text]).strip()
        text, artifact = await self.results.fitted(request, text)
        answer = answer.but(
            text=text or self.builder.note(request.scope, "noted"),
            artifact=artifact.id if artifact else None,
        )
        pictures = [(id, mask(label)) for id, label in (*ended.pictures, *returned.pictures)]
        answer = await illustrated(self.results, request, answer, pictures)
        if ended.script and (printed := links_in(answer.text)):
            answer = answer.but(web_links=await self._from_the_web(ended.script, printed))
        if ARTIFACT_ID.search(answer.text):
            answer = answer.but(unlocks=(*answer.unlocks, "load_artifact"))
        return answer, said

    async def _from_the_web(self, script: str, links: list[str]) -> tuple[str, ...]:
        given = links_from_web(calls_in(await self.store.transcripts.of_script(script)))
        return tuple(link for link in links if link in given)


def _status(result: Result) -> CallStatus:
    if result.status == "needs_approval":
        return "cancelled"
    # A write that a pause or a cancel cut short may have had its effect.
    may_have_acted = result.status == "cancelled" and not (result.reflex or result.untouched)
    return "unknown" if may_have_acted else result.status


def body_of(call: CallRef) -> str:
    return call.tool.partition("__")[0]
