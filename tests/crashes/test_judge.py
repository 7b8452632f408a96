"""The chaos benchmark's judge excuses only what was asked for."""

import pytest

from benchmarks.chaos.body import LoggedEffect
from benchmarks.chaos.judge import find_repeats
from benchmarks.chaos.timelines import Run, Timelines
from vagus.core.views import ApprovalInfo


def unasked(calls, runs, resets=None, approved=None):
    """How many of these calls, which all had the same effect, were repeats that nobody wanted."""
    effects = [
        LoggedEffect(kind="effect", label="x", call=call, time=at) for at, call in enumerate(calls)
    ]
    return len(find_repeats(effects, Timelines(runs, resets or {}), approved or {}).unasked)


def test_a_reset_excuses_what_came_after_its_point_once():
    assert unasked("ab", {"t": [Run({"a"}), Run({"b"})]}, {"t": 1}) == 0
    assert unasked("abc", {"t": [Run({"a"}), Run({"b", "c"})]}, {"t": 1}) == 1
    assert unasked("ab", {"t": [Run({"a"}), Run({"a", "b"})]}, {"t": 1}) == 1
    assert unasked("aa", {"t": [Run({"a"}), Run({"a"})]}, {"t": 1}) == 1


def test_a_reset_of_the_agent_or_of_another_task_excuses_nothing():
    assert unasked("ab", {"t": [Run({"a"}), Run({"b"})]}, {"agent": 1, "other": 1}) == 1


def test_a_sub_task_is_excused_only_if_the_reset_abandoned_it():
    subs = {"s1": [Run({"a"})], "s2": [Run({"b"})]}
    first = Run(children={"s1"})
    assert unasked("ab", subs | {"t": [first, Run(children={"s2"})]}, {"t": 1}) == 0
    assert unasked("ab", subs | {"t": [first, Run(children={"s1", "s2"})]}, {"t": 1}) == 1


@pytest.mark.parametrize(
    ("reason", "repeats"), [("The same call may already have happened.", 0), ("It is risky.", 1)]
)
def test_only_an_approval_that_warned_of_a_repeat_excuses_one(reason, repeats):
    asked = {"b": ApprovalInfo.model_construct(reason=reason)}
    assert unasked("ab", {"t": [Run({"a", "b"})]}, approved=asked) == repeats
    assert unasked("abb", {"t": [Run({"a", "b"})]}, approved=asked) == repeats + 1
