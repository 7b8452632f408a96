"""The tool loop's state: the model asks for calls, and each gets exactly one result."""

from collections.abc import Sequence
from typing import Literal

from vagus.core.base import Value, first_of_each
from vagus.core.orders import Answer
from vagus.core.scope import Scope, taint_by
from vagus.core.tools import CallStatus
from vagus.core.transcript import Cursor, Note
from vagus.core.waits import AnyWait, ApprovalRequest, ForApproval, Wait

MOST_SIDE_BY_SIDE = 32


class Plan(Value):
    """A stored plan's id, and its number of steps."""

    id: str
    length: int


class CallRef(Value):
    """What a workflow knows of a call. Its arguments stay in the transcript."""

    id: str
    tool: str
    summary: str
    digest: str
    resumable: bool = False
    sort: Literal["reads", "takes", "changes"] | None = None
    """It may run beside others of its sort, unless they have the same resource."""
    resource: str | None = None
    quick: bool = False
    """It is first tried as a local activity."""
    control: bool = False
    """It is addressed to the workflow, as `step_done` is, and `text` is what it says."""
    text: str = ""
    plan: Plan | None = None
    scripted: bool = False
    """A script made it, and gets the whole of its result."""
    approved_ahead: tuple[str | None, ...] = ()
    """Set as it starts, if it was approved along with an earlier call: the risk that was shown."""


class Approved(Value):
    request: ApprovalRequest
    answer: Literal["allow", "task", "always"]
    starting: str | None = None


class Thought(Value):
    head: str | None
    calls: tuple[CallRef, ...] = ()
    text: str = ""
    wait: AnyWait | None = None
    tainted_by: str | None = None
    """Outside text that came into view with this turn, and by no call."""


class CallEnd(Value):
    call: str
    head: str | None
    status: CallStatus = "done"
    summary: str = ""
    digest: str = ""
    outside: bool = False
    private: bool = False
    handed_to: str | None = None
    """It has not run, but become this task."""
    with_it: tuple[str, ...] = ()
    """The later calls that went into the same task."""
    by_reflex: bool = False
    """A reflex interrupted it, which is no fault of the attempt."""
    verified: bool = False
    """It is an avatar's act. If it failed, no word of the model's can make the step done."""
    wait: AnyWait | None = None
    script: str | None = None
    """It has no result yet, but has begun the script that opens with this row."""
    unknown_outcomes: tuple[str, ...] = ()
    """Of its workers, as is the next."""
    confined: bool = False


class Caller(Value):
    """Where the model's turn stands while a script has the loop's cursor and pending calls."""

    cursor: Cursor
    pending: tuple[CallRef, ...]
    """The script's own call comes first."""
    denials: int = 0
    """Of the script's calls."""
    calls: int = 0
    """Of the script's, that have ended."""


class Loop(Value):
    scope: Scope
    cursor: Cursor = Cursor()
    pending: tuple[CallRef, ...] = ()
    caller: Caller | None = None
    approved: Approved | None = None
    approved_ahead: tuple[ApprovalRequest, ...] = ()
    """Later calls that were shown in the same question, and approved with it."""
    calls: int = 0
    """Calls and empty replies in this attempt."""
    streak: tuple[str, int] = ("", 0)
    """The last call with its result, and how many times in a row that came."""
    failures: int = 0
    """Calls that did not succeed, since the last one that got anywhere."""
    last_success: str = ""
    last_error: str | None = None
    """Set while the latest call is one that did not succeed."""

    @property
    def model_head(self) -> str | None:
        """The end of the transcript that the model sees."""
        return (self.caller or self).cursor.head


def next_calls(loop: Loop) -> tuple[CallRef, ...]:
    """The pending calls that cannot disturb each other. None passes a call of another sort."""
    chosen: dict[str, CallRef] = {}
    for call in loop.pending:
        if not call.sort or call.sort != loop.pending[0].sort or len(chosen) == MOST_SIDE_BY_SIDE:
            break
        chosen.setdefault(call.resource or call.id, call)
    return tuple(_with_approvals(loop, call) for call in chosen.values() or loop.pending[:1])


def _with_approvals(loop: Loop, call: CallRef) -> CallRef:
    risks = tuple(each.risk for each in loop.approved_ahead if each.digest == call.digest)
    return call.but(approved_ahead=risks) if risks else call


def restart(loop: Loop) -> Loop:
    return loop.but(calls=0, streak=("", 0), failures=0, last_error=None)


def count(loop: Loop, fingerprint: str) -> Loop:
    last, times = loop.streak
    streak = (fingerprint, times + 1 if fingerprint == last else 1)
    loop = loop.but(calls=loop.calls + 1, streak=streak)
    if loop.last_error:
        return loop.but(failures=loop.failures + 1)
    # The same look between failures, again and again, gets nowhere.
    failures = loop.failures if fingerprint == loop.last_success else 0
    return loop.but(failures=failures, last_success=fingerprint)


def tell(loop: Loop, note: Note) -> Loop:
    return loop.but(cursor=loop.cursor.note(note))


def take_thought(loop: Loop, thought: Thought) -> Loop:
    scope = loop.scope.but(tainted_by=thought.tainted_by or loop.scope.tainted_by)
    return loop.but(scope=scope, cursor=Cursor(head=thought.head), pending=thought.calls)


def take_results(loop: Loop, ends: Sequence[CallEnd]) -> tuple[Loop, Wait | None]:
    """A call that has to wait stays pending, and comes first."""
    if not ends:
        return loop, None
    if script := ends[0].script:
        if ends[0].outside:
            source = taint_by(loop.pending[0].tool, ends[0].call)
            loop = loop.but(scope=loop.scope.but(tainted_by=source))
        if ends[0].private:
            loop = loop.but(scope=loop.scope.but(has_private=True))
        caller = Caller(cursor=Cursor(head=ends[0].head), pending=loop.pending)
        return loop.but(caller=caller, cursor=Cursor(head=script), pending=()), None
    loop, calls = loop.but(cursor=Cursor(head=ends[-1].head)), {c.id: c for c in loop.pending}
    for end in ends:
        if not end.wait:
            loop = _take_result(loop, calls[end.call], end)
    # An approval comes last: a denial drops the other calls, and they may have been sent.
    held = sorted((e for e in ends if e.wait), key=lambda e: isinstance(e.wait, ForApproval))
    if not held:
        return loop, None
    pending = sorted(loop.pending, key=lambda call: call.id != held[0].call)
    wait = held[0].wait
    if isinstance(wait, ForApproval):
        # A call that was foreseen to ask may have run beside this one after all.
        ran = {end.call for end in ends if not end.wait}
        also = tuple(each for each in wait.request.also if each.call not in ran)
        if also != wait.request.also:
            wait = ForApproval.of(wait.request.but(also=also), pending[0].summary)
    return loop.but(pending=tuple(pending)), wait


def _take_result(loop: Loop, call: CallRef, end: CallEnd) -> Loop:
    scope = loop.scope
    others = tuple(digest for digest in scope.unknown_outcomes if digest != call.digest)
    if end.status == "unknown":
        scope = scope.but(unknown_outcomes=(*others, call.digest))
    elif end.status == "done":
        scope = scope.but(unknown_outcomes=others)
    if end.outside:
        scope = scope.but(tainted_by=taint_by(call.tool, call.id))
    if end.private:
        scope = scope.but(has_private=True)
    if end.unknown_outcomes:
        doubts = first_of_each((*scope.unknown_outcomes, *end.unknown_outcomes), str)
        scope = scope.but(unknown_outcomes=tuple(doubts))
    if loop.caller:
        # A script deals with its own failures, and has its own limit on calls.
        caller = loop.caller.but(calls=loop.caller.calls + 1)
        return _without(loop, call).but(scope=scope, caller=caller)
    error = None if end.status == "done" else f"{call.summary}: {end.summary}"
    loop = _without(loop, call).but(scope=scope, last_error=error)
    if end.by_reflex:
        return loop.but(calls=loop.calls + 1)
    return count(loop, call.digest + end.digest)


def _without(loop: Loop, call: CallRef) -> Loop:
    is_spent = loop.approved and loop.approved.request.of_call == call.id
    pending = tuple(other for other in loop.pending if other.id != call.id)
    ahead = list(loop.approved_ahead)
    if not is_spent and (used := next((a for a in ahead if a.digest == call.digest), None)):
        ahead.remove(used)
    approved = None if is_spent else loop.approved
    return loop.but(pending=pending, approved=approved, approved_ahead=tuple(ahead))


def leave_script(loop: Loop) -> Loop:
    """Its own call is pending again, and must get its result next."""
    assert loop.caller
    return loop.but(cursor=loop.caller.cursor, pending=loop.caller.pending, caller=None)


def hand_over(loop: Loop, end: CallEnd) -> Loop:
    gone = (end.call, *end.with_it)
    pending = tuple(call for call in loop.pending if call.id not in gone)
    return loop.but(cursor=Cursor(head=end.head), pending=pending)


def approve(loop: Loop, request: ApprovalRequest, answer: Answer) -> Loop:
    assert answer.answer != "deny"
    if answer.answer == "task" and not request.is_for_site:
        loop = loop.but(scope=loop.scope.but(grants=(*loop.scope.grants, request.tool)))
    approved = Approved(request=request, answer=answer.answer, starting=answer.starting)
    others = (each for each in loop.approved_ahead if each.call != request.of_call)
    ahead = first_of_each((*request.also, *others), lambda each: each.call)
    return loop.but(approved=approved, approved_ahead=tuple(ahead))


def answer_call(loop: Loop, prompt: str, detail: str = "", status: CallStatus = "done") -> Loop:
    """Give the first pending call its result, without running anything."""
    call = loop.pending[0]
    return tell(
        _without(loop, call), Note(prompt=prompt, detail=detail, call=call.id, status=status)
    )


def drop_pending(loop: Loop) -> Loop:
    notes = (Note(prompt="not_run", call=call.id, status="cancelled") for call in loop.pending)
    return loop.but(cursor=loop.cursor.note(*notes), pending=(), approved=None, approved_ahead=())
