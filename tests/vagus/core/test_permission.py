import pytest

from vagus.core.links import was_given
from vagus.core.orders import Order, Requester
from vagus.core.permission import Attempt, permit
from vagus.core.scope import Scope, scope_of
from vagus.core.tools import ToolSpec
from vagus.core.transcript import Answered, Row, Said, StepOpened, Told, ToolCall

GUEST = Requester(kind="guest", name="player1", bodies=("game",))
OWN_GOAL = Requester(kind="agent", name="bot", bodies=("game",))


@pytest.mark.parametrize(
    ("scope", "tool", "call", "rules", "verdict"),
    [
        ({}, {"effect": "write"}, {}, [], "allow"),
        ({}, {"effect": "risky"}, {}, [], "ask"),
        ({}, {"effect": "risky"}, {"approved": True}, [], "allow"),
        ({}, {"effect": "write"}, {"risk": "Outside the workspace."}, [], "ask"),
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
        ({}, {"effect": "read", "sends": True}, {}, [], "allow"),
        ({"tainted_by": "a page"}, {"effect": "read", "sends": True}, {}, [], "ask"),
        (
            {"tainted_by": "a page"},
            {"effect": "read", "sends": True},
            {"follows_link": True},
            [],
            "allow",
        ),
        ({"tainted_by": "a page"}, {"effect": "write"}, {}, [], "allow"),
        ({"requester": GUEST}, {"effect": "write"}, {}, [], "allow"),
        ({"requester": GUEST}, {"effect": "risky"}, {"approved": True}, ["this"], "refuse"),
        ({"requester": GUEST}, {"effect": "write"}, {"risk": "Outside."}, [], "refuse"),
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


SPECS = {
    "read": ToolSpec(name="read", effect="read"),
    "write": ToolSpec(name="write", effect="write"),
    "fetch": ToolSpec(name="fetch", effect="read", link="url"),
}
LINK = "https://example.org/a"


def rows(order, *calls):
    made = [Row(id="o", content=Told(text=order)), Row(id="s", content=StepOpened(text="", step=1))]
    for number, (tool, argument, result) in enumerate(calls):
        said = Said(calls=(ToolCall(tool=tool, arguments={"it": argument}),))
        answer = Answered(call=f"r{number}-0", status="done", text=result)
        made += [Row(id=f"r{number}", content=said), Row(id=f"a{number}", content=answer)]
    return made


@pytest.mark.parametrize(
    ("transcript", "given"),
    [
        (rows(f"Open {LINK}"), True),
        (rows("", ("read", "notes", f"see {LINK}")), True),
        (rows("", ("read", "notes", "see https://example.org/")), False),
        (rows("", ("read", LINK, f"no match for {LINK}")), False),
        (rows("", ("write", "halves", "ok"), ("read", "notes", LINK)), False),
        (rows("", ("write", "notes", "ok"), ("fetch", "page", LINK)), True),
    ],
)
def test_a_link_counts_as_given_only_if_the_model_cannot_have_planted_it(transcript, given):
    assert was_given(LINK, transcript, SPECS, clean_start=True) is given
