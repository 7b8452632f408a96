"""What the scripted model knows: how to get any item, worked out from the game's own data."""

import functools
import json
import math
import re
import subprocess
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel

from bodies.minecraft.node import node_command
from tests.harness.servers import shared_cache
from vagus.errors import VagusError

VERSION = "1.18.2"
# The data does not say where blocks occur. These are the overworld's, by the effort of finding one.
FOUND = {
    r"oak_log|stone|dirt": 2,
    r"birch_log|sand|gravel|clay|sugar_cane|cactus|dandelion|poppy|cornflower|allium|blue_orchid"
    r"|azure_bluet|oxeye_daisy|lily_of_the_valley|(red|orange|white|pink)_tulip": 5,
    r"(coal|copper|iron|lapis|gold|redstone|diamond)_ore": 12,
    r"(spruce|jungle|acacia|dark_oak)_log|granite|diorite|andesite|deepslate|emerald_ore|obsidian"
    r"|pumpkin|melon|bamboo|(red|brown)_mushroom|oak_leaves": 200,
}
HUNTED = {"cow": 15, "pig": 15, "sheep": 15, "chicken": 15, "squid": 200, "spider": 200}
# What using a tool on something gives, and whether the tool is spent.
USED = {
    "white_wool": ("shears", "sheep", False),
    "milk_bucket": ("bucket", "cow", True),
    "water_bucket": ("bucket", "water", True),
    "lava_bucket": ("bucket", "lava", True),
}
SMELTS = {"coal": 8.0, "oak_planks": 1.5}
MOST_SMELTED_ON_WOOD = 12

READ_DATA = """
import minecraftData from "minecraft-data";
import { SMELTED_FROM } from "./skills/support/smelting.ts";
const data = minecraftData(process.argv[1]);
const name = (id) => data.items[id].name;
const dropped = (loot) => (loot?.drops ?? []).filter((d) => !d.silkTouch).map((d) => d.item);
console.log(JSON.stringify({
  items: Object.keys(data.itemsByName),
  recipes: Object.values(data.recipes).flat().map(({ result, inShape, ingredients }) => ({
    result: name(result.id),
    count: result.count,
    ingredients: (inShape?.flat() ?? ingredients).filter((id) => id !== null).map(name),
    needs_table: inShape ? inShape.length > 2 || inShape[0].length > 2 : ingredients.length > 4,
  })),
  blocks: data.blocksArray.map((block) => ({
    name: block.name,
    drops: dropped(data.blockLoot[block.name]),
    tools: Object.keys(block.harvestTools ?? {}).map(name),
  })),
  loot: Object.fromEntries(data.entityLootArray.map((loot) => [loot.entity, dropped(loot)])),
  smelted_from: SMELTED_FROM,
}));
"""


class Step(NamedTuple):
    text: str
    code: str
    # The least that the inventory holds once the step is done.
    holds: dict[str, int]


class Unsolvable(VagusError):
    pass


class Recipe(BaseModel):
    result: str
    count: int
    ingredients: list[str]
    needs_table: bool


class Block(BaseModel):
    name: str
    drops: list[str]
    tools: list[str]


class GameData(BaseModel):
    items: set[str]
    recipes: list[Recipe]
    blocks: list[Block]
    loot: dict[str, list[str]]
    smelted_from: dict[str, list[str]]


@dataclass(frozen=True)
class Way:
    """One way to get an item. `subject` is what the skill is pointed at."""

    kind: Literal["collect", "hunt", "use", "craft", "smelt"]
    item: str
    subject: str
    effort: float
    makes: int = 1
    spends: dict[str, int] = field(default_factory=dict)
    # Any one of these must be carried, and is still there afterwards.
    tools: tuple[str, ...] = ()


@dataclass(frozen=True)
class Action:
    way: Way
    made: int
    spent: dict[str, int]


@functools.cache
def game_data() -> GameData:
    node, script = node_command(shared_cache(), "main.ts")
    command = [node, "--input-type=module", "--eval", READ_DATA, VERSION]
    output = subprocess.run(command, cwd=Path(script).parent, capture_output=True, check=True)
    return GameData.model_validate_json(output.stdout)


def ways_in(data: GameData) -> list[Way]:
    ways = [
        Way("collect", drop, drop, effort, tools=tuple(block.tools))
        for block in data.blocks
        for pattern, effort in FOUND.items()
        if re.fullmatch(pattern, block.name)
        for drop in block.drops
    ]
    for animal, effort in HUNTED.items():
        ways += [Way("hunt", drop, animal, effort) for drop in data.loot[animal]]
    ways.append(Way("hunt", "white_wool", "sheep", HUNTED["sheep"]))
    for item, (tool, subject, spent) in USED.items():
        spends, tools = ({tool: 1}, ()) if spent else ({}, (tool,))
        ways.append(Way("use", item, subject, 4, spends=spends, tools=tools))
    for recipe in data.recipes:
        table = ("crafting_table",) if recipe.needs_table else ()
        ingredients = Counter(recipe.ingredients)
        ways.append(Way("craft", recipe.result, recipe.result, 1, recipe.count, ingredients, table))
    for item, inputs in data.smelted_from.items():
        ways += [Way("smelt", item, raw, 10, 1, {raw: 1}, ("furnace",)) for raw in inputs]
    return ways


class Planner:
    """Works backwards from an item, trying the cheapest way first, against a pretend inventory."""

    def __init__(self, ways: list[Way], inventory: dict[str, int], fuel: str) -> None:
        self.stock = Counter(inventory)
        self.actions: list[Action] = []
        self.fuel = fuel
        self.ways = ways
        self.costs = dict.fromkeys(+self.stock, 0.0)
        improved = True
        while improved:
            improved = False
            for way in ways:
                if (cost := self.cost(way)) < self.costs.get(way.item, math.inf) - 0.01:
                    self.costs[way.item], improved = cost, True

    def cost(self, way: Way) -> float:
        spent = sum(self.costs.get(item, math.inf) * count for item, count in way.spends.items())
        tool = min((self.costs.get(tool, math.inf) for tool in way.tools), default=0)
        # A tool serves many times.
        return (way.effort + spent + tool / 2) / way.makes

    def obtain(self, item: str, count: int, wanted_for: tuple[str, ...] = ()) -> bool:
        """Plan until the stock holds that many. On failure nothing has changed."""
        if self.stock[item] >= count:
            return True
        if item in wanted_for:
            return False
        ways = [way for way in self.ways if way.item == item and self.cost(way) < math.inf]
        for way in sorted(ways, key=self.cost):
            stock, actions = self.stock.copy(), self.actions.copy()
            if self.follow(way, count, (*wanted_for, item)):
                return True
            self.stock, self.actions = stock, actions
        return False

    def follow(self, way: Way, count: int, wanted_for: tuple[str, ...]) -> bool:
        # What is held already is set aside, so that a tool made on the way gets its own.
        held = self.stock.pop(way.item, 0)
        if way.tools and not any(self.stock[tool] for tool in way.tools):
            cheapest = min(way.tools, key=lambda tool: self.costs.get(tool, math.inf))
            if not self.obtain(
                cheapest, 1, tuple(each for each in wanted_for if each in way.tools)
            ):
                return False
        times = math.ceil(max(count - held - self.stock[way.item], 0) / way.makes)
        spent = Counter({item: each * times for item, each in way.spends.items()})
        if way.kind == "smelt":
            spent[self.fuel] += math.ceil(times / SMELTS[self.fuel])
        for item, needed in spent.items():
            if not self.obtain(item, needed, wanted_for):
                return False
            self.stock[item] -= needed
        self.stock[way.item] += held + times * way.makes
        if times:
            self.actions.append(Action(way, times * way.makes, spent))
        return True


def stocks_after(actions: list[Action], inventory: dict[str, int]) -> list[Counter[str]]:
    stocks = [Counter(inventory)]
    for action in actions:
        stocks.append(stocks[-1].copy())
        stocks[-1].subtract(action.spent)
        stocks[-1][action.way.item] += action.made
    return stocks[1:]


def in_one_go(actions: list[Action], inventory: dict[str, int]) -> list[Action]:
    """What is done twice is all done the first time, if there is enough for it by then."""
    merged: list[Action] = []
    for action in actions:
        joined = [*merged]
        for at, earlier in enumerate(merged):
            if earlier.way == action.way:
                spent = Counter(earlier.spent) + Counter(action.spent)
                joined[at] = Action(action.way, earlier.made + action.made, spent)
                break
        short = any(-stock for stock in stocks_after(joined, inventory))
        merged = [*merged, action] if short or joined == merged else joined
    return merged


def step_for(action: Action, total: int) -> Step:
    way, made = action.way, action.made
    subject = json.dumps(way.subject)
    holds = {way.item: total}
    if way.kind == "craft":
        code = f"await skills.craftRecipe(bot, {subject}, {made});"
        return Step(f"Craft {made} {way.item}", code, holds)
    if way.kind == "smelt":
        code = f"await skills.smeltItem(bot, {subject}, {made});"
        return Step(f"Smelt {made} {way.subject} into {way.item}", code, holds)
    if way.kind == "collect":
        text, call = f"Collect {made} {way.item}", f"collectBlock(bot, {subject}, lacking())"
    elif way.kind == "hunt":
        text, call = f"Hunt {way.subject} for {made} {way.item}", f"attackNearest(bot, {subject})"
    else:
        tool = USED[way.item][0]
        text = f"Use {tool} on {way.subject} for {made} {way.item}"
        call = f"useToolOn(bot, {json.dumps(tool)}, {subject})"
    code = (
        f"const lacking = () => {total} - (world.getInventoryCounts(bot).{way.item} ?? 0);\n"
        f"for (let tries = 0; lacking() > 0 && tries < {4 + 3 * made}; tries++) {{\n"
        f"  if (!(await skills.{call})) await skills.moveAway(bot, 48);\n"
        "}"
    )
    return Step(text, code, holds)


def plan(target: str, count: int, inventory: dict[str, int], fuel: str) -> list[Action]:
    planner = Planner(ways_in(game_data()), inventory, fuel)
    if not planner.obtain(target, count):
        raise Unsolvable(f"No way to get {target} is known from what the bot has and can find.")
    return in_one_go(planner.actions, inventory)


def solve(target: str, count: int, inventory: dict[str, int]) -> list[Step]:
    """The steps that leave `count` of the target in the inventory. Raises Unsolvable."""
    if target not in game_data().items:
        raise Unsolvable(f"There is no {target} in Minecraft {VERSION}.")
    actions = plan(target, count, inventory, "oak_planks")
    smelted = sum(action.made for action in actions if action.way.kind == "smelt")
    has_coal = inventory.get("coal") or any(action.way.item == "coal" for action in actions)
    # The furnace is given coal whenever the bot has any, so the plan must count on that.
    if has_coal or smelted > MOST_SMELTED_ON_WOOD:
        actions = plan(target, count, inventory, "coal")
    stocks = stocks_after(actions, inventory)
    return [
        step_for(action, stock[action.way.item])
        for action, stock in zip(actions, stocks, strict=True)
    ]
