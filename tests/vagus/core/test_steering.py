import pytest

from vagus.core import loop as loops
from vagus.core import steering, window
from vagus.core.actions import settle
from vagus.core.budget import Spent, accounts, over_budget
from vagus.core.limits import Limits
from vagus.core.loop import CallEnd, CallRef
from vagus.core.orders import OWN_VOICE, Order, Requester
from vagus.core.permission import reaches
from vagus.core.task import Judging, Working, task_for
from vagus.core.tools import ToolSpec
from vagus.core.transcript import Row, Told
from vagus.devices.roles import speaker
from vagus.errors import VagusError


def task(**order):
    return task_for(Order(text="Goal", **order), "t", "vagus")


def test_a_correction_passed_on_after_outside_text_ends_the_tasks_grants():
    granted = task(allow=("shell",))

    assert steering.hear(granted, "correct", ["x"]).scope.grants == ("shell",)
    scope = steering.hear(granted, "correct", [{"text": "x", "tainted_by": "a page"}]).scope
    assert (scope.grants, scope.tainted_by, scope.trusted_goal) == ((), "a page", False)


def test_a_turn_that_is_given_before_it_is_asked_for_again_is_not_lost():
    early = steering.hear(task().but(phase=Working()), "turn", ["r"])

    assert settle(early, "r").turn.holds
    assert not settle(early, "another").turn.holds
    assert settle(steering.hear(early, "stand_by", ["r"]), "r").turn.stood_by


def test_a_guests_corrected_order_is_judged_again():
    accepted = task(player="player1", body="game").but(phase=Working())

    assert settle(steering.hear(accepted, "correct", ["x"]), "r").phase == Judging()


def test_a_cut_keeps_the_orders_corrections():
    roles = ("order", "correction", "note", "note")
    rows = [
        Row(id=str(at), content=Told(text="x" * 300, role=role)) for at, role in enumerate(roles)
    ]

    assert window.split(rows, 0) == (rows[:2], rows[2:])


@pytest.mark.parametrize(("account", "allowances"), [("task", 2), ("day", 1)])
def test_retry_grants_more_only_at_the_tasks_own_limit(account, allowances):
    state = task(budget=10)
    wait = over_budget(state.scope, Limits(), {account: Spent(cost=1_000)})

    assert steering.hear(state.waiting(wait), "retry", []).scope.allowances == allowances


def test_a_call_of_unknown_outcome_stays_so_when_it_is_only_handed_over():
    loop = task().loop
    call = CallRef(id="r-0", tool="a__b", summary="", digest="d")
    loop = loop.but(pending=(call,), scope=loop.scope.but(unknown_outcomes=("d",)))

    end = CallEnd(call="r-0", head="h")

    assert loops.hand_over(loop, end).scope.unknown_outcomes == ("d",)
    assert loops.take_results(loop, [end])[0].scope.unknown_outcomes == ()


def test_thinking_about_a_guest_is_not_charged_to_them():
    scope = task(player="player1", body="game").scope.but(kind="reflection")

    assert accounts(scope, "today").keys() == {"day", "reflection_day"}


@pytest.mark.parametrize("kind", ["guest", "agent"])
def test_only_the_owner_has_the_web_and_the_owners_memory(kind):
    requester = Requester(kind=kind, name="someone", bodies=("game",))

    assert not reaches(requester, None, ToolSpec(name="web_search", group="web"))
    assert requester.body == "game" and requester.speaker


def test_no_guest_can_speak_as_the_agent_itself():
    with pytest.raises(VagusError, match="reserved"):
        speaker("game", "guests", OWN_VOICE)
