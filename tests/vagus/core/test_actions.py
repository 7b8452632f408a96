"""Any signals and results, in any order, leave a task with one sound next action."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vagus.core import actions, delegation, status, steering, steps, stubs
from vagus.core.actions import Do, next_action, settle
from vagus.core.limits import Limits
from vagus.core.loop import CallEnd, CallRef, Plan, Thought, next_calls
from vagus.core.orders import Order
from vagus.core.task import Ended, Outcome, TaskState, task_for
from vagus.core.waits import ApprovalRequest, ForApproval, ForBody, ForProvider
from vagus.recovery import migrations

STORED = json.loads(Path(__file__).with_name("format2.json").read_text())
SIGNALS = [
    ("pause",),
    ("resume",),
    ("resume",),
    ("retry",),
    ("settings_changed",),
    ("correct", "No"),
    ("reply", "Yes"),
    ("decision", {"decision": "REJECT_REQUEST"}),
    ("decision", {"decision": "REVISE_STEPS", "steps": ["Other"]}),
    ("decision", {"decision": "ADD_SUB_TASK", "goal": "Sub"}),
]
TOOLS = ["look", "look", "act", "step_done", "step_failed", "ask_for_help", "ask_person"]


class World:
    """Stands in for the workflow, and keeps count of every call's results."""

    def __init__(self, draw):
        self.draw, self.asked, self.answered = draw, [], []
        self.task = task_for(draw(st.sampled_from(self.orders())), "t", "vagus")

    @staticmethod
    def orders():
        return [Order(text="Go"), Order(text="Go", body="game", player="player1")]

    def choose(self, *options):
        return self.draw(st.sampled_from(options))

    def call(self, tool):
        self.asked.append(id := f"row-{len(self.asked)}")
        control, sort = tool not in ("look", "act"), "reads" if tool == "look" else None
        return CallRef(id=id, tool=tool, summary=tool, digest=id, control=control, sort=sort)

    def end(self, call):
        request = ApprovalRequest(call=call.id, body=None, tool=call.tool, reason="", like="")
        wait = self.choose(None, None, None, ForBody.named("pi"), ForApproval.of(request, ""))
        self.answered += [] if wait else [call.id]
        return CallEnd(call=call.id, head="h", status=self.choose("done", "failed"), wait=wait)

    def flush(self):
        self.answered += [note.call for note in self.task.loop.cursor.notes if note.call]

    def signal(self):
        more = [("turn", self.task.turn.request)] * 12
        if isinstance(wait := self.task.wait, ForApproval):
            more = [
                ("approval", {"call": wait.request.call, "answer": a}) for a in ("allow", "deny")
            ]
        name, *payload = self.choose(*SIGNALS, *more)
        self.task = steering.hear(self.task, name, payload)

    def act(self):
        self.task = task = settle(self.task, f"request-{len(self.asked)}")
        action = next_action(task)
        assert TaskState.model_validate_json(task.model_dump_json()) == task
        assert status.view_of(task).paused == task.paused
        if action in (Do.OPEN_STEP, Do.TOOL_LOOP):
            assert task.turn.holds and not (task.paused or task.corrections or task.cancelled)
            self.flush()
        self.task = self.result_of(action, task)

    def result_of(self, action, task):
        match action:
            case actions.Begin():
                return steps.take_beginning(task, stubs.Begun(head="h", plan=None))
            case Do.LOAD_LIMITS:
                return steering.take_limits(task.but(settings_changed=False), Limits())
            case Do.JUDGE:
                return steps.take_judgement(task, stubs.Judged())
            case Do.PLAN:
                return steps.take_plan(task, Plan(id="p", length=2))
            case Do.OPEN_STEP:
                return steps.take_opening(task, Thought(head="h"))
            case Do.TOOL_LOOP if task.loop.pending:
                return steps.take_results(task, [self.end(c) for c in next_calls(task.loop)])
            case Do.TOOL_LOOP:
                tools = self.draw(st.lists(st.sampled_from(TOOLS), max_size=3))
                wait = None if tools else self.choose(None, ForProvider(text="Busy"))
                calls = tuple(map(self.call, tools))
                return steps.take_thought(task, Thought(head="h", calls=calls, wait=wait))
            case Do.CLOSE_CALLS:
                return steps.take_closing(task, ())
            case Do.CHECK:
                return steps.take_verdict(task, stubs.Judged(problem=self.choose(None, "No")))
            case actions.Revise():
                return delegation.take_revision(task, Plan(id="q", length=2))
            case actions.StartChild(child):
                return delegation.child_started(task, child, is_new=True)
            case actions.TellChild(child):
                return task.but(phase=child.but(told_to_pause=task.paused))
            case actions.Watch():
                done = Outcome(status="done", text="")
                return delegation.other_ended(task, status.view_of(task).but(outcome=done))
            case actions.SitOut(ForBody() | ForProvider()):
                return task.waiting(None)
        return task


@settings(max_examples=150)
@given(st.data())
def test_a_cancel_always_ends_a_task_and_each_call_has_had_one_result(data):
    world = World(data.draw)
    for _ in range(data.draw(st.integers(10, 60))):
        world.act()
        world.signal()

    world.task = steering.hear(world.task, "cancel", [])
    for _ in range(3):
        world.act()
    world.flush()

    assert isinstance(world.task.phase, Ended) and status.claim_of(world.task).ended
    assert sorted(world.answered) == sorted(world.asked)


@pytest.mark.parametrize("name", STORED["phases"])
def test_a_state_that_format_2_stored_still_loads(name):
    task = migrations.state(TaskState, STORED["task"] | {"phase": STORED["phases"][name]})

    assert name in (task.phase.name, type(task.wait).__name__)
    assert (task.scope.grants, task.loop.pending[0].id) == (("files",), "row-0")
    assert (task.loop.approved.answer, task.plan.length) == ("allow", 2)
