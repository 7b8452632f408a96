"""Stores each task's state, and tells people what they must hear."""

import re
from dataclasses import dataclass
from datetime import datetime

from temporalio import activity

from activities.mending import PAUSED_AFTER
from activities.mind.experience import record_end
from activities.model.context import ContextBuilder
from activities.script_runs import ScriptRun
from activities.tools.builtins import BUILT_IN
from activities.tools.toolbox import Toolboxes
from vagus.chat.service import ChatService
from vagus.chat.whereabouts import owners_place
from vagus.configuration.live import LiveSettings
from vagus.core import status, steps, stubs
from vagus.core.base import digest, one_line
from vagus.core.chat import ChatMessage, Place
from vagus.core.limits import Limits
from vagus.core.model_tools import StepDone
from vagus.core.permission import INSTRUCTIONS
from vagus.core.scope import Scope, scope_of
from vagus.core.task import Outcome, TaskState, TaskView
from vagus.core.transcript import calls_in, is_quiet, step_results
from vagus.core.views import ApprovalInfo
from vagus.core.waits import ApprovalRequest, ForApproval, ForReply, Look, Wait
from vagus.devices.router import Router
from vagus.sdk.protocol import Message
from vagus.store.store import Store
from vagus.store.tables import now
from vagus.tasks.approvals import Approvals
from vagus.terminal import arguments_text, safe
from vagus.triggers.service import TriggerService
from vagus.triggers.types import Ending, Trigger, order_for
from vagus.undo.service import Undos

_FENCE = re.compile("`{3,}")


@dataclass(frozen=True)
class Lifecycle:
    store: Store
    live: LiveSettings
    router: Router
    chats: ChatService
    triggers: TriggerService
    approvals: Approvals
    undos: Undos
    toolboxes: Toolboxes
    builder: ContextBuilder

    async def load_limits(self, _: stubs.Nothing) -> Limits:
        return self.live.settings.limits

    async def refuse(self, request: stubs.Refuse) -> stubs.Nothing:
        task = steps.end(request.task, Outcome(status="failed", text=request.reason))
        await self.store.tasks.add(task.goal, status.view_of(task))
        # Stamp 0 overwrites no task that has really run under this id.
        await self.save(stubs.Checkpoint(state=task, signals_read={}, stamp=0))
        return stubs.Nothing()

    async def save(self, checkpoint: stubs.Checkpoint) -> None:
        """The one way in which a task's state reaches the database."""
        if not isinstance(task := checkpoint.state, TaskState):
            return
        view, run = status.view_of(task), None
        event = digest(task.id, view.head, view.status, view.doing)
        if view.outcome:
            head = await self.builder.flush(task.scope, task.loop.cursor)
            outcome = await self._in_full(view.outcome, head, view)
            view = view.but(head=head, outcome=outcome)
            if task.scope.mends is not None and task.parent is None:
                run = await ScriptRun.of(self.store, view, task.tally.model_worked)
                outcome = await run.report()
                view = view.but(outcome=outcome.but(text=self.live.redact(outcome.text)))
        if not await self.store.tasks.save(view, checkpoint, activity.info().workflow_run_id or ""):
            return
        if view.outcome:
            await self._report(view, view.outcome, event)
            await record_end(self.store, self.toolboxes, view, view.outcome, event)
            if run:
                await self._after_script(run)
            await self._wake_its_rule(view.scope)
        elif view.needs_owner and view.wait:
            await self._call_the_owner(view, view.wait, event)

    async def report(self, report: stubs.Report) -> stubs.Labels:
        """Its checkpoint has been saved by now, as any request's is."""
        plan = report.labels_of
        texts = await self.store.transcripts.step_texts(plan) if plan else ()
        return stubs.Labels(labels=tuple(one_line(text, 80) for text in texts))

    async def _wake_its_rule(self, scope: Scope) -> None:
        """Events that came during the run have waited for its end."""
        trigger = await self.store.triggers.get(scope.trigger) if scope.trigger else None
        if trigger and await self.store.events.hits_of(trigger.id):
            await self.triggers.wake(trigger)

    async def _in_full(self, outcome: Outcome, head: str | None, view: TaskView) -> Outcome:
        """Histories hold only the start of the last step's result. This is that of every step."""
        transcripts = self.store.transcripts
        if not (outcome.call and view.plan) or outcome.status != "done":
            return outcome
        has_more = any(isinstance(step, str) for step in (await transcripts.plan(view.plan))[:-1])
        calls = calls_in(await (transcripts.whole if has_more else transcripts.since_said)(head))
        results = step_results(calls)
        for made in calls:
            if made.id == outcome.call and made.answer and made.call.tool != StepDone.tool:
                results[made.step] = made.answer.text
        texts = list(dict.fromkeys(filter(None, results.values())))
        between = "\n\n" if any("\n" in text for text in texts) else "\n"
        return outcome.but(
            text=self.live.redact(between.join(texts) or outcome.text),
            quiet=bool(view.scope.trigger) and is_quiet(calls),
        )

    async def _after_script(self, run: ScriptRun) -> None:
        if (trigger := await run.wind_up()) is None:
            return
        command = "schedule" if trigger.timing else "when"
        await self.stop_trigger(
            trigger,
            f"It was paused, as its script has not worked for {PAUSED_AFTER.days} days. "
            f"Ask for it to be mended, and go on with: vagus {command} resume {trigger.id}",
        )

    async def stop_trigger(self, trigger: Trigger, note: str) -> None:
        await self.tell_of_trigger(trigger, note)
        await self.store.triggers.note(trigger.id, trigger.progress.but(note=note))
        await self.store.triggers.pause(trigger.id)

    async def tell_of_trigger(self, trigger: Trigger, note: str) -> None:
        """Once for each run, however often it is asked."""
        task = trigger.progress.last_task or trigger.id
        text = f"The {trigger.kind} “{one_line(trigger.wish.text, 80)}”: {note}"
        scope = scope_of(order_for(trigger, task), task, trigger.wish.agent)
        message = Message(id=digest(task, note), text=text)
        await self.tell_requester(await self.addressed(scope, message.id), message)

    async def _report(self, view: TaskView, outcome: Outcome, event: str) -> None:
        scope = view.scope
        if view.parent or outcome.replaced_by or await self.chats.resume(view):
            return
        if scope.trigger:
            ending: Ending = "reported" if outcome.status == "done" else "failed"
            await self.store.triggers.end_run(
                scope.trigger, "quiet" if outcome.quiet else ending, scope.id
            )
        if outcome.quiet:
            return
        scope = await self.addressed(scope, event)
        text = outcome.text
        if outcome.status == "failed":
            # The cause is about the owner's set-up, which is not a guest's to know.
            text = "The order failed." if scope.requester.kind == "guest" else f"Failed: {text}"
        is_heard = scope.requester.kind == "owner" and (scope.conversation or scope.body)
        receipt = await self.undos.receipt_for_chat(scope.family) if is_heard else ""
        message = Message(id=event, text=text, receipt=receipt)
        await self.tell_requester(scope, message, answers=scope.message if scope.handed else None)

    async def addressed(self, scope: Scope, message: str) -> Scope:
        """A run of a schedule or a rule is heard where the owner is now, unless it is pinned."""
        trigger = await self.store.triggers.get(scope.trigger) if scope.trigger else None
        if trigger is None or scope.requester.kind != "owner":
            return scope
        chats, maker = self.store.conversations, trigger.maker
        # As it is now, since it may have been edited during the run.
        place = Place(agent=scope.agent, body=trigger.wish.body, chat=maker.chat)
        if not trigger.follows_owner:
            return scope.but(conversation=maker.conversation, body=place.body, chat=place.chat)
        # A repeat goes where the first went, and is dropped there.
        sent = await chats.message(message)
        chat = await chats.get(sent.conversation) if sent else None
        if chat is None:
            chat = await chats.current(await owners_place(self.store, self.triggers.agents, place))
        return scope.but(conversation=chat.id, body=chat.place.body, chat=chat.place.chat)

    async def tell_requester(
        self, scope: Scope, message: Message, answers: str | None = None
    ) -> None:
        """In the conversation that gave the order, or else at the body that did."""
        player = scope.requester.name if scope.requester.kind == "guest" else None
        if scope.conversation:
            chat = await self.store.conversations.get(scope.conversation)
            # After /new or a deletion, the news goes where the person now is.
            if chat is None or chat.archived:
                place = Place(agent=scope.agent, body=scope.body, chat=scope.chat, player=player)
                chat = await self.store.conversations.current(chat.place if chat else place)
            news = ChatMessage(
                id=message.id,
                conversation=chat.id,
                kind="news",
                text=message.text,
                answers=answers,
                task=scope.id,
                source=scope.tainted_by,
                private=scope.has_private,
                asks=message.approval is not None,
            )
            await self.chats.post(chat.place, news)
            if message.receipt:
                await self.chats.post_receipt(chat, scope.family, message.receipt, message.id)
        elif scope.body:
            files = await self.chats.artifacts_named(scope, message.text)
            addressed = message.but(chat=scope.chat, player=player, task=scope.id, artifacts=files)
            await self.chats.tell(scope.body, addressed)

    async def _call_the_owner(self, view: TaskView, wait: Wait, event: str) -> None:
        scope = await self.addressed(view.scope, event)
        goal = one_line(await self.store.tasks.goal(scope.id), 100)
        message = Message(id=event, text=f"{goal}: {view.doing}", task=scope.id)
        if isinstance(wait, ForApproval):
            approval = await self.approvals.describe(view)
            message = message.but(approval=approval, text=_to_read(approval) + message.text)
        is_owners = scope.requester.kind == "owner"
        if not isinstance(wait, ForReply) or not (scope.body or scope.conversation):
            for body in await self.store.bodies.all():
                if body.role == "owner":
                    chat = scope.chat if is_owners and body.name == scope.body else None
                    await self.router.tell(body.name, message.but(chat=chat))
        # Its id keeps a body that has just been told from hearing it twice.
        if isinstance(wait, ForReply) or (is_owners and scope.conversation):
            await self.tell_requester(scope, message)
        elif scope.requester.kind == "guest":
            held_up = self.builder.note(scope, "held_up", goal)
            await self.tell_requester(scope, Message(id=f"held-{event}", text=held_up))

    async def look(self, request: stubs.LookAt) -> Look:
        return await request.wait.look(self, request.looks)

    async def is_online(self, body: str) -> bool:
        """A revoked body counts as there, so that the call goes ahead and fails."""
        return await self.router.is_online(body) or await self.store.bodies.get(body) is None

    async def seconds_left(self, call: str) -> float | None:
        wait = await self.store.events.wait(call)
        left = (wait.deadline - now()).total_seconds() if wait and not wait.event else 0
        return max(left, 0.001) if left > 0 else None

    async def may_be_allowed(self, request: ApprovalRequest) -> bool:
        return await self.approvals.leave.may_cover(request)

    def now(self) -> datetime:
        return now()

    async def find(self, task: stubs.Named) -> stubs.Found:
        stored = await self.store.tasks.get(task.name)
        if stored is None or (outcome := stored.view.outcome) is None:
            return stubs.Found(exists=stored is not None)
        short = outcome.but(text=outcome.text[:2_000])
        return stubs.Found(exists=True, ended=stored.view.but(outcome=short))


def _to_read(approval: ApprovalInfo) -> str:
    """Nobody should agree to instructions from their summary, and some bodies show only text."""
    texts = [
        safe(arguments_text(call.arguments))
        for call in (approval, *approval.also)
        if (tool := BUILT_IN.get(call.tool)) and tool.spec.group == INSTRUCTIONS
    ]
    # Some channels end a block at any three backticks, wherever they stand in a line.
    return "".join(f"```\n{_FENCE.sub(_spelt_out, text)}\n```\n\n" for text in texts)


def _spelt_out(backticks: re.Match[str]) -> str:
    return "\\u0060" * len(backticks[0])
