"""The tool that runs the model's JavaScript, and takes it up again where it was interrupted."""

import json
import time
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, JsonValue

from bodies.minecraft.game import Game
from vagus import CallContext, VagusError
from vagus.domain.base import Value, digest

TOOL_SECONDS = 660
# So that the driver, which knows what was done, reports the deadline before the SDK does.
MARGIN_SECONDS = 60
MAX_CODE = 20_000
LOG_CHARACTERS = 2_500


class Run(Value):
    ok: bool
    stopped: Literal["aborted", "deadline", "died", "left"] | None = None
    error: str | None = None
    logs: tuple[str, ...] = ()
    gained: dict[str, int] = {}
    inventory: dict[str, int] = {}

    def __str__(self) -> str:
        logs = "\n".join(self.logs)
        change = ", ".join(f"{count:+} {item}" for item, count in self.gained.items())
        carried = ", ".join(f"{count} {item}" for item, count in self.inventory.items())
        # The error comes first, as only the start of a result is quoted in later prompts.
        lines = [
            self.error if self.error not in self.logs[:1] else None,
            logs if len(logs) <= LOG_CHARACTERS else f"…{logs[-LOG_CHARACTERS:]}",
            f"Inventory change: {change or 'none'}. You carry: {carried or 'nothing'}.",
        ]
        return "\n".join(filter(None, lines))


class Progress:
    """What one call's code has done so far. It is on disk, so a crash repeats none of it."""

    def __init__(self, folder: Path, call: str) -> None:
        self._path = folder / f"{digest(call)}.json"

    def read(self) -> JsonValue:
        done: JsonValue = json.loads(self._path.read_bytes()) if self._path.exists() else []
        return done

    def write(self, event: dict[str, Any]) -> None:
        draft = self._path.with_suffix(".draft")
        draft.write_text(json.dumps(event["done"]))
        draft.replace(self._path)


class Code:
    def __init__(self, game: Game, folder: Path, retention_days: int) -> None:
        self._game = game
        self._folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        for path in folder.iterdir():
            if time.time() - path.stat().st_mtime > retention_days * 86_400:
                path.unlink()

    async def run_code(
        self,
        code: Annotated[str, Field(max_length=MAX_CODE, description="JavaScript statements.")],
        context: CallContext,
        holds: Annotated[
            dict[str, int] | None,
            Field(description="What the inventory must hold afterwards, as item: count."),
        ] = None,
    ) -> str:
        """Act in Minecraft: gather, mine, craft, smelt, build, fight, walk or hand things over."""
        progress = Progress(self._folder, context.id)
        while (run := await self._try(code, holds or {}, progress, context.deadline)) is None:
            await self._game.joined.wait()
        if not run.ok:
            raise VagusError(str(run))
        return str(run)

    async def _try(
        self, code: str, holds: dict[str, int], progress: Progress, deadline: float
    ) -> Run | None:
        """None if the bot was out of the game, which is no fault of the code."""
        seconds = max(round(deadline - time.monotonic()) - MARGIN_SECONDS, 1)
        asked = {"code": code, "holds": holds, "seconds": seconds, "done": progress.read()}
        try:
            driver = self._game.driver
            request = driver.begin("run", asked, progress.write)
            try:
                run = Run.model_validate(await request.answer)
            finally:
                driver.abort(request)
        except VagusError:
            if await self._game.has_left():
                return None
            raise
        return None if run.stopped == "left" and await self._game.has_left() else run
