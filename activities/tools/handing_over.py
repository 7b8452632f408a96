"""A chat's calls that need approval, or that run a script or workers, become a task, so that the
chat stays free. When the task ends, their results go into the chat's transcript, and its model goes
on."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from itertools import dropwhile

from activities.model.context import ContextBuilder
from activities.tools.builtins import BUILT_IN
from activities.tools.builtins.tasks import order_from_chat
from activities.tools.calls import ToolCalls, body_of
from activities.tools.dispatch import Dispatched
from vagus.artifacts.service import Artifacts
from vagus.chat.answering import resumption_after
from vagus.configuration.live import LiveSettings
from vagus.core import stubs
from vagus.core.artifacts import ARTIFACT_ID
from vagus.core.base import digest, first_of_each
from vagus.core.chat import Answering, scope_for
from vagus.core.loop import CallEnd, Loop
from vagus.core.orders import LiteralCall, describe_call
from vagus.core.scope import Scope
from vagus.core.task import TaskView
from vagus.core.tools import COMPOUND
from vagus.core.transcript import (
    Answered,
    Cursor,
    MadeCall,
    Note,
    Said,
    Told,
    ToolCall,
    call_id,
    calls_in,
    role_of,
)
from vagus.core.waits import ForApproval, ForTask
from vagus.core.workers import is_asking
from vagus.errors import ConflictError, VagusError
from vagus.mind.agents import Agents
from vagus.sdk.protocol import Result
from vagus.store.store import Store
from vagus.tasks.service import TaskService

# As long as a chat holds its reply back for a script, before it says that the script is running.
PATIENCE_SECONDS = 10
LOOK_SECONDS = 0.1


@dataclass(frozen=True)
class HandingOver:
    store: Store
    live: LiveSettings
    artifacts: Artifacts
    agents: Agents
    tasks: TaskService
    builder: ContextBuilder
    calls: ToolCalls

    async def hand_over(self, request: stubs.HandOver) -> CallEnd:
        """The calls get no result yet, so that the true one can still be theirs."""
        scope, call = request.scope, request.call
        closing = stubs.SomeCalls(scope=scope, cursor=request.cursor, calls=(call,))
        if ends := (await self.calls.close(closing)).ends:
            return ends[0]
        if not isinstance(wait := request.wait, ForApproval | ForTask):
            text = self.builder.note(scope, "offline", f"{body_of(call)} is offline")
            failure = Result(id=call.id, status="failed", text=text)
            return await self.calls.record(request, Dispatched(failure))
        head = await self.builder.flush(scope, request.cursor)
        also = wait.request.also if isinstance(wait, ForApproval) else ()
        asking = {call.id, *(each.call for each in also)}
        own = BUILT_IN.keys() - COMPOUND
        # A later call may count on the one that asks, so it must not go first.
        rest = dropwhile(lambda made: made.id != call.id, await self._open_calls(head))
        handed = {
            made.id: made.call
            for made in rest
            if made.id in asking or not (made.call.tool in own or made.call.problem)
        }
        first, later = handed[call.id], tuple(handed)[1:]
        goal = self.live.redact(describe_call(first.tool, first.arguments))
        try:
            task = await order_from_chat(
                self.store,
                self.agents,
                self.tasks,
                scope,
                f"{goal} and {len(later)} more" if later else goal,
                "alongside",
                tuple(LiteralCall(tool=c.tool, arguments=c.arguments) for c in handed.values()),
                handed=tuple(handed),
            )
        except VagusError as error:
            failure = Result(id=call.id, status="failed", text=str(error), untouched=True)
            return await self.calls.record(request, Dispatched(failure))
        return CallEnd(call=call.id, head=head, handed_to=task, with_it=later)

    async def await_task(self, request: stubs.AwaitTask) -> stubs.Awaited:
        """The chat with the task's results, if it ends soon and with no need of the person."""
        if request.cancel:
            with suppress(ConflictError):
                await self.tasks.signal_task(request.task, "cancel")
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (view := (await self.tasks.require(request.task)).view).outcome:
            needs_owner = view.needs_owner or is_asking(view.wait)
            if time.monotonic() > deadline or (needs_owner and not request.cancel):
                return stubs.Awaited()
            await asyncio.sleep(LOOK_SECONDS)
        ran = calls_in(await self.store.transcripts.whole(view.head))
        scope = _after(request.scope, view.scope, ran)
        head = await self.builder.flush(scope, request.cursor)
        return stubs.Awaited(
            cursor=Cursor(head=await self._with_results(scope, head, view, ran)),
            scope=scope,
            resumption=await resumption_after(self.store, view),
        )

    async def moving_on(self, head: str | None) -> Cursor:
        """No message may follow a call that has no result, so each is said to be waiting."""
        calls = await self._open_calls(head)
        prompt = "still_running" if calls and calls[0].call.tool in COMPOUND else "handed_over"
        notes = (Note(prompt=prompt, call=made.id, status="cancelled") for made in calls)
        return Cursor(head=head).note(*notes)

    async def resume(self, conversation: str, task: str) -> Answering | None:
        stored = await self.store.tasks.get(task)
        if stored is None or stored.view.scope.conversation != conversation:
            return None
        if await self.store.conversations.get(conversation) is None:
            return None
        view = stored.view
        ran = calls_in(await self.store.transcripts.whole(view.head))
        chat, saved = await self.store.conversations.resume(conversation)
        scope = scope_for(chat.id, chat.place).but(
            tainted_by=saved.tainted_by,
            has_private=saved.has_private,
            unknown_outcomes=saved.unknown_outcomes,
        )
        scope = _after(scope, view.scope, ran)
        head = await self._with_results(scope, saved.head, view, ran)
        # The limit on a turn's calls holds across its approvals.
        chain = await self.store.transcripts.since_cut(head)
        began = max((at for at, row in enumerate(chain) if role_of(row) == "words"), default=0)
        return Answering(
            loop=Loop(scope=scope, cursor=Cursor(head=head), calls=len(calls_in(chain[began:]))),
            limits=self.live.settings.limits,
            news_seen=saved.news_seen,
        )

    async def _with_results(
        self, scope: Scope, head: str | None, task: TaskView, ran: list[MadeCall]
    ) -> str | None:
        """If the chat has moved on meanwhile, the message and the calls are written again. It is
        a turn of its own to whatever cuts, copies or forgets turns."""
        handed, cursor = task.scope.handed, await self.moving_on(head)
        if set(handed) <= {note.call for note in cursor.notes}:
            cursor = cursor.but(notes=tuple(n for n in cursor.notes if n.call not in handed))
        else:
            words = await self.store.conversations.message(scope.message or "")
            note = self.builder.note(scope, "resumed")
            told = Told(text=f"{words.text if words else ''}\n\n{note}", role="words")
            steps = await self.store.transcripts.plan(task.plan or "")
            calls = (
                ToolCall(tool=step.tool, arguments=step.arguments)
                for step in steps
                if isinstance(step, LiteralCall)
            )
            again = Said(calls=tuple(calls), literal=True)
            row = (await self.builder.write(scope, cursor, told, again))[-1].id
            handed, cursor = tuple(call_id(row, at) for at in range(len(steps))), Cursor(head=row)
        answers = {handed[made.step - 1]: made.answer for made in ran if made.answer}
        not_run = (
            Note(prompt="not_run", call=call, status="cancelled")
            for call in handed
            if call not in answers
        )
        for answer in answers.values():
            await self._keep_files(scope, answer)
        results = (answer.but(call=call) for call, answer in answers.items())
        rows = await self.store.transcripts.since_said(task.head)
        corrections = (
            Told(text=row.content.text)
            for row in rows
            if isinstance(row.content, Told) and row.content.role == "correction"
            # Words without the owner's proof must not steer the chat.
            if not task.scope.confined
        )
        return await self.builder.flush(scope, cursor.note(*not_run), *results, *corrections)

    async def _keep_files(self, scope: Scope, answer: Answered) -> None:
        """For as long as the chat lasts, which may be longer than the task."""
        for artifact in {*answer.images, *ARTIFACT_ID.findall(answer.text)}:
            if await self.artifacts.visible_to(scope, artifact):
                await self.artifacts.attach(scope, artifact)

    async def _open_calls(self, head: str | None) -> list[MadeCall]:
        turn = await self.store.transcripts.since_said(head) if head else []
        return [made for made in calls_in(turn) if made.answer is None]


def _after(chat: Scope, task: Scope, ran: list[MadeCall]) -> Scope:
    """With what the task has read, been allowed, and left in doubt."""
    settled = {digest(made.call.tool, made.call.arguments) for made in ran if made.is_done}
    unknown = first_of_each((*chat.unknown_outcomes, *task.unknown_outcomes), str)
    return chat.but(
        message=task.message,
        grants=task.grants,
        tainted_by=task.tainted_by or chat.tainted_by,
        has_private=task.has_private or chat.has_private,
        unknown_outcomes=tuple(each for each in unknown if each not in settled),
    )
