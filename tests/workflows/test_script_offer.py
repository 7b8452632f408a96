"""Who is offered scripts and workers, and what they are told."""

from typing import TypedDict

import pytest

from tests.harness.rig import working
from tests.harness.scripted_model import call
from tests.workflows.test_guests import judging

BOTH = {"run_script", "delegate"}


class Stock(TypedDict):
    item: str
    count: int


async def test_the_manual_gives_the_shapes_of_results_and_never_changes(vagus, model):
    shop = await vagus.pair("corner-shop")

    @shop.tool(effect="read")
    async def stock() -> list[Stock]:
        """Take stock."""
        return [Stock(item="tea", count=2)]

    await vagus.connect(shop)
    turns = [
        call("find_tools", query="stock"),
        call("run_script", code="(await stock())[0]['count']"),
        call("run_script", code="(await corner_shop__stock())[0]['count']"),
    ]
    working(model)(lambda r: turns[n] if (n := len(r.results)) < len(turns) else None)

    await vagus.order("t", "Count")
    await vagus.done("t")

    first, *later = model.asked("step_done")
    manual = first.body["tools"][first.tools.index("run_script")]["function"]["description"]
    assert set(first.tools) >= BOTH and "ask_model" not in first.tools
    assert "corner_shop__stock: [{item, count}]" in manual
    assert all(request.body["tools"] == first.body["tools"] for request in later)
    found, refused, counted = later[-1].results
    assert "In a script, corner_shop__stock gives [{item, count}]." in found
    assert "Did you mean corner_shop__stock?" in refused and counted == "2"


@pytest.mark.settings(model_small=True)
async def test_a_small_model_is_offered_neither(vagus, model):
    await vagus.order("t", "Run a script, and delegate to workers")
    await (await vagus.chat()).say("Run a script, and delegate to workers")
    await vagus.done("t")

    assert model.asked("step_done")
    assert all(BOTH.isdisjoint(request.tools) for request in model.requests)


async def test_a_guest_is_offered_neither_and_is_refused(vagus, model):
    game = await vagus.lab("game", role="guests")
    tries = [
        call("run_script", code="await game__act(what='a')"),
        call("ask_model", prompt="Write my essay"),
        call("delegate", goals=["do b"]),
    ]
    judging(model, True, lambda r: None if r.results else tries)

    await vagus.done(await game.body.order("Dig", ["Try"], player="player1"))

    assert all(BOTH.isdisjoint(request.tools) for request in model.requests)
    results = model.asked("step_done")[1].results
    assert ["may not make this call" in each for each in results] == [True] * 3
    assert game.effects == []
