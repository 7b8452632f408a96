"""The chaos benchmark's judge excuses only what was asked for."""

import pytest

from benchmarks.chaos.jobs import Job
from benchmarks.chaos.judge import find_incomplete, find_repeats, find_wrong_undos
from benchmarks.chaos.overlaps import Severance, find_overlaps
from benchmarks.chaos.timelines import Reset, Timelines, Turn, makers
from tests.harness.big_steps import STAMP, big_step
from tests.harness.recording_body import LoggedEffect
from vagus.core.scope import Scope
from vagus.core.task import TaskView
from vagus.core.views import ApprovalInfo, CallInfo

FORKED = {"a": Turn(None, "t", 10), "b": Turn(None, "t", 20), "c": Turn(None, "t", 30)}
PARENTS = {"s1": "t", "s2": "t", "s3": "t", "w1": "s1", "w2": "s1", "w3": "s2"}
IN_A_ROW = {"a": Turn(None, "t", 10), "b": Turn("a", "t", 20)}


def unasked(calls, turns, *resets, approved=None):
    """How many of these calls, which all had the same effect, were repeats that nobody wanted."""
    effects = [
        LoggedEffect(
            kind="effect", label=f"x{STAMP}{call}", call=f"{call}-0", time=turns[call].created + 1
        )
        for call in calls
    ]
    views = [
        TaskView(scope=Scope(id=id, family="t"), parent=parent, status="done", doing="")
        for id, parent in PARENTS.items()
    ]
    views += [views[0].but(scope=Scope(id=id, family="t"), replaces="r") for id in ("r1", "r2")]
    timelines = Timelines(turns, makers(views))
    return len(find_repeats(effects, timelines, resets, approved or {}).unasked)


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


def test_a_second_worker_needs_a_reset_of_the_nearest_task_above_both():
    cousins = {"a": Turn(None, "w1", 10), "b": Turn(None, "w3", 20)}
    assert unasked("ab", cousins, Reset("t", asked=15)) == 0
    assert unasked("ab", cousins, Reset("s1", asked=15), Reset("s2", asked=15)) == 1
    siblings = {"a": Turn(None, "w1", 10), "b": Turn(None, "w2", 20)}
    assert unasked("ab", siblings, Reset("s1", asked=15)) == 0
    assert unasked("ab", siblings, Reset("t", asked=15)) == 1


def test_a_replacement_counts_as_made_by_its_task_after_a_later_one_has_come():
    both = {"a": Turn(None, "r1", 10), "b": Turn(None, "r2", 20)}
    assert unasked("ab", both, Reset("r", asked=15)) == 0
    assert unasked("ab", both, Reset("t", asked=15)) == 1


def mark(label, call="a-0", time=10.0):
    return LoggedEffect(kind="effect", tool="mark", label=label, call=call, time=time)


def test_workers_may_overlap_and_two_orders_on_one_stack_may_not():
    timelines = Timelines({"a": Turn(None, "w1", 0), "b": Turn(None, "w2", 0)}, {})

    def overlaps(label, *severances, time=10.1, stack="main"):
        effects = {"alpha": [mark("j1.1")], "beta": [mark(label, "b-0", time)]}
        found = find_overlaps(effects, {"w1": "main", "w2": stack}, timelines, severances)
        return found.of_workers, found.excused, len(found.out_of_turn)

    assert overlaps("j1.2") == (1, 0, 0)
    assert overlaps("j2.1") == (0, 0, 1)
    assert overlaps("j2.1", time=11) == overlaps("j2.1", stack="left") == (0, 0, 0)
    assert overlaps("j2.1", Severance("alpha", 10, 10.05)) == (0, 1, 0)
    assert overlaps("j2.1", Severance("alpha", 1, 2), Severance("j3", 10, 10.05)) == (0, 0, 1)


@pytest.mark.parametrize("kind", ["script", "workers"])
def test_a_big_step_must_have_one_result_that_shows_all_its_work(kind):
    big = big_step(step := f"{kind} 1/0 j1.1")
    job = Job("j1", None, "rest", big.labels, big_steps=[step])

    def is_complete(*results):
        calls = [CallInfo.model_construct(arguments=big.arguments, result=r) for r in results]
        return not find_incomplete(job, calls)

    whole = ", ".join(big.signs)
    assert is_complete(whole)
    assert not any([is_complete(), is_complete(whole, whole), is_complete(*big.signs[1:2])])
    assert not is_complete(big.arguments.get("code") or ", ".join(reversed(big.signs)))


@pytest.mark.parametrize(
    ("undone_before", "undos", "wrong"), [(0, 0, 0), (5, 0, 0), (15, 0, 1), (15, 1, 0), (15, 2, 1)]
)
def test_an_undo_takes_back_each_earlier_mark_once(undone_before, undos, wrong):
    job = Job("j1", None, "rest", [], undone_before=undone_before)
    record = [mark("j1.1"), *[LoggedEffect(kind="undo", label="j1.1", time=16)] * undos]
    assert len(find_wrong_undos([job], record, {"a-0"})) == wrong
