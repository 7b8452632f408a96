import pytest

from vagus.core.orders import Order, Requester
from vagus.core.permission import Attempt, Risk, permit
from vagus.core.scope import Scope, scope_of
from vagus.core.tools import ToolSpec

GUEST = Requester(kind="guest", name="player1", bodies=("game",))
OWN_GOAL = Requester(kind="agent", name="bot", bodies=("game",))
OUTSIDE = Risk(reason="Outside the workspace.", like="changes there")
SECRET = Risk(reason="It holds keys.", like="reading keys", secret=True)
EXPOSED = {"exposure": "It can send data out."}
UNPROVEN = {"confined": True}


@pytest.mark.parametrize(
    ("scope", "tool", "call", "rules", "verdict"),
    [
        ({}, {"effect": "write"}, {}, [], "allow"),
        ({}, {"effect": "risky"}, {}, [], "ask"),
        ({}, {"effect": "risky"}, {"approved": True}, [], "allow"),
        ({}, {"effect": "write"}, {"risk": OUTSIDE}, [], "ask"),
        ({}, {"effect": "risky"}, {}, ["this"], "allow"),
        ({}, {"effect": "risky"}, {}, ["that"], "ask"),
        ({"grants": ("shell",)}, {"effect": "risky", "group": "shell"}, {}, [], "allow"),
        ({"grants": ("game__dig",)}, {"effect": "risky"}, {}, [], "allow"),
        ({"grants": ("web",)}, {"effect": "risky", "group": "shell"}, {}, [], "ask"),
        (
            {"unknown_outcomes": ("d",), "grants": ("all",)},
            {"effect": "write"},
            {},
            ["this"],
            "ask",
        ),
        ({"unknown_outcomes": ("d",)}, {"effect": "read"}, {}, [], "allow"),
        ({}, {"effect": "read"}, EXPOSED, [], "ask"),
        ({}, {"effect": "write"}, {"risk": OUTSIDE}, ["changes there"], "allow"),
        ({}, {"effect": "write"}, {"risk": OUTSIDE} | EXPOSED, ["changes there"], "ask"),
        ({"grants": ("dig",)}, {"effect": "read"}, {"risk": SECRET}, [], "ask"),
        ({"grants": ("all",)}, {"effect": "read"}, {"risk": SECRET}, [], "allow"),
        ({}, {"effect": "risky"}, {"starts": {"ls": "ls here"}}, ["ls here"], "allow"),
        (
            {},
            {"effect": "write"},
            {"starts": {"ls": "ls here"}, "risk": SECRET},
            ["ls here"],
            "ask",
        ),
        ({}, {"effect": "risky"}, {"approved_ahead": (None,)}, [], "allow"),
        ({}, {"effect": "write"}, {"approved_ahead": (None,), "risk": OUTSIDE}, [], "ask"),
        ({"unknown_outcomes": ("d",)}, {"effect": "risky"}, {"approved_ahead": (None,)}, [], "ask"),
        (UNPROVEN, {"effect": "read"}, {}, [], "ask"),
        (UNPROVEN, {"effect": "risky"}, {}, ["this"], "ask"),
        (UNPROVEN, {"effect": "write", "confines": True}, {}, [], "allow"),
        ({"requester": GUEST}, {"effect": "write"}, {}, [], "allow"),
        ({"requester": GUEST}, {"effect": "risky"}, {"approved": True}, ["this"], "refuse"),
        ({"requester": GUEST}, {"effect": "write"}, {"risk": OUTSIDE}, [], "refuse"),
        ({"requester": GUEST}, {"effect": "read"}, {"body": "desktop"}, [], "refuse"),
        ({"requester": OWN_GOAL}, {"effect": "risky"}, {}, [], "ask"),
        ({"requester": OWN_GOAL}, {"effect": "read"}, {"body": "desktop"}, [], "refuse"),
    ],
)
def test_permission(scope, tool, call, rules, verdict):
    attempt = Attempt(body="game", spec=ToolSpec(name="dig", **tool), digest="d", like="this")

    assert permit(Scope(id="t", family="t", **scope), attempt.but(**call), rules).verdict == verdict


def test_a_guests_order_carries_no_grant_budget_folder_or_stack_of_its_choosing():
    order = Order(
        text="x", body="game", player="player1", allow=("all",), budget=9, folder="/", stack="main"
    )

    assert scope_of(order, "t", "vagus") == Scope(
        id="t", family="t", requester=GUEST, body="game", stack="game"
    )
