import pytest

from vagus.core.orders import Requester
from vagus.core.tools import ToolSpec
from vagus.core.transcript import Answered, MadeCall, ToolCall
from vagus.tasks.learning import keepable, order_key, stands_alone

TOOLS = {
    "bot__run": ToolSpec(name="run", effect="write", keep=True),
    "bot__look": ToolSpec(name="look", effect="read"),
    "desktop__delete": ToolSpec(name="delete", effect="write"),
}


def made(step, tool="bot__run"):
    answer = Answered(call="c", status="done", text="")
    return MadeCall(id="c", step=step, call=ToolCall(tool=tool), answer=answer)


@pytest.mark.parametrize(
    ("words", "goal", "expected"),
    [
        ("Can you get me 20 logs please?", "Collect 20 oak logs for Alex", True),
        ("给我20个木头", "收集20个木头交给Alex", True),
        ("get me 20 logs and 5 wool", "Collect 20 logs for Alex", False),
        ("give me the rest", "Give the rest of the logs to Alex", False),
        ("Andy, get me 20 logs", "Collect 20 logs for Alex", True),
        ("yes", "Say yes", False),
    ],
)
def test_words_are_an_order_only_if_the_goal_holds_all_of_them(words, goal, expected):
    assert stands_alone(words, goal, "andy") == expected


def test_an_order_is_the_same_whatever_its_case_but_not_whatever_its_numbers():
    orders = ["Go to 10 -5", "go to 10, -5!", "go to 10 5", "go to 1 0 -5"]
    first, *others = (order_key("bot", Requester(), order) for order in orders)
    assert [key == first for key in others] == [True, False, False]


def test_a_step_without_a_call_stays_the_models_and_parts_are_told_apart():
    calls = [made(1, "bot__look"), made(1, "step_done"), made(2), made(2)]
    first, *parts = keepable(calls, ["Have logs", "Give them"], TOOLS)
    assert first == "Have logs"
    assert [part.text[:22] for part in parts] == [
        "Give them (Part 1 of 2",
        "Give them (Part 2 of 2",
    ]


@pytest.mark.parametrize(
    "tool", ["desktop__delete", "ask_person", "remember", "run_script", "delegate"]
)
def test_a_task_that_did_anything_else_makes_no_routine(tool):
    assert keepable([made(1), made(1, tool)], ["Work"], TOOLS) == ()
