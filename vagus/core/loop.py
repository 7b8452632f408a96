"""The tool loop: the model asks for calls, each gets exactly one result, and it is asked again."""

from typing import Literal, Self

from vagus.core.base import Value
from vagus.core.orders import Answer
from vagus.core.scope import Scope
from vagus.core.tools import CallStatus
from vagus.core.transcript import Cursor, Note
from vagus.core.views import WaitKind


class Plan(Value):
    """A stored plan's id, and a short label for each of its steps."""

    id: str
    labels: tuple[str, ...]


class CallRef(Value):
    """What a workflow knows of a call. Its arguments stay in the transcript."""

    id: str
    tool: str
    summary: str
    digest: str
    resumable: bool = False
    quick: bool = False
    """It only reads, so it is first tried as a local activity."""
    control: bool = False
    """It is addressed to the workflow, as `step_done` is, and `text` is what it says."""
    text: str = ""
    plan: Plan | None = None


class ApprovalRequest(Value):
    call: str
    body: str | None
    tool: str
    reason: str
    like: str


class Wait(Value):
    kind: WaitKind
    text: str
    """What is waited for and how to go on, in plain words."""
    target: str | None = None
    seconds: float | None = None
    """When to look again, if the other side said so."""
    approval: ApprovalRequest | None = None
    cause: str = ""
    """What is wrong, for a chat that gives up: `text` would tell its person to go on waiting."""
    lacks_model: bool = False
    """The owner is to decide only because the agent's model cannot be used."""

    @property
    def may_end_with_settings(self) -> bool:
        return self.lacks_model or self.kind in ("mend", "budget", "provider")

    @classmethod
    def for_body(cls, body: str) -> Self:
        return cls(kind="body", text=f"Waiting for {body} to come online", target=body)


class Approved(Value):
    request: ApprovalRequest
    answer: Literal["allow", "task", "always"]


class Thought(Value):
    head: str | None
    calls: tuple[CallRef, ...] = ()
    text: str = ""
    wait: Wait | None = None


class CallEnd(Value):
    head: str | None
    status: CallStatus = "done"
    summary: str = ""
    digest: str = ""
    outside: bool = False
    handed_over: bool = False
    """It has not run, but become a task."""
    by_reflex: bool = False
    """A reflex interrupted it, which is no fault of the attempt."""
    in_world: bool = False
    """It was an avatar's act, which the state of its world has judged."""
    wait: Wait | None = None


class Loop(Value):
    scope: Scope
    cursor: Cursor = Cursor()
    pending: tuple[CallRef, ...] = ()
    approved: Approved | None = None
    wait: Wait | None = None
    calls: int = 0
    """Calls and empty turns in this attempt."""
    streak: tuple[str, int] = ("", 0)
    """The last call with its result, and how many times in a row that came."""
    failures: int = 0
    """Calls that did not succeed, since the last one that got anywhere."""
    last_success: str = ""
    last_error: str | None = None
    """Set while the latest call is one that did not succeed."""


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


def take_thought(loop: Loop, thought: Thought) -> Loop:
    return loop.but(cursor=Cursor(head=thought.head), pending=thought.calls, wait=thought.wait)


def take_result(loop: Loop, end: CallEnd) -> Loop:
    loop = loop.but(cursor=Cursor(head=end.head), wait=end.wait)
    if end.wait:
        return loop
    call, scope = loop.pending[0], loop.scope
    unknown_outcomes = tuple(digest for digest in scope.unknown_outcomes if digest != call.digest)
    if end.status == "unknown":
        scope = scope.but(unknown_outcomes=(*unknown_outcomes, call.digest))
    elif end.status == "done" and not end.handed_over:
        scope = scope.but(unknown_outcomes=unknown_outcomes)
    if end.outside:
        scope = scope.but(tainted_by=call.summary)
    error = None if end.status == "done" else f"{call.summary}: {end.summary}"
    loop = loop.but(scope=scope, pending=loop.pending[1:], approved=None, last_error=error)
    if end.by_reflex:
        return loop.but(calls=loop.calls + 1)
    return count(loop, call.digest + end.digest)


def answer_call(loop: Loop, prompt: str, detail: str = "", status: CallStatus = "done") -> Loop:
    """Give the first pending call its result, without running anything."""
    note = Note(prompt=prompt, detail=detail, call=loop.pending[0].id, status=status)
    return loop.but(cursor=loop.cursor.note(note), pending=loop.pending[1:], approved=None)


def drop_pending(loop: Loop) -> Loop:
    while loop.pending:
        loop = answer_call(loop, "not_run", status="cancelled")
    return loop


def take_answer(loop: Loop, answer: Answer) -> Loop:
    """An answer applies only to its own request, and only while that is open."""
    request = loop.wait.approval if loop.wait else None
    if request is None or request.call != answer.call:
        return loop
    loop = loop.but(wait=None)
    if answer.answer == "deny":
        call = loop.pending[0]
        error = f"{call.summary}: denied by the owner. {answer.reason}".strip()
        denied = answer_call(loop, "denied", answer.reason, "failed").but(last_error=error)
        # Later calls of the same turn may count on the one that was denied.
        return count(drop_pending(denied), call.digest)
    if answer.answer == "task":
        loop = loop.but(scope=loop.scope.but(grants=(*loop.scope.grants, request.tool)))
    return loop.but(approved=Approved(request=request, answer=answer.answer))
