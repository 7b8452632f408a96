"""The chaos benchmark's judge excuses only what was asked for."""

import pytest

from benchmarks.chaos.judge import find_repeats
from benchmarks.chaos.timelines import Reset, Timelines, Turn
from tests.harness.recording_body import LoggedEffect
from vagus.core.views import ApprovalInfo, TaskInfo

FORKED = {"a": Turn(None, "t", 10), "b": Turn(None, "t", 20), "c": Turn(None, "t", 30)}
IN_A_ROW = {"a": Turn(None, "t", 10), "b": Turn("a", "t", 20)}


def unasked(calls, turns, *resets, approved=None):
    """How many of these calls, which all had the same effect, were repeats that nobody wanted."""
    effects = [
        LoggedEffect(kind="effect", label="x", call=f"{call}-0", time=turns[call].created + 1)
        for call in calls
    ]
    subs = [TaskInfo.model_construct(id=id, parent="t") for id in ("s1", "s2", "s3")]
    return len(find_repeats(effects, Timelines(turns, subs), resets, approved or {}).unasked)


def test_a_reset_excuses_what_came_after_its_point_once():
    reset = Reset("t", asked=15)
    assert unasked("ab", FORKED, reset) == 0
    assert unasked("abc", FORKED, reset) == 1
    assert unasked("ab", IN_A_ROW, reset) == 1
    assert unasked("aa", FORKED, Reset("t", asked=5)) == 1
    assert unasked("ab", FORKED, Reset("t", asked=15, back_to=12)) == 1


def test_only_a_reset_between_the_two_calls_excuses_a_fork():
    assert unasked("ab", FORKED) == 1
    assert unasked("ab", FORKED, Reset("t", asked=5, ended=6)) == 1
    assert unasked("ab", FORKED, Reset("t", asked=25, ended=26)) == 1


def test_a_reset_of_another_task_excuses_nothing():
    assert unasked("ab", FORKED, Reset("other", asked=15), Reset("s1", asked=15)) == 1


def test_each_further_sub_task_needs_a_reset_of_its_parent():
    subs = {"a": Turn(None, "s1", 10), "b": Turn(None, "s2", 20), "c": Turn(None, "s3", 30)}
    assert unasked("ab", subs, Reset("t", asked=15)) == 0
    assert unasked("abc", subs, Reset("t", asked=15)) == 1
    assert unasked("ab", subs, Reset("s1", asked=15)) == 1


@pytest.mark.parametrize(
    ("reason", "repeats"), [("The same call may already have happened.", 0), ("It is risky.", 1)]
)
def test_only_an_approval_that_warned_of_a_repeat_excuses_one(reason, repeats):
    asked = {"b-0": ApprovalInfo.model_construct(reason=reason)}
    assert unasked("ab", IN_A_ROW, approved=asked) == repeats
    assert unasked("abb", IN_A_ROW, approved=asked) == repeats + 1
