"""One chat: answers its messages in order, and draws out its facts when it goes quiet."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, Literal

from temporalio import workflow
from temporalio.exceptions import ActivityError

from vagus.core import chat, stubs
from vagus.core import loop as loops
from vagus.core.chat import FAILED_CALL, Answering, ChatState
from vagus.core.loop import CallEnd, CallRef, Loop, Thought
from vagus.core.transcript import Note
from vagus.core.waits import ForApproval, ForBody, ForModel, ForProvider, ForTask, Wait
from workflows import calling, loop
from workflows.stateful import Stateful

FACT_TRIES = 8
# A person is waiting, so a chat gives up where a task would park.
LONGEST_WAIT = timedelta(minutes=2)
LONGEST_WAIT_IF_TOLD = timedelta(minutes=10)
PROVIDER_LOOKS = 200
BODY_LOOKS = 8

Ending = tuple[Literal["reply", "error", "stopped"], str]


@workflow.defn(name="Conversation")
class Conversation(Stateful[ChatState]):
    think = stubs.CONVERSE

    @workflow.init
    def __init__(self, state: ChatState) -> None:
        super().__init__(state, chat.hear)
        self._ending: Ending | None = None
        self._wait: Wait | None = None

    @workflow.run
    async def run(self, state: ChatState) -> None:
        quiet_seconds = None
        while not calling.has_grown():
            if self.state.inbox:
                quiet_seconds = await self._answer(self.state.inbox[0]) or quiet_seconds
                self.state = self.state.but(inbox=self.state.inbox[1:], answering=None)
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
        if self.state.answering is None:
            request = stubs.OpenMessage(conversation=self.state.id, message=message)
            opened = await calling.run_local(stubs.OPEN_MESSAGE, request)
            if opened.answering is None:
                return None
            self.state = self.state.but(answering=opened.answering)
        self._ending, self._wait, self._looks, self._began = None, None, 0, workflow.now()
        try:
            if await self.goes_on():
                await loop.run(self)
            if self.loop.pending:
                self.take_results(await loop.close(self))
        except ActivityError as error:
            self._ending = "error", f"Vagus met a fault: {calling.cause(error)}. Say it again."
        assert self._ending
        kind, text = self._ending
        ended = loops.drop_pending(self.loop)
        work, cursor = self._work, ended.cursor
        if work.handed_to:
            kind, text = "reply", ""
        elif kind == "stopped":
            cursor = cursor.note(Note(prompt="stopped"))
        answer = stubs.SendAnswer(
            scope=ended.scope,
            cursor=cursor,
            news_seen=work.news_seen,
            kind=kind,
            text=text,
            resumption=work.resumption,
            handed_to=work.handed_to,
            is_running=work.is_running,
            helpers=work.helpers,
        )
        await calling.run_local(stubs.SEND_ANSWER, answer)
        return work.limits.quiet_seconds

    @property
    def _work(self) -> Answering:
        assert self.state.answering
        return self.state.answering

    def _keep(self, changed: Loop) -> None:
        self.state = self.state.but(answering=self._work.but(loop=changed))

    @property
    def loop(self) -> Loop:
        return self._work.loop

    @property
    def subject(self) -> str:
        return f"Answer the message {self.state.inbox[0]}"

    def position(self) -> stubs.Position:
        checkpoint = self._checkpoint(self.state)
        return stubs.Position(checkpoint=checkpoint, scope=self.loop.scope, cursor=self.loop.cursor)

    def is_interrupted(self, calls: Sequence[CallRef] = ()) -> bool:
        return self.state.inbox[0] in self.state.stopped

    def take_thought(self, thought: Thought) -> None:
        self._keep(loops.take_thought(self.loop, thought))
        self._wait = thought.wait
        if thought.wait or thought.calls:
            return
        if thought.text:
            self._ending = "reply", ""
        else:
            nudged = loops.tell(self.loop, Note(prompt="say_something"))
            self._keep(loops.count(nudged, "nothing said"))

    def take_results(self, ends: Sequence[CallEnd]) -> None:
        changed, self._wait = loops.take_results(self.loop, ends)
        self._keep(changed)

    async def goes_on(self) -> bool:
        wait, self._wait = self._wait, None
        self._looks = self._looks + 1 if wait else 0
        if isinstance(wait, ForModel):
            await self._wait_for_model(wait)
        elif isinstance(wait, ForBody) and self._looks <= BODY_LOOKS:
            # After a restart a body needs a moment to come back with the call's true result.
            await calling.wait(self.is_interrupted, 1, wait.text)
        elif isinstance(wait, ForApproval | ForTask) and self._work.handed_to:
            # One question at a time. The model can make the call again when it goes on.
            self._keep(loops.answer_call(self.loop, "not_run", status="cancelled"))
        elif wait:
            call, self._looks = self.loop.pending[0], 0
            request = stubs.HandOver(**dict(self.position()), call=call, wait=wait)
            end = await calling.start(stubs.HAND_OVER, request, f"Hand over {call.summary}")
            if end.handed_to:
                rest = self._work.but(
                    loop=loops.hand_over(self.loop, end),
                    handed_to=end.handed_to,
                    is_running=isinstance(wait, ForTask),
                )
                self.state = self.state.but(answering=rest)
            else:
                self.take_results([end])
        if self._work.is_running and (self.is_interrupted() or not self.loop.pending):
            await self._await_task()
        self._ending = self._ending or self._reason_to_stop()
        return self._ending is None

    async def _await_task(self) -> None:
        """So that a short script is like any other call. A new message ends the wait."""
        task = self._work.handed_to
        assert task
        if self.loop.pending:
            self.take_results(await loop.close(self))
            self._keep(loops.drop_pending(self.loop))

        def gives_way() -> bool:
            return self.is_interrupted() or not all(map(chat.resumed_by, self.state.inbox[1:]))

        request = stubs.AwaitTask(**dict(self.position()), task=task)
        found = await calling.run_until(gives_way, stubs.AWAIT_TASK, request, f"Wait for {task}")
        if self.is_interrupted() and not (found and found.cursor):
            found = await calling.start(stubs.AWAIT_TASK, request.but(cancel=True), f"Stop {task}")
        if not (found and found.cursor and found.scope):
            return
        ended = self.loop.but(cursor=found.cursor, scope=found.scope, calls=self.loop.calls + 1)
        work = self._work.but(loop=ended, handed_to=None, is_running=False)
        if found.resumption:
            work = work.but(helpers=(*work.helpers, task))
            self.state = chat.take_early(self.state, found.resumption)
        else:
            self._ending = "stopped", ""
        self.state = self.state.but(answering=work)

    def _reason_to_stop(self) -> Ending | None:
        done, limits = self.loop, self._work.limits
        if self.is_interrupted():
            return "stopped", ""
        if self._work.handed_to and not done.pending:
            return "reply", ""
        if done.streak[1] >= limits.max_identical_calls or done.calls >= limits.max_calls_per_turn:
            cause = (
                FAILED_CALL if done.last_error else f"it made {done.calls} tries without replying"
            )
            return "error", f"The model gave no usable answer: {cause}. Put it another way."
        return None

    async def _wait_for_model(self, wait: ForModel) -> None:
        if not isinstance(wait, ForProvider):
            self._ending = "error", wait.text
            return
        seconds = wait.delay(self._looks - 1)
        # A server that names a time to come back, as one that is downloading does, gets longer.
        longest = LONGEST_WAIT_IF_TOLD if wait.seconds else LONGEST_WAIT
        is_late = workflow.now() + timedelta(seconds=seconds) > self._began + longest
        if is_late or self._looks > PROVIDER_LOOKS:
            cause = wait.cause or "The model is not answering."
            self._ending = "error", f"Vagus gave up on this message; say it again later. {cause}"
        else:
            await calling.wait(self.is_interrupted, seconds, wait.text)

    async def _draw_facts(self) -> None:
        """It gives way to a new message. What is left undrawn is drawn the next time."""
        request = stubs.Named(name=self.state.id)
        for looks in range(FACT_TRIES):
            if self._has_words():
                return
            try:
                drawn = await calling.run_until(
                    self._has_words, stubs.DRAW_FACTS, request, "Draw out the facts"
                )
            except ActivityError as error:
                workflow.logger.warning("Facts were not drawn: %s", calling.cause(error))
                return
            wait = drawn.wait if drawn else None
            if not (isinstance(wait, ForModel) and (seconds := wait.delay(looks))):
                return
            await calling.wait(self._has_words, seconds, "Until the model can be asked again")

    @workflow.signal(description="Sent by Vagus: the id of a stored message, or a task's end")
    def hear(self, *payload: Any) -> None:
        self._hear("hear", payload)

    @workflow.signal(description="Stop the reply, and those that are waiting. No input")
    def stop(self, *payload: Any) -> None:
        self._hear("stop", payload)

    @workflow.signal(description="Draw out the facts now, and end. No input")
    def archive(self, *_: Any) -> None:
        self._hear("archive")

    @workflow.query(name="state", description="Whose chat it is, and its unanswered messages")
    def describe(self) -> dict[str, Any]:
        return self.state.model_dump(exclude={"version", "answering", "taken"})
