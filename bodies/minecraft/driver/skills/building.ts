// Skills that put blocks down.

import type { Bot } from "mineflayer";
import type { Vec3 } from "vec3";
import { countOf } from "../world/items.ts";
import { Failure, itemNames, plain } from "../world/names.ts";
import {
  DOWN,
  isAir,
  isNatural,
  isReplaceable,
  isSolid,
  middle,
  SIDES,
  UP,
  where,
} from "../world/terrain.ts";
import { aim, attempt, point, until } from "./support/acting.ts";
import {
  blockAt,
  dig,
  occupant,
  place,
  reach,
  standClearOf,
  supportOf,
  use,
} from "./support/handwork.ts";
import { carriedItem, hold } from "./support/tools.ts";
import { nameOf } from "./support/walk.ts";

const [NORTH, SOUTH, EAST, WEST] = SIDES;
const PLACE_ON: Record<string, Vec3[]> = {
  bottom: [DOWN],
  top: [UP],
  side: SIDES,
  north: [NORTH],
  south: [SOUTH],
  east: [EAST],
  west: [WEST],
};
/** Blocks and crops that are placed from an item of another name. */
const PLACED_FROM: Record<string, string> = {
  water: "water_bucket",
  lava: "lava_bucket",
  redstone_wire: "redstone",
  wall_torch: "torch",
  wheat: "wheat_seeds",
  beetroot: "beetroot_seeds",
  beetroots: "beetroot_seeds",
};

function placedFrom(word: unknown): string {
  const name = plain(word);
  return Object.hasOwn(PLACED_FROM, name) ? PLACED_FROM[name] : name;
}

async function pour(bot: Bot, bucket: string, cell: Vec3, support: Vec3): Promise<void> {
  await hold(bot, carriedItem(bot, bucket));
  await aim(bot, middle(cell).plus(support.scaled(0.5)));
  bot.activateItem();
  if (!(await until(() => bucket.startsWith(blockAt(bot, cell).name), 2))) {
    throw new Failure(`The ${bucket} did not empty at ${where(cell)}.`);
  }
}

/** Place a carried block there, next to a solid one. */
export async function placeBlock(
  bot: Bot,
  blockType: string,
  x: number,
  y: number,
  z: number,
  placeOn = "bottom",
  dontCheat = false,
): Promise<boolean> {
  // The bot never cheats; the argument is there for code written for Mindcraft.
  void dontCheat;
  return attempt(async () => {
    const cell = point(x, y, z).floored();
    const present = blockAt(bot, cell);
    const names = itemNames(bot, placedFrom(blockType));
    if (names.includes(placedFrom(present.name))) {
      return `There is ${present.name} at ${where(cell)} already.`;
    }
    const item = carriedItem(bot, placedFrom(blockType));
    const inTheWay = !isReplaceable(present);
    if (inTheWay && isSolid(present) && !isNatural(present)) {
      throw new Failure(`There is ${present.name} at ${where(cell)}. Use breakBlockAt first.`);
    }
    const preferred = Object.hasOwn(PLACE_ON, placeOn) ? PLACE_ON[placeOn] : [];
    const unsupported = new Failure(
      `Nothing solid touches ${where(cell)}. Build up from the ground, or use world.getNearestFreeSpace.`,
    );
    if (!supportOf(bot, cell)) throw unsupported;
    const solid = bot.registry.blocksByName[item.name]?.boundingBox === "block";
    const walk = { keep: [item.name] };
    await (solid ? standClearOf(bot, cell, walk) : reach(bot, cell, walk));
    if (!isReplaceable(blockAt(bot, cell))) await dig(bot, cell);
    if (solid && !(await until(() => !occupant(bot, cell), 2))) {
      throw new Failure(`${nameOf(occupant(bot, cell)!)} is in the way at ${where(cell)}.`);
    }
    const support = supportOf(bot, cell, preferred);
    if (!support) throw unsupported;
    if (/^(water|lava)_bucket$/.test(item.name)) await pour(bot, item.name, cell, support);
    else await place(bot, item, cell, support);
    return `Placed ${item.name} at ${where(cell)}.`;
  });
}

/** Hoe the soil there and plant seeds. */
export async function tillAndSow(
  bot: Bot,
  x: number,
  y: number,
  z: number,
  seedType: string | null = null,
): Promise<boolean> {
  return attempt(async () => {
    const given = point(x, y, z).floored();
    // Models name the cell that they stand in as often as the soil under it.
    const cell = isSolid(blockAt(bot, given)) ? given : given.plus(DOWN);
    const soil = () => blockAt(bot, cell);
    const above = () => blockAt(bot, cell.plus(UP));
    if (!/^(dirt|grass|grass_block|(dirt|grass)_path|farmland)$/.test(soil().name)) {
      throw new Failure(
        `Only dirt or grass_block can be tilled; ${where(cell)} is ${soil().name}.`,
      );
    }
    if (isSolid(above()))
      throw new Failure(`The soil at ${where(cell)} lies under ${above().name}.`);
    const tilled = () => soil().name === "farmland";
    if (tilled() && !isAir(above())) return `${above().name} grows at ${where(cell)} already.`;
    const seed = seedType ? carriedItem(bot, placedFrom(seedType)).name : undefined;
    if (!tilled()) carriedItem(bot, "hoe");
    await reach(bot, cell, { dig: false });
    if (!tilled()) {
      if (!isAir(above())) await dig(bot, cell.plus(UP));
      await hold(bot, carriedItem(bot, "hoe"));
      await use(bot, soil(), UP);
      if (!(await until(tilled, 2))) throw new Failure(`The hoe did nothing at ${where(cell)}.`);
    }
    if (!seed) return `Tilled ${where(cell)}.`;
    await hold(bot, carriedItem(bot, seed));
    await use(bot, soil(), UP);
    if (!(await until(() => !isAir(above()), 2))) {
      throw new Failure(
        `${seed} did not take at ${where(cell)}: it must be a seed, and needs light.`,
      );
    }
    return `Tilled ${where(cell)} and planted ${seed}; ${countOf(bot, [seed])} left.`;
  });
}
