"""Fits a call's result to the model's window."""

from dataclasses import dataclass

from activities.model.asking import ModelProfiles
from vagus.artifacts.service import Artifacts
from vagus.core import stubs
from vagus.core.artifacts import RESULT_TYPE, Artifact
from vagus.core.base import one_line
from vagus.core.transcript import Answered, Row
from vagus.core.weight import start_within, weight
from vagus.core.window import LEAST_RESULT_WEIGHT, picture_room, result_room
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

    async def rooms(self, request: stubs.RunCall) -> tuple[int, int]:
        """The `weight` of text, and the pictures. A turn's results share a part of the window."""
        profile = await self.profiles.of(request.scope, "mid")
        sharing = await self._earlier(request), request.side_by_side
        room = result_room(profile.window, *sharing)
        # Pictures come with some text.
        pictures = picture_room(profile.window, profile.pictures, room // 4, *sharing)
        return room, max(pictures, 1) if profile.vision else 0

    async def room_for_pictures(self, request: stubs.RunCall, text: str) -> int:
        """How many may follow a result with this text."""
        profile = await self.profiles.of(request.scope, "mid")
        earlier = await self._earlier(request)
        return picture_room(
            profile.window, profile.pictures, weight(text), earlier, request.side_by_side
        )

    async def sees(self, request: stubs.RunCall) -> bool:
        return (await self.profiles.of(request.scope, "mid")).vision

    async def _earlier(self, request: stubs.RunCall) -> list[Row]:
        turn = await self.store.transcripts.since_said(request.cursor.head)
        return [row for row in turn if isinstance(row.content, Answered)]

    async def fitted(self, request: stubs.RunCall, text: str) -> tuple[str, Artifact | None]:
        """What the model is shown, and the artifact that holds the whole if that is less."""
        whole = weight(text)
        if whole <= LEAST_RESULT_WEIGHT or whole <= (room := (await self.rooms(request))[0]):
            return text, None
        room -= GAP_WEIGHT
        try:
            artifact = await self.keep(request, text.encode(), LONG_RESULT, RESULT_TYPE)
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
