import json
from datetime import UTC, datetime

from hypothesis import given, settings
from hypothesis import strategies as st

from vagus.cli.screens import PlainScreen, changes
from vagus.cli.tree import Board, stack_lines
from vagus.core.views import TaskInfo
from vagus.terminal import as_json_text, safe

NOW = datetime(2030, 1, 1, tzinfo=UTC)


def task(id, status="active", steps=(), **more):
    fields = {"goal": id.upper(), "parent": None, "result": None, "stack": "main"} | more
    return TaskInfo(
        id=id,
        status=status,
        steps=[{"text": f"do {n}", "status": state} for n, state in enumerate(steps, 1)],
        agent="vagus",
        requester="owner",
        created=NOW,
        updated=NOW,
        **fields,
    )


def board(*tasks):
    return Board({each.id: each for each in tasks}, {"main": [each.id for each in tasks]})


def drawn(tasks, focus=None):
    return [line.text for line in stack_lines(board(*tasks), "main", focus)]


def team(total, *statuses):
    count = {end: statuses.count(end) for end in ("done", "failed", "cancelled")}
    parent = task("t", "waiting", waits_for="task", workers=count | {"total": total})
    workers = [
        task(f"w{at}", status, parent="t", is_worker=True, result="No\x1b way")
        for at, status in enumerate(statuses)
    ]
    return [parent, *workers]


def test_of_many_workers_those_that_ask_run_or_failed_are_shown():
    tasks = team(1_000, "done", "failed", "active", "waiting")
    tasks[-1] = tasks[-1].but(needs_owner=True, waits_for="approval")
    assert drawn(tasks) == [
        "▶ t: T (active)",
        "    Workers: 2 of 1,000 have ended, 1 failed",
        "      … w3: W3 (needs your approval)",
        "      ▶ w2: W2 (active)",
        "      ✗ w1: W1 (failed: No\\u001b way)",
        "      To list them: vagus tasks t --all",
    ]
    crowded = drawn(team(1_000, *["active"] * 32, "failed"))
    assert len(crowded) == 15 and "w32" in crowded[-2]
    assert drawn(team(2, "done", "active"))[2:] == [
        "      ▶ w1: W1 (active)",
        "      ✓ w0: W0 (done)",
    ]


def test_plain_lines_name_only_the_failures_among_many_workers(capsys):
    screen = PlainScreen()
    for statuses in (["active", "active"], ["done", "failed"], ["done", "failed"]):
        screen.update(board(*team(200, *statuses)), "t")
    said = capsys.readouterr().err
    assert said.count("w1") == 1 and "w0" not in said and "0 of 200" in said


def test_the_newest_order_is_on_top_and_a_sub_task_under_its_task():
    tasks = [
        task("house", "paused", ["done", "active"]),
        task("wood", "paused", ["active"], parent="house"),
        task("bread", steps=["active"], doing="Walking"),
    ]
    assert drawn(tasks) == [
        "▶ bread: BREAD (active)",
        "    ▶ 1. do 1",
        "    Walking",
        "‖ house: HOUSE (paused)",
        "    ✓ 1. do 1",
        "    ▶ 2. do 2",
        "    ‖ wood: WOOD (paused)",
        "        ▶ 1. do 1",
    ]


def test_a_long_plan_under_a_tall_stack_still_shows_its_current_step():
    mine = task("mine", "paused", ["done"] * 2_000 + ["active"] + ["pending"] * 2_000)
    lines = drawn([mine, *(task(f"t{n}", "waiting") for n in range(500))], mine)

    assert len(lines) < 30
    assert "    ▶ 2001. do 2001" in lines


def test_a_replaced_task_is_followed_into_its_replacement_once_that_has_begun():
    old, new = task("old", "cancelled", replaced_by="new"), task("new")

    assert board(old).successor("old") is None
    assert board(old, new).successor("old") == new


def test_plain_lines_tell_each_change_once():
    first = task("t", steps=["active", "pending"])
    second = task("t", steps=["done", "active"])

    assert changes(None, first) == ["▶ t: T (active)", "  t ▶ 1. do 1"]
    assert changes(first, first) == []
    assert changes(first, second) == ["  t ✓ 1. do 1", "  t ▶ 2. do 2"]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(st.sampled_from("\x1b\x9b\x07\x08\r\n\u202e[]2J中") | st.characters(codec="utf-8")))
def test_outside_text_never_commands_the_terminal_and_survives_as_json(text):
    lines = drawn([task("t", goal=text, doing=text)])
    printed = safe(as_json_text(text))

    assert not set("".join([*lines, printed])) & set("\x1b\x9b\x07\x08\r\n\u202e")
    assert json.loads(printed) == text
