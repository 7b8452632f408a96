"""The tool that runs the model's JavaScript, and takes it up again where it was interrupted."""

import asyncio
import json
import logging
import time
from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, JsonValue

from bodies.minecraft.game import Game
from vagus import CallContext, VagusError
from vagus.sdk import Value, digest

TOOL_SECONDS = 660
# So that the driver, which knows what was done, reports the deadline before the SDK does.
MARGIN_SECONDS = 60
MAX_CODE = 20_000
LOG_CHARACTERS = 2_500
MAX_LOSSES = 3

log = logging.getLogger(__name__)


class Run(Value):
    ok: bool
    stopped: Literal["aborted", "deadline", "died", "left"] | None = None
    error: str | None = None
    touched: bool = True
    """Some skill has changed the world or the inventory, in this run or an earlier one."""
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
        self.done: JsonValue = json.loads(self._path.read_bytes()) if self._path.exists() else []
        self.gained: Counter[str] = Counter()
        self.losses: list[str] = []
        """Why the bot left the game, each time that it did during this call."""

    def write(self, event: dict[str, Any]) -> None:
        self.done, draft = event["done"], self._path.with_suffix(".draft")
        try:
            draft.write_text(json.dumps(self.done))
            draft.replace(self._path)
        except OSError as error:
            log.error("%s cannot be written (%s).", self._path, error.strerror)

    def add(self, answer: asyncio.Future[Any]) -> None:
        if not answer.cancelled() and not answer.exception():
            self.gained.update(answer.result()["gained"])


class Code:
    def __init__(self, game: Game, folder: Path, retention_days: int) -> None:
        self._game = game
        self._folder = folder
        self._open: dict[str, Progress] = {}
        self._current: Progress | None = None
        self._last_run: asyncio.Future[Any] | None = None
        game.on("left", self._note_loss)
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
        progress = self._open.get(context.id) or Progress(self._folder, context.id)
        self._current = self._open[context.id] = progress
        try:
            while (run := await self._try(code, holds or {}, progress, context.deadline)) is None:
                await self._game.joined.wait()
        finally:
            self._current = None
        del self._open[context.id]
        run = run.but(gained={item: count for item, count in progress.gained.items() if count})
        if not run.ok:
            context.untouched = not run.touched
            raise VagusError(str(run))
        return str(run)

    def _note_loss(self, event: dict[str, Any]) -> None:
        if self._current:
            self._current.losses.append(event["reason"])

    async def _try(
        self, code: str, holds: dict[str, int], progress: Progress, deadline: float
    ) -> Run | None:
        """None if the bot was out of the game, which is seldom the code's fault."""
        if len(progress.losses) >= MAX_LOSSES:
            raise VagusError(
                f"The bot lost the game {MAX_LOSSES} times during this code, and did part of its "
                f"work at most. The last time: {progress.losses[-1]}"
            )
        if self._last_run:
            # An aborted run reports the last of its progress just before it answers.
            await asyncio.wait([self._last_run])
        seconds = max(round(deadline - time.monotonic()) - MARGIN_SECONDS, 1)
        asked = {"code": code, "holds": holds, "seconds": seconds, "done": progress.done}
        try:
            driver = self._game.driver
            request = driver.begin("run", asked, progress.write)
            self._last_run = request.answer
            request.answer.add_done_callback(progress.add)
            try:
                run = Run.model_validate(await asyncio.shield(request.answer))
            finally:
                driver.abort(request)
        except VagusError:
            if await self._game.has_left():
                return None
            raise
        return None if run.stopped == "left" and await self._game.has_left() else run
