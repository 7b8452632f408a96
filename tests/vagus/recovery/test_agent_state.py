"""An agent's stacks, as they are rebuilt from its history."""

from itertools import permutations

import pytest

from vagus.core.agent import AgentState
from vagus.core.base import FORMAT
from vagus.recovery.history import Event, History
from vagus.recovery.states import of_agent


@pytest.mark.parametrize("starts", list(permutations("abc")))
def test_orders_keep_their_places_whichever_task_started_first(starts):
    events = [
        *(Event(0, "signal", "order", [{"text": "Work", "id": id}]) for id in "abc"),
        *(Event(0, "child_asked", f"task-{id}") for id in "abc"),
        *(Event(0, "child_started", f"task-{id}") for id in starts),
    ]

    agent = of_agent(History(FORMAT, AgentState().model_dump(mode="json"), events))

    assert [slot.task for slot in agent.stacks["main"]] == ["a", "b", "c"]
    assert agent.orders == ()
