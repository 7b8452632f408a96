"""Whom a piece of work acts for, and with what leave."""

import re
from typing import Literal

from vagus.core.base import Value
from vagus.core.orders import DEFAULT_AGENT, DEFAULT_STACK, LOCAL_DESKTOP, Order, Requester

UNPROVEN = "words that came by Temporal without the owner's proof"
_CALL = re.compile(r", call ([0-9a-f]+-\d+)$")


class Share(Value):
    """A worker's part in a `delegate`, and what it may use up together with its own workers."""

    call: str
    worker: str = ""
    place: int = 0
    """Of its goal."""
    parts: int
    """Its limits on spending are its parent's, divided by this."""
    workers: int
    retries: int = 0
    """How often its parent had been retried when it last heard."""


class Scope(Value):
    """Sub-tasks and replacements inherit all of it but the id."""

    id: str
    family: str
    """The task that the order became. Spending is counted against it."""
    kind: Literal["task", "chat", "reflection"] = "task"
    agent: str = DEFAULT_AGENT
    stack: str = DEFAULT_STACK
    requester: Requester = Requester()
    body: str | None = None
    chat: str | None = None
    """With `body`, the reply address."""
    conversation: str | None = None
    message: str | None = None
    """The message in chat that is being answered, or that led to the task."""
    handed: tuple[str, ...] = ()
    """The calls of a chat that its steps are. The chat goes on with their results."""
    chat_row: str | None = None
    """Where the transcript of the chat that started the task then stood."""
    continues: str | None = None
    """The ended task that it follows up."""
    trigger: str | None = None
    mends: int | None = None
    """Set for a trigger's run of a script: how many attempts a model gets at a step that has
    failed. After them the task fails, and asks nobody for help."""
    folder: str | None = None
    grants: tuple[str, ...] = ()
    shared_grants: str | None = None
    """Under this id, an order's workers store what was allowed "for this task" to any of them."""
    budget: float | None = None
    allowances: int = 1
    """How many times over the owner has let it spend its limit."""
    shares: tuple[Share, ...] = ()
    """Of the workers that it works for, and last its own. Empty unless it is a worker."""
    workers_started: int = 0
    """By it and by its workers."""
    tainted_by: str | None = None
    """The latest source of text written by others: a phrase, or a call as `taint_by` names it."""
    trusted_goal: bool = True
    """False if a model wrote the order after reading outside text."""
    confined: bool = False
    """Someone who did not prove to be the owner gave or steered the order."""
    has_private: bool = False
    """A call has brought in the owner's own data, such as a file."""
    unknown_outcomes: tuple[str, ...] = ()
    """Digests of the calls whose outcome is unknown."""

    @property
    def is_worker(self) -> bool:
        return bool(self.shares)

    @property
    def job(self) -> str:
        """A chat's message and the tasks that it leads to are one job. What was opened for it
        is closed to whoever is confined."""
        return f"confined {self.family}" if self.confined else self.message or self.family

    @property
    def strand(self) -> str:
        """The line of work, in which one thing follows another: a worker, a conversation with
        the calls that it hands over, or a task with its sub-tasks."""
        if self.shares:
            return f"{self.shares[-1].call} {self.shares[-1].place}"
        is_chats = self.kind == "chat" or bool(self.handed)
        return self.conversation if self.conversation and is_chats else self.family

    def confine(self) -> "Scope":
        return self.without_grants().but(confined=True, tainted_by=UNPROVEN, trusted_goal=False)

    def without_grants(self) -> "Scope":
        return self.but(grants=(), shared_grants=None)

    @property
    def given_at(self) -> str:
        """The body that the order was given at, where `folder` is."""
        return self.body or LOCAL_DESKTOP


def taint_by(tool: str, call: str) -> str:
    """With no arguments, as they may hold a chat's words, and a scope is in every history."""
    return f"{tool}, call {call}"


def tainting_call(source: str) -> str | None:
    return found[1] if (found := _CALL.search(source)) else None


def source_in_words(source: str) -> str:
    return _CALL.sub("", source)


def scope_of(order: Order, task: str, agent: str) -> Scope:
    scope = Scope(id=task, family=task, agent=agent, body=order.body, chat=order.chat)
    scope = scope.but(continues=order.continues)
    if origin := order.origin:
        scope = scope.but(
            conversation=origin.conversation,
            message=origin.message,
            chat_row=origin.chat_row,
            handed=origin.handed,
            trigger=origin.trigger,
            tainted_by=origin.tainted_by,
            trusted_goal=origin.tainted_by is None,
            has_private=origin.has_private,
            unknown_outcomes=origin.unknown_outcomes,
        )
        if origin.confined:
            return scope.but(stack=order.stack or DEFAULT_STACK, folder=order.folder).confine()
        if origin.own_bodies:
            itself = Requester(kind="agent", name=agent, bodies=origin.own_bodies)
            return scope.but(requester=itself, stack=origin.own_bodies[0])
    if order.player and order.body:
        guest = Requester(kind="guest", name=order.player, bodies=(order.body,))
        return scope.but(requester=guest, stack=order.body)
    return scope.but(
        stack=order.stack or DEFAULT_STACK,
        folder=order.folder,
        grants=order.allow,
        budget=order.budget,
    )
