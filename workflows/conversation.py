"""One chat: answers its messages in order, and draws out its facts when it goes quiet."""

from typing import Any

from temporalio import workflow
from temporalio.exceptions import ActivityError

from vagus.core import stubs
from vagus.core.chat import ChatState
from workflows import calling
from workflows.chat_turn import Turn
from workflows.patience import Patience

FACT_TRIES = 8


@workflow.defn(name="Conversation")
class Conversation:
    @workflow.init
    def __init__(self, state: ChatState) -> None:
        self.state = state

    @workflow.run
    async def run(self, state: ChatState) -> None:
        quiet_seconds = None
        while not calling.has_grown():
            if self.state.inbox:
                quiet_seconds = await self._answer(self.state.inbox[0]) or quiet_seconds
                self.state = self.state.but(inbox=self.state.inbox[1:])
                continue
            if quiet_seconds is None:
                limits = await calling.run_local(stubs.LOAD_LIMITS, stubs.Nothing())
                quiet_seconds = limits.quiet_seconds
            await calling.wait(
                lambda: self._has_words() or self.state.archived, quiet_seconds, "Until it is quiet"
            )
            await self._draw_facts()
            if not self._has_words():
                return
        workflow.continue_as_new(self.state)

    def _has_words(self) -> bool:
        return bool(self.state.inbox)

    async def _answer(self, message: str) -> float | None:
        request = stubs.OpenTurn(conversation=self.state.id, message=message)
        turn = (await calling.run_local(stubs.OPEN_TURN, request)).turn
        if turn is None:
            return None
        ending = await Turn(turn, lambda: message in self.state.stopped).take()
        await calling.run_local(stubs.CLOSE_TURN, ending)
        return turn.limits.quiet_seconds

    async def _draw_facts(self) -> None:
        """It gives way to a new message. What is left undrawn is drawn the next time."""
        patience, request = Patience(), stubs.Named(name=self.state.id)
        while patience.looks < FACT_TRIES and not self._has_words():
            try:
                drawn = await calling.run_until(
                    self._has_words, stubs.DRAW_FACTS, request, "Draw out the facts"
                )
            except ActivityError as error:
                workflow.logger.warning("Facts were not drawn: %s", calling.cause(error))
                return
            seconds = patience.next_look(drawn.wait) if drawn and drawn.wait else None
            if seconds is None:
                return
            await calling.wait(self._has_words, seconds, "Until the model can be asked again")

    @workflow.signal(description="Sent by the gateway: the id of a stored message")
    def hear(self, *payload: Any) -> None:
        message = "".join(map(str, payload))
        if message not in self.state.inbox:
            self.state = self.state.but(inbox=(*self.state.inbox, message), archived=False)

    @workflow.signal(description="Stop the reply, and those that are waiting. No input")
    def stop(self, *_: Any) -> None:
        self.state = self.state.but(stopped=self.state.inbox)

    @workflow.signal(description="Draw out the facts now, and end. No input")
    def archive(self, *_: Any) -> None:
        self.state = self.state.but(archived=True)

    @workflow.query(name="state", description="Whose chat it is, and its unanswered messages")
    def describe(self) -> ChatState:
        return self.state
