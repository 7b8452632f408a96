"""The scripted model's plans, for items that no task file was consulted for."""

import pytest

from benchmarks.minecraft.solver import Unsolvable, solve
from tests.bodies.minecraft.driven import shared_yard  # noqa: F401
from tests.bodies.minecraft.plot import plot  # noqa: F401

# ruff: noqa: F811
pytestmark = pytest.mark.slow


def test_tools_are_made_before_the_ores_that_need_them():
    made = [next(iter(step.holds)) for step in solve("diamond_sword", 1, {})]

    order = ["oak_log", "wooden_pickaxe", "stone_pickaxe", "iron_pickaxe", "diamond"]
    assert [item for item in made if item in order] == order
    assert made[-1] == "diamond_sword"


def test_what_is_held_is_not_made_again():
    assert solve("stick", 4, {"stick": 4}) == []
    assert [step.text for step in solve("torch", 4, {"stick": 1, "coal": 1})] == ["Craft 4 torch"]


@pytest.mark.parametrize("target", ["brush", "elytra"])
def test_what_cannot_be_had_is_named(target):
    with pytest.raises(Unsolvable, match=target):
        solve(target, 1, {})


@pytest.mark.asyncio(loop_scope="module")
async def test_a_plan_works_in_the_game(plot):
    inventory = {"birch_log": 1, "diamond_pickaxe": 1}
    await plot.carry(**inventory)

    for _, code, holds in solve("lever", 2, inventory):
        result = await plot.bot.run(code, holds=holds)
        assert result["ok"], result

    assert (await plot.holds())["lever"] == 2
