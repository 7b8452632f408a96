from vagus.core.loop import Loop, count
from vagus.core.scope import Scope


def failures_after(*calls):
    loop = Loop(scope=Scope(id="t", family="t"))
    for call in calls:
        loop = count(loop.but(last_error="no" if call == "fail" else None), call)
    return loop.failures


def test_the_same_look_between_failures_is_no_progress():
    assert failures_after("look", "fail", "look", "fail", "look") == 2
    assert failures_after("look", "fail", "look", "fail", "look again") == 0
