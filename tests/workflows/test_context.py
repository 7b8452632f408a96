"""What a model is sent: a prompt that only grows, and results that fit its window."""

import re
from itertools import pairwise

import pytest

from tests.harness.rig import working
from tests.harness.scripted_model import call
from vagus.core.weight import weight
from vagus.memory.types import Memory


def breaks(requests):
    """The numbers of the requests that do not begin with the one before."""
    return [
        at
        for at, (earlier, later) in enumerate(pairwise(requests), 1)
        if later.body["tools"] != earlier.body["tools"]
        or later.messages[: len(earlier.messages)] != earlier.messages
    ]


@pytest.fixture
async def book(vagus, lab):
    @lab.body.tool(effect="read")
    def read(lines: int) -> str:
        return "".join(f"Line {number:06} 的内容\n" for number in range(lines))

    await vagus.has_tool("lab", "read")


async def test_a_chat_only_grows_until_a_fact_is_forgotten_or_a_template_edited(vagus, lab, model):
    await vagus.brain.memory.add([Memory(id="cat", agent="vagus", text="The cat is called Tuna.")])
    asks = {"Start it": call("start_task", goal="Wait"), "Do it": call("lab__act", what="x")}

    def script(request):
        if request.occasion == "plan":
            return call("plan", steps=["Wait"])
        if request.occasion == "step_done":
            return call("ask_person", question="Now?")
        return asks.get(request.messages[-1]["content"], "Right.")

    model.script = script
    chat = await vagus.chat()
    for words in ("Hello", "Start it", "Remind me whenever it rains", "Do it"):
        await chat.say(words)
    turns = model.asked("start_task")
    assert breaks(turns) == [] and turns[-1].text.count("Tuna") == 1

    await vagus.post("memory/forget", id="cat")
    await chat.say("And now?")
    (own := vagus.settings.home / "prompts/mid").mkdir(parents=True)
    (own / "chat.md").write_text("Speak as a pirate.")
    await chat.say("Ahoy")
    await chat.say("Bye")

    turns = model.asked("start_task")
    assert breaks(turns) == [6, 7]
    assert "Tuna" not in turns[6].text and "pirate" in turns[7].text


async def test_among_many_tools_a_chats_stay_and_a_message_can_add_one(vagus, model):
    house = await vagus.pair("house")
    for name in [*(f"meter_{number}" for number in range(99)), "water_plants"]:
        house.tool(lambda: "x", effect="read", name=name, description="It is what it is.")
    await vagus.connect(house)
    chat = await vagus.chat()

    for words in ("Hello", "What is it?", "Water the plants", "Thanks"):
        await chat.say(words)

    assert breaks(model.requests) == [2]
    assert model.requests[3].tools == [*model.requests[0].tools, "house__water_plants"]


@pytest.mark.parametrize(
    "room",
    [
        pytest.param(24_000, marks=pytest.mark.settings(model_window=40_000)),
        pytest.param(75_000, marks=pytest.mark.settings(model_window=1_000_000)),
    ],
)
async def test_a_result_is_shown_whole_up_to_a_fifth_of_the_window_and_then_paged(
    vagus, book, model, room
):
    @working(model)
    def script(request):
        artifact = "".join(re.findall(r"art_\w{16}", request.text)[:1])
        turns = [
            call("lab__read", lines=room // weight("Line 000000 的内容\n") - 1),
            call("lab__read", lines=20_000),
            call("load_artifact", artifact_id=artifact, offset=160_000),
            call("load_artifact", artifact_id=artifact, find="LINE 012345"),
        ]
        return next(iter(turns[len(request.results) :]), None)

    await vagus.order("t", "Read")

    await vagus.done("t")
    whole, start, page, found = model.asked("step_done")[-1].results
    assert all(room * 0.95 < weight(text) <= room for text in (whole, start, page))
    assert "cut at" not in whole and start.endswith("Line 019999 的内容\n")
    assert page.startswith("Line 010000") and found.startswith(f"At {12_345 * 16}: ")
    assert breaks(model.asked("step_done")) == []


@pytest.mark.settings(model_window=20_000)
async def test_the_model_is_warned_before_a_cut_however_much_a_turn_reads(vagus, book, model):
    @working(model)
    def script(request):
        if "cut to fit" not in request.text:
            return [call("lab__read", lines=500 + len(request.results) + n) for n in range(3)]

    await vagus.order("t", "Read")

    await vagus.done("t")
    *before, last, after = requests = model.asked("step_done")
    assert "filling up" in last.messages[-1]["content"] and "note" in before[0].tools
    assert breaks(requests) == [len(requests) - 1] and "filling up" not in after.text
