import re

import pytest

from tests.harness.rig import act, obedient, until, working
from tests.harness.scripted_model import call, error
from workflows import calling


@pytest.fixture
def short_histories(monkeypatch):
    monkeypatch.setattr(calling, "MAX_HISTORY_EVENTS", 50)


async def runs_of(vagus, workflow):
    count, run = 0, None
    while count == 0 or run:
        history = await vagus.brain.temporal.get_workflow_handle(
            workflow, run_id=run
        ).fetch_history()
        count += 1
        run = history.events[
            0
        ].workflow_execution_started_event_attributes.continued_execution_run_id
    return count


@pytest.mark.slow
async def test_a_task_continues_as_new_mid_step_and_can_be_rewound_past_that(
    vagus, lab, model, short_histories
):
    @working(model)
    def script(request):
        if request.step == "Count" and len(request.results) < 12:
            return call("lab__act", what=str(len(request.results)))

    await vagus.order("t", act("first"), act("second"), "Count")
    await vagus.done("t")
    once = ["second", *map(str, range(12))]
    assert lab.effects == ["first", *once]
    assert await runs_of(vagus, "task-t") > 2

    await vagus.post("tasks/t/rewind", step=2)
    await lab.reached("11", times=2)
    assert lab.effects == ["first", *once, *once]


@pytest.mark.slow
async def test_an_agent_continues_as_new_with_no_order_lost(vagus, lab, short_histories):
    for number in range(25):
        order = {"text": "One of many", "id": f"t{number}", "steps": [act(str(number))]}
        await vagus.workflow("agent-vagus").signal("order", order)

    await until(lambda: len(lab.effects) >= 25)
    await vagus.stacks_are_empty()
    assert sorted(lab.effects, key=int) == [str(number) for number in range(25)]
    assert await runs_of(vagus, "agent-vagus") > 2


@pytest.mark.slow
@pytest.mark.settings(max_stack_height=6)
async def test_an_agents_new_run_keeps_its_limits_and_does_not_ask_after_every_task_again(
    vagus, lab, short_histories, monkeypatch
):
    await vagus.order("first", act("a"))
    await vagus.done("first")
    tasks, surveys = vagus.brain.store.tasks, []
    running = tasks.stamps

    async def counted(agent):
        surveys.append(agent)
        return await running(agent)

    monkeypatch.setattr(tasks, "stamps", counted)
    for number in range(6):
        await vagus.order(f"t{number}", act("rock", tool="blast"))
        await vagus.becomes(f"t{number}", "waiting")
    await vagus.workflow("agent-vagus").signal("order", {"text": "One too many", "id": "over"})

    assert "already holds 6 tasks" in str(await vagus.becomes("over", "failed", "cancelled"))
    assert await runs_of(vagus, "agent-vagus") > 2
    assert surveys == []
    await vagus.workflow("agent-vagus").signal("wake")
    await until(lambda: surveys)


@pytest.fixture
async def pages(vagus, lab):
    @lab.body.tool(effect="read")
    def page(number: int, size: int = 900) -> str:
        return f"Page {number} begins " + "." * size + " and ends"

    await vagus.has_tool("lab", "page")


def reads_pages(count, at_once=1, size=900):
    """Reads pages in order, knowing where it is only from the latest result."""

    def script(request):
        last = int(["-1", *re.findall(r"Page (\d+) begins", "".join(request.results))][-1])
        if "note" in request.tools and "The key is under the mat" not in str(request.messages):
            return [
                call("note", text="The key is under the mat"),
                call("lab__page", number=last + 1),
            ]
        numbers = range(last + 1, min(last + 1 + at_once, count))
        return [call("lab__page", number=number, size=size) for number in numbers]

    return script


def assert_whole_and_within(requests, characters):
    for request in requests:
        asked = [made["id"] for m in request.messages for made in m.get("tool_calls", ())]
        assert asked == [m["tool_call_id"] for m in request.messages if m["role"] == "tool"]
        assert request.step == "Read them all"
        assert len(request.text) < characters


@pytest.mark.settings(model_window=4_000, check_results=False)
@pytest.mark.slow
async def test_a_transcript_is_cut_to_the_window_keeping_a_summary_and_notes(vagus, pages, model):
    work = reads_pages(20)
    model.script = lambda r: "So far, so good." if r.occasion == "text" else work(r) or obedient(r)

    await vagus.order("t", "Read them all", text="Study the book")

    await vagus.done("t")
    last = model.asked("step_done")[-1]
    assert_whole_and_within(model.asked("step_done"), 12_000)
    for kept in ("Study the book", "So far, so good.", "- The key is under the mat"):
        assert kept in last.text
    assert "Page 0 begins" in model.asked("text")[0].text and "Page 0 begins" not in last.text
    calls = await vagus.get("tasks/t/calls")
    assert [c["arguments"]["number"] for c in calls if c["tool"] == "lab__page"] == list(range(20))


@pytest.mark.settings(model_window=4_000, check_results=False)
@pytest.mark.slow
async def test_when_the_summariser_fails_the_cut_needs_no_model_and_is_announced(
    vagus, pages, model
):
    work = reads_pages(70, at_once=5, size=150)
    model.script = lambda r: error(500, "no") if r.occasion == "text" else work(r) or obedient(r)

    await vagus.order("t", "Read them all")

    await vagus.done("t")
    assert_whole_and_within(model.asked("step_done"), 12_000)
    last = model.asked("step_done")[-1].text
    assert "cut to fit" in last and last.count("no summary") == 1


@pytest.mark.settings(check_results=False)
async def test_a_window_smaller_than_assumed_is_found_out_and_cut_to(vagus, pages, model):
    work = reads_pages(12)

    def script(request):
        if len(request.text) > 9_000:
            return error(400, "This model's maximum context length is 3000 tokens")
        return "Summary." if request.occasion == "text" else work(request) or obedient(request)

    model.script = script
    await vagus.order("t", "Read them all")

    await vagus.done("t")
    assert model.asked("text")
