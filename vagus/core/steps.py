"""How a task moves through its steps: attempts, their limits, and asking for help."""

from vagus.core import loop as loops
from vagus.core.base import digest, one_line
from vagus.core.loop import CallEnd, Plan, Thought, Wait
from vagus.core.model_tools import AskForHelp, AskPerson, ReviseSteps, StepDone, StepFailed
from vagus.core.task import HelpRequest, Outcome, TaskState
from vagus.core.transcript import Note

ERRORS_KEPT = 5


def block(task: TaskState, wait: Wait) -> TaskState:
    """Wait for a model. One that cannot work fails a task that has nothing yet to lose."""
    if wait.kind != "mend":
        return task.waiting(wait)
    if not task.acted:
        return end(task, Outcome(status="failed", text=wait.text))
    return task.waiting(wait.but(text=f"{wait.text} Then: vagus retry {task.id}"))


def end(task: TaskState, outcome: Outcome) -> TaskState:
    loop = loops.drop_pending(task.loop).but(wait=None)
    return task.but(loop=loop, outcome=outcome, help=None, decision=None)


def begin_step(task: TaskState, step: int) -> TaskState:
    return afresh(task).but(step=step, marked=False, errors=())


def afresh(task: TaskState) -> TaskState:
    task = task.but(stage="opening", attempt=1, help=None, decision=None, failed_act=None)
    return task.waiting(None)


def take_plan(task: TaskState, plan: Plan) -> TaskState:
    return begin_step(task.but(plan=plan), task.step)


def take_opening(task: TaskState, opening: Thought) -> TaskState:
    return task.but(
        loop=loops.take_thought(loops.restart(task.loop), opening),
        stage="literal" if opening.calls else "working",
        marked=True,
        done_refused=False,
    )


def take_thought(task: TaskState, thought: Thought) -> TaskState:
    task = task.but(loop=loops.take_thought(task.loop, thought))
    if thought.wait:
        return block(task, thought.wait)
    task = task.but(model_worked=True)
    if thought.calls:
        return task
    loop = loops.count(task.loop, "no call")
    task = task.but(loop=loop.but(cursor=loop.cursor.note(Note(prompt="use_a_tool"))))
    if loop.streak[1] >= task.limits.max_identical_calls:
        return fail_attempt(task, f"The model kept answering without a tool call. {thought.text}")
    return _within_limits(task, "")


def take_result(task: TaskState, result: CallEnd) -> TaskState:
    call = task.loop.pending[0]
    task = task.but(loop=loops.take_result(task.loop, result), acted=True)
    if result.wait:
        return task
    if result.in_world and result.status in ("done", "failed"):
        task = task.but(failed_act=task.loop.last_error)
    if task.stage == "literal" and result.status == "done":
        return _finish_step(task, Outcome(status="done", text=result.summary, call=call.id))
    return _within_limits(task.but(stage="working", done_refused=False), call.summary)


def take_denial(task: TaskState, summary: str) -> TaskState:
    return _within_limits(task.but(stage="working", done_refused=False), summary)


def take_control(task: TaskState) -> TaskState:
    """Act on a call that is addressed to the task itself."""
    loop = task.loop
    call = loop.pending[0]
    if call.tool == StepDone.tool and task.failed_act:
        refused = loops.drop_pending(
            loops.answer_call(loop, "still_undone", task.failed_act, "failed")
        )
        if task.done_refused:
            return fail_attempt(task.but(loop=refused), task.failed_act)
        return task.but(loop=refused, done_refused=True)
    if call.tool == StepDone.tool and loop.last_error and not task.done_refused:
        refused = loops.answer_call(loop, "done_refused", loop.last_error, "failed")
        return task.but(loop=loops.drop_pending(refused), done_refused=True)
    if call.tool == AskPerson.tool:
        text = f"{call.text} Reply with: vagus reply {task.id} TEXT"
        return task.waiting(Wait(kind="question", text=text, target=call.id))
    if call.tool == ReviseSteps.tool:
        if task.revisions < task.limits.max_revisions:
            loop = loops.answer_call(loop, "noted")
            task = task.but(plan=call.plan, revisions=task.revisions + 1)
        else:
            loop = loops.answer_call(loop, "no_more_revisions", status="failed")
        return _within_limits(task.but(loop=loops.count(loop, call.digest)), call.summary)
    task = task.but(loop=loops.drop_pending(loops.answer_call(loop, "noted")))
    if call.tool == StepFailed.tool:
        return fail_attempt(task, call.text)
    if call.tool == AskForHelp.tool:
        return ask_for_help(_with_error(task, call.text))
    return _finish_step(task, Outcome(status="done", text=call.text, call=call.id))


def take_verdict(task: TaskState, problem: str | None) -> TaskState:
    assert task.result
    if problem is None:
        return end(task, task.result)
    return fail_attempt(task.waiting(None), f"The order is not carried out yet: {problem}")


def fail_attempt(task: TaskState, reason: str) -> TaskState:
    task = _with_error(task.but(loop=loops.drop_pending(task.loop)), reason)
    if task.attempt < task.limits.max_attempts:
        return task.but(stage="opening", attempt=task.attempt + 1)
    return ask_for_help(task)


def help_id(task: TaskState) -> str:
    # It is new after a reset, so a decision from the abandoned future does not fit.
    return digest(task.loop.cursor.head, task.epoch)[:10]


def ask_for_help(task: TaskState) -> TaskState:
    assert task.plan
    used_up = task.helps >= task.limits.max_help_requests
    if used_up and task.scope.requester.kind == "agent":
        return end(task, Outcome(status="cancelled", text=f"Given up: {task.errors[-1]}"))
    request = HelpRequest(
        id=help_id(task),
        scope=task.scope,
        plan=task.plan.id,
        step=task.step,
        errors=task.errors,
        head=task.loop.cursor.head,
    )
    task = task.but(help=request, helps=task.helps + 1)
    if used_up:
        return ask_the_owner(task, f"Its limit of {task.helps - 1} help requests is used up.")
    return task


def ask_the_owner(task: TaskState, why: str) -> TaskState:
    assert task.help
    return task.but(help=task.help.but(for_owner=True)).waiting(owner_decides(task.help, why))


def owner_decides(request: HelpRequest, why: str) -> Wait:
    task, error = request.scope.id, one_line(request.errors[-1], 300).removesuffix(".")
    return Wait(
        kind="decision",
        text=f"Step {request.step + 1} is stuck: {error}. {why} "
        f"Go on with: vagus decide {task} DECISION, vagus retry {task} or vagus cancel {task}",
    )


def _with_error(task: TaskState, reason: str) -> TaskState:
    if (last := task.loop.last_error) and last not in reason:
        reason = f"{reason} (last error: {last})"
    return task.but(errors=(*task.errors, one_line(reason, 1_000))[-ERRORS_KEPT:])


def _within_limits(task: TaskState, summary: str) -> TaskState:
    loop, limits = task.loop, task.limits
    if loop.streak[1] >= limits.max_identical_calls:
        return fail_attempt(
            task, f"{summary} gave the same result {loop.streak[1]} times in a row."
        )
    if loop.failures >= limits.max_failed_calls:
        return fail_attempt(task, f"{loop.failures} calls failed, with no progress between them.")
    if loop.calls >= limits.max_calls_per_step:
        reason = f"The attempt reached its limit of {loop.calls} calls (VAGUS_MAX_CALLS_PER_STEP)."
        return fail_attempt(task, reason)
    return task


def _finish_step(task: TaskState, result: Outcome) -> TaskState:
    task = task.but(result=result, loop=task.loop.but(last_error=None))
    assert task.plan
    if task.step + 1 < len(task.plan.labels):
        return begin_step(task, task.step + 1)
    if task.limits.check_results and task.model_worked:
        return task.but(stage="checking")
    return end(task, result)
