import pytest

from activities.model.small import sums
from vagus.core.model_tools import Verdict
from vagus.core.transcript import MadeCall, ToolCall


@pytest.mark.parametrize(
    ("thought", "fixed"),
    [
        ("It is 42+120+18+15=265. I write that.", "It is 42+120+18+15=195"),
        ("1 + 1 = 2, and 0.10 + 2 * 0.1 - 1 = 5", "1 + 1 = 2, and 0.10 + 2 * 0.1 - 1 = -0.70"),
        ("0.1 + 0.2 = 0.30", None),
        ("1,200 + 5 = 1,205", None),
        ("1 + 2 + 3 = 3 + 3 = 6", None),
        ("12 / 4 + 1 = 4 and (1 + 2) * 3 + 1 = 10", None),
        ("2026-12-31 = 365", None),
    ],
)
def test_a_wrong_sum_is_worked_out_and_nothing_else_is_touched(thought, fixed):
    assert (sums.corrected(thought) or [None])[0] == fixed


@pytest.mark.parametrize(("written", "said", "holds"), [("195", False, True), ("265", True, False)])
def test_a_verdict_that_rests_on_a_wrong_sum_goes_by_the_right_one(written, said, holds):
    call = ToolCall(tool="desktop__write_file", arguments={"content": f"{written}\n"})
    verdict = Verdict(reason="Needed: 42 + 120 + 18 + 15 = 265. Done: so.", achieved=said)

    judged = sums.checked(
        verdict, "Add it up", [MadeCall(id="a-0", step=1, call=call, answer=None)]
    )

    assert judged == Verdict(reason="Needed: 42 + 120 + 18 + 15 = 195.", achieved=holds)


@pytest.mark.parametrize(
    ("reason", "holds"),
    [
        ("Needed: a count of yes. Done: 3 in n.txt.", False),
        ("Needed: 3. Done: 5.", False),
        ("Needed: a count for 2024 in list2.csv. Done: 5.", True),
        ("Needed: a count. Done: a count.", True),
    ],
)
def test_a_verdict_that_found_another_number_is_no_pass(reason, holds):
    call = ToolCall(tool="desktop__write_file", arguments={"path": "n.txt", "content": "5\n"})
    calls = [MadeCall(id="a-0", step=1, call=call, answer=None)]

    verdict = sums.checked(Verdict(reason=reason, achieved=True), "Count those of 2024", calls)

    assert verdict.achieved == holds
