"""The high layer's model calls: judging an order, planning, helping and checking."""

from dataclasses import dataclass

from activities.checking import missing_work
from activities.earlier_runs import note_for_check, note_for_planner
from activities.mind.experience import record_refusal
from activities.model.asking import (
    AnswerT,
    BlockedError,
    ModelProfiles,
    Models,
    UnusableError,
)
from activities.model.context import TASK_MEMORIES, ContextBuilder
from activities.model.conventions import shown_in
from activities.model.messages import message
from activities.model.small import sums
from activities.model.small.planning import (
    for_planning,
    keeping_the_order,
    needs_no_planning,
    within_order,
)
from activities.model.turn import CONTROLS
from activities.model.work_log import background, whole_work, work_done
from activities.tools.builtins.offer import Situation, on_offer
from activities.tools.toolbox import Toolbox
from vagus.configuration.live import LiveSettings
from vagus.core import stubs
from vagus.core.base import one_line
from vagus.core.expectations import Promise
from vagus.core.loop import Plan
from vagus.core.model_tools import Decide, JudgeOrder, MakePlan, MakeShortPlan, Verdict
from vagus.core.scope import Scope
from vagus.core.transcript import (
    Cursor,
    Cut,
    Earlier,
    Row,
    Told,
    calls_in,
    in_view,
    step_results,
    unfolded,
)
from vagus.core.waits import ForBudget, ForFix
from vagus.core.window import estimate_tokens, pictures_in
from vagus.devices.router import Router
from vagus.mind.context import PromptContext, StackedTask, ToolSummary
from vagus.past.question import only_asks_what_was_done
from vagus.sdk.protocol import Message
from vagus.store.store import Store
from vagus.tasks.claims import claims_in
from vagus.tasks.learning import order_key

TRIES = 3
HELP_WORK_CHARACTERS = 2_000
MOST_CHECKED_TOKENS = 30_000
BACKGROUND_CHARACTERS, BACKGROUND_PICTURES = 24_000, 4


@dataclass(frozen=True)
class Planning:
    store: Store
    live: LiveSettings
    router: Router
    profiles: ModelProfiles
    models: Models
    builder: ContextBuilder

    async def _ask(
        self,
        answer: type[AnswerT],
        scope: Scope,
        prompt: str,
        context: PromptContext,
        before: Told | None = None,
        tries: int = TRIES,
    ) -> AnswerT:
        render = self.builder.render
        question = render(f"high/{prompt}", context)
        if before and before.text:
            question = f"{self.builder.note(scope, 'background', before.text)}\n\n{question}"
        messages = [
            message("system", render("high/system", context)),
            message("user", question, before.images if before else ()),
        ]
        for _ in range(tries - 1):
            try:
                return await self.models.ask_for(answer, scope, "high", messages)
            except UnusableError as error:
                messages.append(message("user", self.builder.note(scope, "try_again", str(error))))
        return await self.models.ask_for(answer, scope, "high", messages)

    async def _gather(
        self, at: stubs.Position, glance: bool = False
    ) -> tuple[PromptContext, Toolbox, list[Row]]:
        """With the order as corrected: that is in the transcript, so a rewind drops it."""
        context, toolbox = await self.builder.gather(at.scope, at.plan, at.step, glance)
        if not glance:
            context = await self.builder.surroundings.of_avatar(at.scope, context)
        chain = await self.store.transcripts.since_cut(
            await self.builder.flush(at.scope, at.cursor)
        )
        told = (row.content for row in in_view(chain) if isinstance(row.content, Told))
        corrections = [note.text for note in told if note.role == "correction"]
        goal = "\n".join([context.goal, *corrections])
        return context.but(goal=goal, conventions=shown_in(chain, at.scope)), toolbox, chain

    async def _before(self, scope: Scope, chain: list[Row]) -> Told:
        """The chat or the task that came before, in about a third of the window at most, with the
        latest pictures that the person sent."""
        profile, rows = await self.profiles.of(scope, "high"), _earlier(scope, in_view(chain))
        told = (row.content for row in unfolded(rows) if isinstance(row.content, Told))
        sent = [id for each in told for id in each.images][::-1] if profile.vision else []
        return Told(
            text=background(rows, min(profile.window, BACKGROUND_CHARACTERS)),
            images=tuple(sent[: min(BACKGROUND_PICTURES, profile.pictures)][::-1]),
        )

    async def judge(self, at: stubs.Position) -> stubs.Judged:
        scope = at.scope
        context, _, chain = await self._gather(at)
        context = await self.builder.recollect(scope, context, context.goal, ["fact"])
        context = context.but(stack=await self._at_hand(scope))
        before = await self._before(scope, chain)
        try:
            judged = await self._ask(JudgeOrder, scope, "judge", context, before)
        except BlockedError as error:
            if isinstance(error.wait, ForBudget):
                return stubs.Judged(problem=self.builder.note(scope, "no_budget"))
            return stubs.Judged(wait=error.wait)
        except UnusableError:
            return stubs.Judged(problem="The order could not be judged, so it was refused.")
        if not judged.accept:
            await record_refusal(self.store, scope, context.goal, judged.reply)
            return stubs.Judged(problem=judged.reply[:2_000] or "The order was refused.")
        if scope.body and judged.reply:
            reply = Message(
                id=f"accepted-{at.cursor.head}",
                text=judged.reply,
                chat=scope.chat,
                player=scope.requester.name,
                task=scope.id,
            )
            await self.router.tell(scope.body, reply)
        return stubs.Judged()

    async def _at_hand(self, scope: Scope) -> tuple[StackedTask, ...]:
        """What a guest's order would interrupt. The reply must not give the owner's away."""
        return tuple(
            StackedTask(
                goal="Work for the owner" if who.kind == "owner" else one_line(task.goal),
                status=f"{task.view.status}, for {who.name}",
            )
            for task in await self.store.tasks.newest_open(scope.agent, 100)
            if task.view.scope.stack == scope.stack and task.view.scope.id != scope.id
            if (who := task.view.scope.requester)
        )[:5]

    async def plan(self, at: stubs.Position) -> stubs.Planned:
        is_small = (await self.profiles.of(at.scope, "high")).small
        context, toolbox, chain = await self._gather(at, glance=not is_small)
        key = order_key(at.scope.agent, at.scope.requester, context.goal)
        stands_alone = not (at.scope.confined or at.scope.continues)
        if stands_alone and (routine := await self.store.routines.find(key)):
            return stubs.Planned(
                plan=await self.store.transcripts.save_plan(at.scope.id, routine.steps)
            )
        if is_small and needs_no_planning(context):
            plan = await self.store.transcripts.save_plan(at.scope.id, [context.goal], Promise())
            return stubs.Planned(plan=plan)
        context = await self.builder.recollect(at.scope, context, context.goal, TASK_MEMORIES)
        own = tuple(
            ToolSummary(name=spec.name, description=one_line(spec.description))
            for spec in on_offer(Situation(toolbox, at.scope), context.goal)
        )
        goal = context.goal + note_for_planner(self.builder, at.scope)
        context = context.but(tools=context.tools + own, goal=goal)
        before = await self._before(at.scope, chain)
        try:
            if is_small:
                made = await self._ask(
                    MakeShortPlan, at.scope, "plan", for_planning(context), before
                )
            else:
                made = await self._ask(MakePlan, at.scope, "plan", context, before)
        except BlockedError as error:
            return stubs.Planned(wait=error.wait)
        except UnusableError as error:
            text = (
                f"The model gave no usable plan in {TRIES} tries ({error}) "
                "Choose a model that can call tools, or give the steps with --step."
            )
            return stubs.Planned(wait=ForFix(text=text))
        expected = within_order(made.expected(), context.goal) if is_small else made.expected()
        plan = await self.store.transcripts.save_plan(
            at.scope.id, made.steps, Promise(expected=expected)
        )
        return stubs.Planned(plan=plan)

    async def revise(self, at: stubs.Revise) -> Plan:
        assert at.plan
        done = (await self.store.transcripts.plan(at.plan))[: at.step]
        promise: Promise | None = Promise(revised_at=at.step)
        if (await self.profiles.of(at.scope, "high")).small:
            # It would revise away the very thing that it failed at.
            promise = await self.store.transcripts.promise(at.plan)
        return await self.store.transcripts.save_plan(at.scope.id, [*done, *at.steps], promise)

    async def decide(self, question: stubs.AskDecision) -> stubs.Decided:
        request, scope = question.request, question.request.scope
        if self.live.settings.hold_help:
            why = "Help requests are held for you (VAGUS_HOLD_HELP)."
            return stubs.Decided(wait=request.left_to_owner(why))
        at = stubs.Position(
            scope=scope, cursor=Cursor(head=request.head), plan=request.plan, step=request.step
        )
        context, _, chain = await self._gather(at)
        context = context.but(
            errors=request.errors,
            stack=await self._stack(scope, question.stack),
            work=_latest_work(chain),
        )
        before = await self._before(scope, chain)
        try:
            decided = await self._ask(Decide, scope, "decide", context, before)
        except BlockedError as error:
            if not isinstance(error.wait, ForFix):
                return stubs.Decided(wait=error.wait)
            return stubs.Decided(wait=request.left_to_owner(error.wait.text).but(lacks_model=True))
        except UnusableError:
            return stubs.Decided(wait=request.left_to_owner("The model gave no usable decision."))
        decision = decided.as_decision()
        if (await self.profiles.of(scope, "high")).small:
            decision = keeping_the_order(decision, context, scope)
        return stubs.Decided(decision=decision)

    async def _stack(self, scope: Scope, ids: tuple[str, ...]) -> tuple[StackedTask, ...]:
        found = {task.view.scope.id: task for task in await self.store.tasks.named(ids)}
        return tuple(
            StackedTask(goal=one_line(task.goal), status=task.view.status)
            for key in reversed(ids)
            if (task := found.get(key))
            and (scope.requester.kind == "owner" or task.view.scope.requester == scope.requester)
        )

    async def check(self, at: stubs.Position) -> stubs.Judged:
        """By code, and then by the model where it can tell. Only its clear "no" counts."""
        context, toolbox, chain = await self._gather(at)
        if only_asks_what_was_done(context.goal) and not await self._is_to_act(at):
            # Its answer tells of changes that were rightly made by other work.
            return stubs.Judged()
        is_cut = isinstance(chain[0].content, Cut)
        rows = await self.store.transcripts.whole(chain[-1].id) if is_cut else chain
        if missing := await missing_work(self.store, self.router, at, toolbox, rows):
            return stubs.Judged(problem=one_line(missing, 600))
        if not (work := await self._work_to_check(at, context, toolbox, rows)):
            return stubs.Judged()
        work += await note_for_check(self.builder, at.scope, rows)
        context, before = context.but(work=work), Told(text=background(_earlier(at.scope, rows)))
        try:
            verdict = await self._ask(Verdict, at.scope, "check", context, before, tries=1)
        except BlockedError as error:
            return stubs.Judged(wait=None if isinstance(error.wait, ForFix) else error.wait)
        except UnusableError:
            return stubs.Judged()
        if toolbox.profile.small:
            verdict = sums.checked(verdict, context.goal, calls_in(rows))
        return stubs.Judged(problem=None if verdict.achieved else one_line(verdict.reason, 600))

    async def _is_to_act(self, at: stubs.Position) -> bool:
        promise = await self.store.transcripts.promise(at.plan or "")
        return bool(promise and promise.expected)

    async def _work_to_check(
        self, at: stubs.Position, context: PromptContext, toolbox: Toolbox, rows: list[Row]
    ) -> str | None:
        assert at.plan
        if not self.live.settings.check_results:
            return None
        made = [each for each in calls_in(rows) if each.call.tool not in CONTROLS]
        if len(made) <= 1 and not toolbox.profile.small:
            # Its plan has said what one call must do, and code has checked that.
            promise = await self.store.transcripts.promise(at.plan)
            results = step_results(calls_in(rows)).values()
            acts = sum(claim.expected.acts for result in results for claim in claims_in(result))
            if promise and promise.revised_at is None and acts <= 1:
                return None
        effects = {spec.effect for each in made if (spec := toolbox.tools.get(each.call.tool))}
        is_an_answer = effects == {"read"} or not (effects or context.avatar)
        # A small model believes what step_done says over what the calls did.
        claims = is_an_answer or not toolbox.profile.small
        window = (await self.profiles.of(at.scope, "high")).window
        # What it wrote may rest on what came before, so that must be seen whole too.
        earlier = _earlier(at.scope, rows)
        if pictures_in(earlier):
            return None
        room = min(window // 2, MOST_CHECKED_TOKENS) - estimate_tokens(background(earlier))
        return whole_work(rows, room, claims)


def _earlier(scope: Scope, rows: list[Row]) -> list[Row]:
    """Without the task's own notes around it."""
    return [r for r in rows if isinstance(r.content, Earlier) and r.content.source != scope.id]


def _latest_work(chain: list[Row]) -> str:
    work = work_done(in_view(chain), HELP_WORK_CHARACTERS)
    if chain and isinstance(cut := chain[0].content, Cut):
        return "\n".join(["(earlier calls, in summary)", cut.summary, *cut.notes, work])
    return work
