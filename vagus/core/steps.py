"""What the result of each action does to a task: its steps, their attempts, and asking for help."""

from collections.abc import Sequence

from vagus.core import loop as loops
from vagus.core.base import digest, one_line
from vagus.core.budget import SHARE
from vagus.core.loop import CallEnd, Plan, Thought
from vagus.core.model_tools import AskForHelp, AskPerson, ReviseSteps, StepDone, StepFailed
from vagus.core.stubs import Begun, Judged, Planned
from vagus.core.task import (
    AskingForHelp,
    Checking,
    Ended,
    HelpRequest,
    Opening,
    Outcome,
    Planning,
    Starting,
    StepState,
    TaskState,
    Working,
)
from vagus.core.transcript import Cursor, Note
from vagus.core.waits import ForBudget, ForFix, ForModel, ForReply, Wait

ERRORS_KEPT = 5


def block(task: TaskState, wait: Wait) -> TaskState:
    """Wait for a model. One that cannot work fails a task that has nothing yet to lose."""
    if isinstance(wait, ForBudget) and wait.account == SHARE:
        return end(task, Outcome(status="failed", text=wait.text))
    if task.scope.is_worker and task.settings_changed:
        # A retry came during the request, and the owner must not be called for what it mends.
        return task.waiting(None)
    if not isinstance(wait, ForFix):
        return task.waiting(wait)
    # After a worker that failed for a wrong key, all the others would, one by one.
    if wait.is_of_request if task.scope.is_worker else not task.tally.acted:
        return end(task, Outcome(status="failed", text=wait.text))
    return task.waiting(wait.but(text=f"{wait.text} Then: vagus retry {task.id}"))


def end(task: TaskState, outcome: Outcome) -> TaskState:
    loop = loops.leave_script(task.loop) if task.loop.caller else task.loop
    return task.but(loop=loops.drop_pending(loop), phase=Ended(outcome=outcome))


def afresh(task: TaskState) -> TaskState:
    return task.but(phase=Opening(), step=task.step.but(attempt=1, verified_failure=None))


def take_beginning(task: TaskState, begun: Begun) -> TaskState:
    assert isinstance(task.phase, Starting)
    scope = task.scope
    scope = scope.but(
        tainted_by=scope.tainted_by or begun.tainted_by,
        has_private=scope.has_private or begun.has_private,
        mends=scope.mends if begun.mends is None else begun.mends,
        unknown_outcomes=tuple(dict.fromkeys(scope.unknown_outcomes + begun.unknown_outcomes)),
    )
    loop = task.loop.but(cursor=Cursor(head=begun.head), scope=scope)
    return task.but(goal=one_line(task.goal), phase=task.phase.then, plan=begun.plan, loop=loop)


def take_judgement(task: TaskState, judged: Judged) -> TaskState:
    if judged.wait:
        return block(task, judged.wait)
    if judged.problem is not None:
        return end(task, Outcome(status="cancelled", text=judged.problem))
    return task.but(phase=Planning())


def take_planning(task: TaskState, planned: Planned) -> TaskState:
    if planned.wait:
        return block(task, planned.wait)
    assert planned.plan
    return take_plan(task, planned.plan)


def take_plan(task: TaskState, plan: Plan) -> TaskState:
    return task.but(plan=plan, phase=Opening(), step=StepState(index=task.step.index))


def take_opening(task: TaskState, opening: Thought) -> TaskState:
    return task.but(
        loop=loops.take_thought(loops.restart(task.loop), opening),
        phase=Working(literal=bool(opening.calls)),
        step=task.step.but(opened=True),
    )


def take_thought(task: TaskState, thought: Thought) -> TaskState:
    task = task.but(loop=loops.take_thought(task.loop, thought))
    if thought.wait:
        return block(task, thought.wait)
    task = task.but(phase=task.at, tally=task.tally.but(model_worked=True))
    if thought.calls:
        return task
    task = task.but(loop=loops.tell(loops.count(task.loop, "no call"), Note(prompt="use_a_tool")))
    if task.loop.streak[1] >= task.limits.max_identical_calls:
        return fail_attempt(task, f"The model kept answering without a tool call. {thought.text}")
    return within_limits(task, "")


def take_results(task: TaskState, ends: Sequence[CallEnd]) -> TaskState:
    summaries, last = {call.id: call.summary for call in task.loop.pending}, ends[-1]
    loop, wait = loops.take_results(task.loop, ends)
    task = _confined_by_workers(task.but(loop=loop, tally=task.tally.but(acted=True)), ends)
    for each in ends:
        if each.verified and each.status in ("done", "failed"):
            failure = None if each.status == "done" else f"{summaries[each.call]}: {each.summary}"
            task = task.but(step=task.step.but(verified_failure=failure))
    if wait:
        return block(task, wait) if isinstance(wait, ForModel) else task.waiting(wait)
    if loop.caller:
        return task.waiting(None)
    if isinstance(task.at, Working) and task.at.literal:
        if last.status == "done":
            return _finish_step(task, Outcome(status="done", text=last.summary, call=last.call))
        # A chat's model deals with its own call, as it knows what that was for.
        if task.scope.handed or task.scope.mends == 0:
            return end(task, Outcome(status="failed", text=last.summary, call=last.call))
    return within_limits(task.but(phase=Working()), summaries[last.call])


def take_closing(task: TaskState, ends: Sequence[CallEnd]) -> TaskState:
    """The calls that had been sent have their results, and the rest will not run."""
    loop, _ = loops.take_results(task.loop, ends)
    return _confined_by_workers(task.but(loop=loops.drop_pending(loop), phase=Working()), ends)


def _confined_by_workers(task: TaskState, ends: Sequence[CallEnd]) -> TaskState:
    return task.confine() if any(each.confined for each in ends) else task


def take_control(task: TaskState, work: Working) -> TaskState:
    """Act on a call that is addressed to the task itself."""
    loop, failure = task.loop, task.step.verified_failure
    call = loop.pending[0]
    if call.tool == StepDone.tool and (failure or (loop.last_error and not work.done_refused)):
        prompt = "still_undone" if failure else "done_refused"
        loop = loops.answer_call(loop, prompt, failure or loop.last_error or "", "failed")
        task = task.but(loop=loops.drop_pending(loop), phase=Working(done_refused=True))
        return fail_attempt(task, failure) if failure and work.done_refused else task
    # A worker is not offered it, and if it asks all the same, its parent gets the question.
    if call.tool == AskPerson.tool and not task.scope.is_worker:
        return task.waiting(ForReply.to(call.text, call.id, task.id))
    if call.tool == ReviseSteps.tool:
        if task.tally.revisions < task.limits.max_revisions:
            loop = loops.answer_call(loop, "noted")
            task = task.but(
                plan=call.plan, tally=task.tally.but(revisions=task.tally.revisions + 1)
            )
        else:
            loop = loops.answer_call(loop, "no_more_revisions", status="failed")
        return within_limits(task.but(loop=loops.count(loop, call.digest)), call.summary)
    task = task.but(loop=loops.drop_pending(loops.answer_call(loop, "noted")))
    if call.tool == StepFailed.tool:
        return fail_attempt(task, call.text)
    if call.tool in (AskForHelp.tool, AskPerson.tool):
        return ask_for_help(_with_error(task, call.text))
    return _finish_step(task, Outcome(status="done", text=call.text, call=call.id))


def take_verdict(task: TaskState, judged: Judged) -> TaskState:
    assert isinstance(task.at, Checking)
    if isinstance(judged.wait, ForBudget) and judged.wait.account == SHARE:
        # The work is done, and its parent will look at it.
        return end(task, task.at.result)
    if judged.wait:
        return block(task, judged.wait)
    if judged.problem is None:
        return end(task, task.at.result)
    return fail_attempt(task, f"The order is not carried out yet: {judged.problem}")


def fail_attempt(task: TaskState, reason: str) -> TaskState:
    task = _with_error(task.but(loop=loops.drop_pending(task.loop)), reason)
    if task.step.attempt < (task.scope.mends or task.limits.max_attempts):
        return task.but(phase=Opening(), step=task.step.but(attempt=task.step.attempt + 1))
    return ask_for_help(task)


def help_id(task: TaskState) -> str:
    # It is new after a reset, so a decision from the abandoned future does not fit.
    return digest(task.loop.cursor.head, task.epoch)[:10]


def ask_for_help(task: TaskState) -> TaskState:
    assert task.plan
    if task.scope.is_worker or task.scope.mends is not None:
        # Its parent is the one to decide, or its trigger will run it again.
        return end(task, Outcome(status="failed", text=task.step.errors[-1]))
    helps = task.tally.helps
    used_up = helps >= task.limits.max_help_requests
    if used_up and task.scope.requester.kind == "agent":
        return end(task, Outcome(status="cancelled", text=f"Given up: {task.step.errors[-1]}"))
    request = HelpRequest(
        id=help_id(task),
        scope=task.scope,
        plan=task.plan.id,
        step=task.step.index,
        errors=task.step.errors,
        head=task.loop.cursor.head,
    )
    task = task.but(phase=AskingForHelp(request=request), tally=task.tally.but(helps=helps + 1))
    if used_up:
        return ask_the_owner(task, request, f"Its limit of {helps} help requests is used up.")
    return task


def ask_the_owner(task: TaskState, request: HelpRequest, why: str) -> TaskState:
    task = task.but(phase=AskingForHelp(request=request.but(for_owner=True)))
    return task.waiting(request.left_to_owner(why))


def within_limits(task: TaskState, summary: str) -> TaskState:
    loop, limits = task.loop, task.limits
    if loop.streak[1] >= limits.max_identical_calls:
        reason = f"{summary} gave the same result {loop.streak[1]} times in a row."
    elif loop.failures >= limits.max_failed_calls:
        reason = f"{loop.failures} calls failed, with no progress between them."
    elif loop.calls >= limits.max_calls_per_step:
        reason = f"The attempt reached its limit of {loop.calls} calls (VAGUS_MAX_CALLS_PER_STEP)."
    else:
        return task
    return fail_attempt(task, reason)


def _with_error(task: TaskState, reason: str) -> TaskState:
    if (last := task.loop.last_error) and last not in reason:
        reason = f"{reason} (last error: {last})"
    errors = (*task.step.errors, one_line(reason, 1_000))[-ERRORS_KEPT:]
    return task.but(step=task.step.but(errors=errors))


def _finish_step(task: TaskState, result: Outcome) -> TaskState:
    task, following = task.but(loop=task.loop.but(last_error=None)), task.step.index + 1
    assert task.plan
    if following < task.plan.length:
        return task.but(phase=Opening(), step=StepState(index=following))
    return task.but(phase=Checking(result=result)) if task.tally.model_worked else end(task, result)
