"""The bodies' side of the tool loop: each call gets exactly one result in the transcript."""

import base64
import binascii

from activities.dispatch import Dispatch, Ended
from activities.scribe import Scribe
from vagus.body.protocol import Cancel, File, Result
from vagus.domain import stubs
from vagus.domain.base import digest, one_line
from vagus.domain.loop import CallEnd, Wait
from vagus.domain.transcript import Answered
from vagus.services.artifacts import Artifact
from vagus.services.brain import Brain

RESULT_CHARACTERS = 4_000
CLOSING_SECONDS = 3


class Calls:
    def __init__(self, brain: Brain, scribe: Scribe) -> None:
        self._brain = brain
        self._scribe = scribe

    async def run(self, request: stubs.RunCall) -> CallEnd:
        call, said = await self._brain.store.transcripts.call(request.call.id)
        ended = await Dispatch(self._brain, request, call, said.literal).run()
        if isinstance(ended, Wait):
            return CallEnd(head=await self._scribe.flush(request.scope, request.cursor), wait=ended)
        return await self._record(request, ended)

    async def stop(self, request: stubs.RunCall) -> stubs.Nothing:
        await self._brain.router.send(_body(request), Cancel(id=request.call.id))
        return stubs.Nothing()

    async def close(self, request: stubs.RunCall) -> CallEnd:
        call, effects = request.call.id, self._brain.store.effects
        result = Result(id=call, status="cancelled", text="The task was cancelled.")
        if await effects.was_sent(call):
            heard = await self._brain.router.ask(_body(request), Cancel(id=call), CLOSING_SECONDS)
            if isinstance(heard, Result):
                await effects.settle(heard)
            result = heard if isinstance(heard, Result) else result.but(status="unknown")
        return await self._record(request, Ended(result))

    async def _record(self, request: stubs.RunCall, ended: Ended) -> CallEnd:
        result = ended.result
        status = "cancelled" if result.status == "needs_approval" else result.status
        said = self._brain.redact(result.text)
        text = said if status == "done" else self._scribe.note(request.scope, status, said)
        if result.file:
            text = f"{await self._keep_file(request, result.file)}\n{text}".strip()
        artifact = None
        if len(text) > RESULT_CHARACTERS:
            artifact = await self._keep(request, text.encode(), "result.txt", "text/plain")
            text = _preview(text, artifact)
        answer = Answered(
            call=request.call.id,
            status=status,
            text=text or self._scribe.note(request.scope, "noted"),
            artifact=artifact.id if artifact else None,
            unlocks=(*ended.unlocks, *["read_artifact"] * bool(artifact or result.file)),
        )
        return CallEnd(
            head=await self._scribe.flush(request.scope, request.cursor, answer),
            status=status,
            summary=one_line(said[:2_000] or status, 300),
            digest="" if request.call.digest == "unusable" else digest(status, said),
            outside=ended.outside,
        )

    async def _keep_file(self, request: stubs.RunCall, file: File) -> str:
        try:
            data = base64.b64decode(file.base64)
        except (binascii.Error, ValueError):
            return f"[{file.name} was lost: the device sent it in broken base64.]"
        artifact = await self._keep(request, data, file.name, file.media_type)
        return f"[Artifact {artifact.id}: {file.name}, {file.media_type}, {len(data):,} bytes.]"

    async def _keep(
        self, request: stubs.RunCall, data: bytes, name: str, media_type: str
    ) -> Artifact:
        family, source = request.scope.family, request.call.tool
        return await self._brain.artifacts.save(
            data, family=family, name=name, media_type=media_type, source=source
        )


def _body(request: stubs.RunCall) -> str:
    return request.call.tool.partition("__")[0]


def _preview(text: str, artifact: Artifact) -> str:
    start, end = 2_600, 1_100
    gap = (
        f"\n[… cut at offset {start}. All {len(text)} characters are in artifact {artifact.id}; "
        "page through it with read_artifact. …]\n"
    )
    return text[:start] + gap + text[-end:]
