/** What a broken block leaves. */
import type { Block } from "prismarine-block";
import type { Vec3 } from "vec3";
import { between, type Random } from "../chance.ts";
import { AIR, data, property } from "../data.ts";
import type { Game } from "../game.ts";
import type { Held } from "../items.ts";
import { scatter } from "./drops.ts";

/** minecraft-data's loot names the items, but does not have the game's counts or odds. */
const COUNTS: Record<string, [least: number, most: number]> = {
  copper_ore: [2, 5],
  redstone_ore: [4, 5],
  lapis_ore: [4, 9],
  clay: [4, 4],
};

function lootOf(block: Block, tool: Held, random: Random): Record<string, number> {
  const { name } = block;
  const chance = (odds: number) => Number(random() < odds);
  if (block.harvestTools && !(tool && block.harvestTools[data.itemsByName[tool.name].id]))
    return {};
  // Of a block in two parts, one has the loot.
  if (property(block, "half") === "upper" || property(block, "part") === "foot") return {};
  const cut = name.endsWith("_leaves") || name === "grass" || name === "fern";
  if (cut && tool?.name === "shears") return { [name]: 1 };
  if (name.endsWith("_leaves")) {
    const sapling = name.replace("leaves", "sapling");
    const apple = name === "oak_leaves" ? chance(0.005) : 0;
    return {
      [sapling]: sapling in data.itemsByName ? chance(0.05) : 0,
      stick: chance(0.02),
      apple,
    };
  }
  if (cut) return { wheat_seeds: chance(0.125) };
  if (name === "gravel") return chance(0.1) ? { flint: 1 } : { gravel: 1 };
  if (name === "wall_torch") return { torch: 1 };

  const ripe = property(block, "age") === "7";
  if (name === "wheat")
    return { wheat: Number(ripe), wheat_seeds: between(random, 1, ripe ? 4 : 1) };
  const item = data.blockLoot[name]?.drops.find((drop) => !drop.silkTouch)?.item;
  const [least, most] = COUNTS[name] ?? (ripe ? [2, 5] : [1, 1]);
  return item ? { [item]: between(random, least, most) } : {};
}

export function breakBlock(game: Game, place: Vec3, tool: Held = null): void {
  const loot = lootOf(game.blocks.at(place), tool, game.random);
  game.setBlock(place, AIR);
  for (const [name, count] of Object.entries(loot)) {
    if (count > 0) scatter(game, place.offset(0.5, 0.375, 0.5), { name, count });
  }
}
