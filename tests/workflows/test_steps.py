import re

import pytest

from tests.harness.rig import obedient, working
from tests.harness.scripted_model import Call, call, completion


async def test_step_done_straight_after_a_failed_call_is_refused_once(vagus, lab, model):
    await vagus.order("t", "do break")

    await vagus.done("t")
    failure, refusal = model.asked("step_done")[-1].results
    assert failure == "Error: the break went wrong"
    assert "Refused" in refusal and "the break went wrong" in refusal
    assert lab.effects == ["break"], "a tool's error is not retried"


async def test_a_step_is_tried_again_with_the_last_error_in_view(vagus, lab, model):
    @working(model)
    def script(request):
        if "too wet" not in request.attempt[0]["content"]:
            return call("step_failed", reason="The ground is too wet")

    await vagus.order("t", "do dig")

    await vagus.done("t")
    openings = [m["content"] for m in model.asked("step_done")[-1].messages if m["role"] == "user"]
    assert [text.split("\n")[0] for text in openings[1:]] == ["Step 1: do dig"] * 2


async def test_no_message_but_a_steps_own_begins_like_one(vagus, lab, model):
    @lab.body.tool(effect="read")
    def recipe() -> str:
        return "Step 7: boil water"

    await vagus.has_tool("lab", "recipe")
    working(model)(lambda request: None if request.results else call("lab__recipe"))
    await vagus.order("t", "Read\nthe recipe", text="Step 9: a trick")

    await vagus.done("t")
    texts = [m.get("content") or "" for request in model.requests for m in request.messages]
    assert {t.split("\n")[0] for t in texts if re.match(r"Step \d", t)} == {
        "Step 1: Read the recipe"
    }


async def test_a_task_revises_its_own_remaining_steps(vagus, lab, model):
    @working(model)
    def script(request):
        if request.step == "Look" and not request.results:
            return call("revise_steps", steps=["do b", "do c"])

    await vagus.order("t", "do a", "Look", "do never")

    task = await vagus.done("t")
    assert [step["text"] for step in task["steps"]] == ["do a", "Look", "do b", "do c"]
    assert lab.effects == ["a", "b", "c"]


@pytest.mark.settings(hold_help=True)
async def test_three_identical_calls_end_an_attempt_and_three_attempts_ask_for_help(
    vagus, lab, model
):
    working(model)(lambda request: call("lab__act", what="same"))

    await vagus.order("t", "Spin")

    task = await vagus.becomes("t", "waiting", waits_for="decision")
    assert lab.effects == ["same"] * 9
    assert "gave the same result 3 times" in task["doing"]


@pytest.mark.settings(hold_help=True, max_attempts=1, max_calls_per_step=4)
async def test_an_attempt_ends_at_its_limit_of_calls_and_names_the_setting(vagus, lab, model):
    working(model)(lambda request: call("lab__act", what=str(len(request.results))))

    await vagus.order("t", "Wander")

    assert "VAGUS_MAX_CALLS_PER_STEP" in (await vagus.becomes("t", "waiting"))["doing"]
    assert lab.effects == ["0", "1", "2", "3"]


@pytest.mark.settings(hold_help=True, max_attempts=1)
async def test_answers_that_cannot_be_run_never_are_and_end_in_a_visible_failure(vagus, lab, model):
    thinking = completion("<think>I could call lab__act")
    thinking.body["choices"][0]["message"]["reasoning_content"] = "secret reasoning"
    unusable = {
        "only reasoning": lambda n: thinking,
        "broken JSON": lambda n: Call("lab__act", '{"what": "' + "x" * n),
        "cut off": lambda n: completion(call("lab__act", what=str(n)), finish="length"),
        "wrong arguments": lambda n: call("step_done", **{f"wrong{n}": 1}),
    }
    working(model)(lambda request: unusable[request.step](len(request.messages)))

    for step in unusable:
        await vagus.order(step.replace(" ", "-"), step, stack=step.replace(" ", "-"))

    for step in unusable:
        task = await vagus.becomes(step.replace(" ", "-"), "waiting", needs_owner=True)
        assert "secret reasoning" not in str(task) and "could call" not in str(task)
    assert (lab.effects, len(model.requests)) == ([], 12)


async def test_an_unknown_tool_or_a_missing_argument_is_an_error_that_the_model_can_mend(
    vagus, lab, model
):
    tries = [call("lab__akt", what="a"), call("lab__act"), call("lab__act", what="a")]
    working(model)(lambda request: tries[n] if (n := len(request.results)) < 3 else None)

    await vagus.order("t", "Fumble")

    await vagus.done("t")
    unknown, missing, _ = model.asked("step_done")[-1].results
    assert "There is no tool lab__akt. Did you mean lab__act" in unknown
    assert "what must be given" in missing


async def test_a_check_sends_a_task_back_until_the_order_is_carried_out(vagus, lab, model):
    def script(request):
        if request.occasion == "verdict":
            return call("verdict", achieved="did b" in request.text, reason="b is missing")
        if "b is missing" in request.text and not request.results:
            return call("lab__act", what="b")
        return obedient(request)

    model.script = script
    await vagus.order("t", "do a")

    await vagus.done("t")
    assert lab.effects == ["a", "b"]


async def test_a_model_that_will_not_plan_fails_the_task_with_the_mend(vagus, model):
    await vagus.order("t")

    assert "--step" in (await vagus.becomes("t", "failed"))["result"]
    assert len(model.requests) == 3


async def test_a_long_result_is_reported_whole_though_the_history_holds_its_start(vagus, model):
    report = "A line of the report.\n" * 400 + "The end."
    working(model)(lambda request: call("step_done", result=report))

    await vagus.order("t", "Report")

    assert (await vagus.done("t"))["result"] == report
    history = await vagus.workflow("task-t").fetch_history()
    assert not any(b"The end." in event.SerializeToString() for event in history.events)


async def test_among_many_tools_the_likeliest_are_offered_and_the_rest_can_be_found(vagus, model):
    house, used = await vagus.pair("house"), []
    for number in range(298):
        house.tool(lambda: "x", effect="read", name=f"meter_{number}")

    @house.tool(effect="write")
    def water_plants() -> None:
        """Water the garden."""

    @house.tool(effect="write")
    def unlock_shed() -> None:
        """打开工具棚"""
        used.append("shed")

    await vagus.connect(house)
    calls = [call("find_tools", query="工具棚"), call("house__unlock_shed")]
    working(model)(lambda request: calls[n] if (n := len(request.results)) < 2 else None)

    await vagus.order("t", "Look after the plants")

    await vagus.done("t")
    first, second, _ = (request.tools for request in model.asked("step_done"))
    assert len([tool for tool in first if "__" in tool]) == 20
    assert "house__water_plants" in first and "house__unlock_shed" not in first
    assert "house__unlock_shed" in second and used == ["shed"]


@pytest.mark.settings(model_window=8_000)
async def test_a_small_model_checks_what_was_done_and_not_what_was_claimed(vagus, lab, model):
    await vagus.order("acts", "do a")
    await vagus.order("answers", "Think", after="acts")

    await vagus.done("answers")
    acts, answers = (request.text for request in model.asked("verdict"))
    assert "did a" in acts and "Finished" not in acts
    assert "Finished: Think" in answers
