"""The state that a run had reached: its last checkpoint, with the signals that came after it."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from vagus.core import agent as agents
from vagus.core import chat, steering
from vagus.core.agent import AgentState
from vagus.core.chat import ChatState
from vagus.core.task import TaskState, task_for
from vagus.recovery import format1, migrations
from vagus.recovery.history import Event, History
from vagus.recovery.migrations import Json
from vagus.temporal import task_workflow


def of_task(history: History, stored: Json | None = None) -> TaskState:
    """`stored` is the database's checkpoint of this run. It is the later one if the task parked."""
    if history.format == 1:
        return format1.task(history)
    checkpoint = _last_checkpoint(history, stored)
    task = migrations.state(TaskState, checkpoint["state"])
    for event in _unread(history, checkpoint):
        if event.kind == "reset":
            task = steering.after_reset(task, event.name)
        else:
            task = event.heard_by(task, steering.hear)
    return task


def of_chat(history: History) -> ChatState:
    if history.format == 1:
        return format1.chat(history)
    checkpoint = _last_checkpoint(history)
    state = migrations.state(ChatState, checkpoint["state"])
    for event in _unread(history, checkpoint):
        state = event.heard_by(state, chat.hear)
    return state


def _last_checkpoint(history: History, stored: Json | None = None) -> Json:
    first = {"state": history.input, "signals_read": {}, "stamp": 0, "event": 0}
    carried = (
        event.data["checkpoint"] | {"event": event.id}
        for event in history.events
        if event.kind == "scheduled" and event.data.get("checkpoint")
    )
    found: list[Any] = [first, *carried, *([stored] if stored else [])]
    return dict(max(found, key=lambda checkpoint: checkpoint["stamp"]))


def _unread(history: History, checkpoint: Json) -> Iterator[Event]:
    seen: Counter[str] = Counter()
    # The database's checkpoint was made by this very run, and so after its last reset.
    resets = (event.id for event in history.events if event.kind == "reset")
    since = checkpoint.get("event", max(resets, default=0))
    for event in history.events:
        if event.kind == "signal":
            seen[event.name] += 1
            if seen[event.name] > checkpoint["signals_read"].get(event.name, 0):
                yield event
        elif event.kind in ("reset", "cancel") and event.id > since:
            yield event


def of_agent(history: History) -> AgentState:
    """It has no checkpoints: its signals and the starts of its children say all."""
    agent = migrations.state(AgentState, history.input)
    started = {event.name for event in history.events if event.kind == "child_started"}
    for event in history.events:
        if event.kind == "signal":
            agent = event.heard_by(agent, agents.hear)
        elif event.kind == "sent" and event.name == "turn":
            agent = agents.with_turn_given(agents.take_claims(agent)[0], event.data)
        elif event.kind == "reset":
            agent = agents.after_reset(agent)
        elif event.kind == "child_asked" and event.name in started:
            # Children that start side by side do so in any order, but are stacked as asked for.
            started.remove(event.name)
            agent = _after_start(agent, event)
        elif event.kind == "child_refused":
            agent = _after_start(agent, event)
    # A start that was asked for may have happened, so it must not be tried under another id.
    asked = {event.name for event in history.events if event.kind == "child_asked"}
    orders = tuple(
        each.but(reapplied=True) if task_workflow(each.task) in asked else each
        for each in agent.orders
    )
    return agents.take_claims(agent)[0].but(orders=orders, needs_repair=True, wake_at=None)


def _after_start(agent: AgentState, event: Event) -> AgentState:
    for at, received in enumerate(agent.orders):
        if task_workflow(received.task) != event.name:
            continue
        before, after = agent.orders[:at], agent.orders[at + 1 :]
        if event.kind == "child_asked":
            task = task_for(received.order, received.task, agent.name)
            return agents.push(agent.but(orders=before + after), task)
        if received.order.id or received.reapplied:
            return agent.but(orders=before + after)
        return agent.but(orders=(*before, received.but(salt=received.salt + 1), *after))
    return agent
