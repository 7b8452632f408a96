"""One turn of a chat: the tool loop, which ends when the model answers in plain text."""

from collections.abc import Callable
from datetime import timedelta
from typing import Literal

from temporalio import workflow
from temporalio.exceptions import ActivityError

from vagus.core import loop as loops
from vagus.core import stubs
from vagus.core.chat import ChatTurn
from vagus.core.loop import Wait
from vagus.core.transcript import Note
from workflows import calling, tool_loop
from workflows.patience import Patience

# A person is waiting, so a turn gives up where a task would park.
PROVIDER_PATIENCE = timedelta(minutes=2)
PATIENCE_IF_TOLD = timedelta(minutes=10)
PROVIDER_LOOKS = 200
BODY_LOOKS = 8

Ending = tuple[Literal["reply", "error", "stopped"], str]


class Turn:
    def __init__(self, turn: ChatTurn, is_stopped: Callable[[], bool]) -> None:
        self._turn = turn
        self._loop = turn.loop
        self._is_stopped = is_stopped
        self._patience = Patience()
        self._began = workflow.now()

    async def take(self) -> stubs.CloseTurn:
        kind, text = await self._ending()
        loop = loops.drop_pending(self._loop)
        cursor = loop.cursor.note(Note(prompt="stopped")) if kind == "stopped" else loop.cursor
        return stubs.CloseTurn(
            scope=loop.scope, cursor=cursor, news_seen=self._turn.news_seen, kind=kind, text=text
        )

    async def _ending(self) -> Ending:
        try:
            while True:
                if ending := await self._move():
                    return ending
        except ActivityError as error:
            return "error", f"Vagus met a fault: {calling.cause(error)}. Say it again."

    async def _move(self) -> Ending | None:
        loop, limits = self._loop, self._turn.limits
        if self._is_stopped():
            return "stopped", ""
        if loop.streak[1] >= limits.max_identical_calls or loop.calls >= limits.max_calls_per_turn:
            cause = loop.last_error or f"it made {loop.calls} tries without replying"
            return "error", f"The model gave no usable answer: {cause}. Put it another way."
        if not loop.pending:
            return await self._think()
        await self._call()
        return None

    async def _think(self) -> Ending | None:
        position = stubs.Position(scope=self._loop.scope, cursor=self._loop.cursor)
        summary = f"Answer: {self._turn.words}"
        thought = await calling.run_until(self._is_stopped, stubs.CONVERSE, position, summary)
        if thought is None:
            return None
        self._loop = loop = loops.take_thought(self._loop, thought)
        if thought.wait:
            return await self._wait_for_model(thought.wait)
        if not thought.calls and thought.text:
            return "reply", ""
        if not thought.calls:
            nudged = loop.but(cursor=loop.cursor.note(Note(prompt="say_something")))
            self._loop = loops.count(nudged, "nothing said")
        return None

    async def _wait_for_model(self, wait: Wait) -> Ending | None:
        seconds = self._patience.next_look(wait) or 0
        # A server that names a time to come back, as one that is downloading does, gets longer.
        patience = PATIENCE_IF_TOLD if wait.seconds else PROVIDER_PATIENCE
        is_late = workflow.now() + timedelta(seconds=seconds) > self._began + patience
        if wait.kind != "provider":
            return "error", wait.text
        if is_late or self._patience.looks > PROVIDER_LOOKS:
            cause = wait.cause or "The model is not answering."
            return "error", f"Vagus gave up on this message; say it again later. {cause}"
        await calling.wait(self._is_stopped, seconds, wait.text)
        return None

    async def _call(self) -> None:
        end = await tool_loop.run_call(self._loop, self._is_stopped)
        # After a restart a body needs a moment to come back with the call's true result.
        for _ in range(BODY_LOOKS):
            if end and end.wait and end.wait.kind == "body":
                await workflow.sleep(1, summary=end.wait.text)
                end = await tool_loop.run_call(self._loop, self._is_stopped)
        if end is None:
            end = await tool_loop.close_call(self._loop)
        elif end.wait:
            end = await tool_loop.hand_over(self._loop, end.wait)
        self._loop = loops.take_result(self._loop, end)
