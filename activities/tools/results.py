"""Fits a call's result to the model's window."""

from dataclasses import dataclass

from activities.model.asking import ModelProfiles
from vagus.artifacts.service import Artifacts
from vagus.core import stubs
from vagus.core.artifacts import Artifact
from vagus.core.base import one_line
from vagus.core.transcript import Answered
from vagus.core.weight import start_within, weight
from vagus.core.window import LEAST_RESULT_WEIGHT, result_room
from vagus.errors import VagusError
from vagus.store.store import Store

LONG_RESULT = "result.txt"
GAP_WEIGHT = 450
END_CHARACTERS = 1_000


@dataclass(frozen=True)
class Results:
    store: Store
    artifacts: Artifacts
    profiles: ModelProfiles

    async def room_for(self, request: stubs.RunCall) -> int:
        """As a `weight`. The results of one turn share a part of the window."""
        turn = await self.store.transcripts.since_said(request.cursor.head)
        earlier = [row for row in turn if isinstance(row.content, Answered)]
        window = (await self.profiles.of(request.scope, "mid")).window
        return result_room(window, earlier, request.side_by_side)

    async def fitted(self, request: stubs.RunCall, text: str) -> tuple[str, Artifact | None]:
        """What the model is shown, and the artifact that holds the whole if that is less."""
        whole = weight(text)
        if whole <= LEAST_RESULT_WEIGHT or whole <= (room := await self.room_for(request)):
            return text, None
        room -= GAP_WEIGHT
        try:
            artifact = await self.keep(request, text.encode(), LONG_RESULT, "text/plain")
        except VagusError as error:
            return (
                f"{start_within(text, room)}\n[The rest was lost. {one_line(str(error), 350)}]",
                None,
            )
        end = text[-min(END_CHARACTERS, room // 8) :]
        start = start_within(text, room - weight(end))
        gap = (
            f"\n[… cut at offset {len(start)}. Page through or search all {len(text)} characters "
            f"with load_artifact: {artifact.reference()} …]\n"
        )
        return start + gap + end, artifact

    async def keep(
        self, request: stubs.RunCall, data: bytes, name: str, media_type: str
    ) -> Artifact:
        return await self.artifacts.save(
            data, name=name, media_type=media_type, source=request.call.tool, scope=request.scope
        )
