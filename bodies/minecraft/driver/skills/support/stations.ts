// A crafting table or furnace: one that stands near, or the bot's own, put down and taken back.

import type { Bot } from "mineflayer";
import type { Block } from "prismarine-block";
import type { Vec3 } from "vec3";
import { currentJob } from "../../job.ts";
import { countOf } from "../../world/items.ts";
import { Failure } from "../../world/names.ts";
import { findCells } from "../../world/scan.ts";
import { isAir, isNatural, isReplaceable, SIDES, UP, where } from "../../world/terrain.ts";
import { managed, until } from "./acting.ts";
import { dropsNear, gather } from "./drops.ts";
import { groundOf } from "./ground.ts";
import { dig, inReach, nearestOf, occupant, place, reach, supportOf } from "./handwork.ts";
import { carriedItem, lackingTool } from "./tools.ts";
import { isSettled } from "./walk.ts";

const FAR = 32;
/** Where the bot put its own down. It outlives a job, which may be interrupted and taken up again. */
const putDown = new WeakMap<Bot, Map<string, Vec3>>();

/** The one to use, unless putting down a carried one is quicker. */
export async function standingStation(bot: Bot, name: string): Promise<Block | null> {
  const own = putDown.get(bot)?.get(name);
  const block = own && own.distanceTo(bot.entity.position) <= FAR ? bot.blockAt(own) : null;
  if (block?.name === name) return block;
  return nearestOf(bot, [name], countOf(bot, [name]) ? 6 : FAR);
}

async function spotFor(bot: Bot, name: string): Promise<Vec3> {
  await until(() => isSettled(bot), 1);
  const feet = bot.entity.position.floored();
  const fits = (cell: Vec3) => !!supportOf(bot, cell) && !occupant(bot, cell) && inReach(bot, cell);
  const empty = (block: string) => isReplaceable({ name: block }) && !/water|lava|fire/.test(block);
  const spots = await findCells(bot, empty, 3, 8, (cell) => cell.y <= feet.y + 1 && fits(cell));
  const spot = spots.find((cell) => isAir(bot.blockAt(cell))) ?? spots[0];
  if (spot) return spot;
  // In a shaft there is no room until a niche is dug.
  const niche = [feet, feet.plus(UP)]
    .flatMap((cell) => SIDES.map((side) => groundOf(bot).getBlock(cell.plus(side), 0, 0, 0)))
    .find((block) => isNatural(block) && groundOf(bot).safeToBreak(block));
  if (!niche) throw new Failure(`There is no room here for the ${name}. Use moveAway first.`);
  await dig(bot, niche.position);
  return niche.position;
}

export async function putDownStation(bot: Bot, name: string): Promise<Block> {
  groundOf(bot).beginWalk({});
  const cell = await spotFor(bot, name);
  putDown.set(bot, (putDown.get(bot) ?? new Map<string, Vec3>()).set(name, cell));
  await place(bot, carriedItem(bot, name), cell, supportOf(bot, cell)!);
  return bot.blockAt(cell)!;
}

export function isOwn(bot: Bot, station: Block): boolean {
  return putDown.get(bot)?.get(station.name)?.equals(station.position) ?? false;
}

/** Takes the station back if the bot put it there. Failing to is worth a line, and no more. */
export async function takeBack(bot: Bot, station: Block): Promise<void> {
  const { name, position } = station;
  if (!isOwn(bot, station)) return;
  const before = countOf(bot, [name]);
  const back = () => countOf(bot, [name]) > before;
  const fetch = async () => {
    await reach(bot, position);
    await dig(bot, position);
    await until(() => back() || dropsNear(bot, position, 2).length > 0, 1);
    await gather(bot, position, 4, { only: [name] });
  };
  // A furnace broken by hand is lost.
  if (!lackingTool(bot, name)) await managed(fetch());
  if (!back()) currentJob().log(`I left the ${name} at ${where(position)}.`);
}
