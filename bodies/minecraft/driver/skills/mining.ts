// Skills that break blocks.

import type { Bot } from "mineflayer";
import type { Vec3 } from "vec3";
import { currentJob } from "../job.ts";
import { carried, countOf, listed, tally } from "../world/items.ts";
import { Failure } from "../world/names.ts";
import { FARTHEST, findCells, findKinds, nameAt, slicer } from "../world/scan.ts";
import {
  canFall,
  DOWN,
  FACES,
  isAir,
  isLava,
  isOpen,
  isSolid,
  isWater,
  middle,
  UP,
  where,
} from "../world/terrain.ts";
import { amount, attempt, checkAborted, outcome, point, until } from "./support/acting.ts";
import { dropsNear, gather, hasRoomFor } from "./support/drops.ts";
import { except, reaching } from "./support/goals.ts";
import { blockAt, confirmDug, dig, inReach, reach } from "./support/handwork.ts";
import { keyOf } from "./support/route.ts";
import { howToGet, type Source, sourceOf } from "./support/sources.ts";
import { lackingTool } from "./support/tools.ts";
import { creepTo, travel } from "./support/walk.ts";

const CANDIDATES = 96;
const UNREACHED_IN_A_ROW = 4;
/** Leaves give an apple once in two hundred; an ore gives something every time. */
const BARREN_IN_A_ROW = { chancy: 60, sure: 5 };
const RIPE_AGE: Record<string, number> = { wheat: 7, carrots: 7, potatoes: 7, beetroots: 3 };

function touches(bot: Bot, cell: Vec3, kind: (block: { name: string }) => boolean): boolean {
  return FACES.some((side) => kind({ name: nameAt(bot, cell.plus(side)) }));
}

/** A log with no leaves over it may be part of a house. */
function isTimber(bot: Bot, cell: Vec3): boolean {
  if (!nameAt(bot, cell).endsWith("_log")) return false;
  const isLeaves = ({ name }: { name: string }) => name.endsWith("_leaves");
  const heights = [0, 1, 2, 3, 4, 5, 6, 8, 10, 12];
  return !heights.some((up) => touches(bot, cell.offset(0, up, 0), isLeaves));
}

/** Roughly how many steps' time it would take to get a block. */
function effort(bot: Bot, cell: Vec3): number {
  const { x, y, z } = middle(cell).minus(bot.entity.position);
  const across = Math.hypot(x, z);
  const built = isTimber(bot, cell) ? 100 : 0;
  if (inReach(bot, cell) && y > 0) return built + across + y / 2;
  const buried = touches(bot, cell, isAir) ? 0 : 4;
  const wet = touches(bot, cell, isWater) ? 40 : 0;
  const underSand = canFall({ name: nameAt(bot, cell.plus(UP)) }) ? 10 : 0;
  return (
    2 + built + across + 6 * Math.max(y - 5, 0) + 3 * Math.max(-y, 0) + buried + wet + underSand
  );
}

async function easiest(bot: Bot, blocks: string[], skip: Set<string>): Promise<Vec3 | undefined> {
  const isRipe = (cell: Vec3) => {
    const ripe = RIPE_AGE[nameAt(bot, cell)];
    return ripe === undefined || Number(bot.blockAt(cell)!.getProperties().age) >= ripe;
  };
  const fit = (cell: Vec3) => !skip.has(keyOf(cell)) && isRipe(cell) && !touches(bot, cell, isLava);
  const cells = await findCells(bot, (name) => blocks.includes(name), FARTHEST, CANDIDATES, fit);
  const efforts = new Map<Vec3, number>();
  const pause = slicer();
  for (const cell of cells) {
    efforts.set(cell, effort(bot, cell));
    await pause();
  }
  checkAborted();
  return cells.sort((a, b) => efforts.get(a)! - efforts.get(b)!)[0];
}

async function noneNear(bot: Bot, word: string, { blocks, items }: Source): Promise<string> {
  const kind = `_${blocks[0].split("_").at(-1)}`;
  const alike = (await findKinds(bot, 32)).find(
    (name) => kind !== "_ore" && kind !== "_block" && name.endsWith(kind) && !blocks.includes(name),
  );
  const advice = items.length ? howToGet(bot, items[0]) : "";
  const fix = alike ? `There is ${alike}.` : "Use moveAway(bot, 64) to look elsewhere.";
  const otherWay = advice && !advice.includes(`collectBlock(bot, "${items[0]}")`);
  return `I see no ${word} nearby. ${otherWay ? advice : fix}`;
}

function harvestable(bot: Bot, blocks: string[]): string[] {
  const fit = blocks.filter((name) => !lackingTool(bot, name));
  if (fit.length) return fit;
  const tool = lackingTool(bot, blocks[0]);
  throw new Failure(`${blocks[0]} drops nothing without a ${tool} or better. Craft one first.`);
}

/** Goes within reach of a block, though not onto one that has a hole beneath it. */
async function reachSafely(bot: Bot, cell: Vec3, keep: string[]): Promise<void> {
  const perched = ({ x, y, z }: { x: number; y: number; z: number }) =>
    x === cell.x && z === cell.z && y === cell.y + 1 && !isSolid(bot.blockAt(cell.plus(DOWN)));
  if (inReach(bot, cell) && !perched(bot.entity.position.floored())) return;
  const to = `the ${nameAt(bot, cell)} at ${where(cell)}`;
  await travel(bot, except(reaching(bot, cell), perched), to, { keep });
}

async function collect(bot: Bot, word: string, source: Source, wanted: number, skip: Set<string>) {
  const job = currentJob();
  const { items } = source;
  const before = countOf(bot, items);
  const patience = source.blocks.some((name) => /leaves|grass$|gravel/.test(name))
    ? "chancy"
    : "sure";
  let [broken, barren, unreached, fetched] = [0, 0, 0, job.alreadyDone];
  /** Blocks broken whose drops have not been fetched yet. */
  let fresh: Vec3[] = [];
  const got = () => job.alreadyDone + (items.length ? countOf(bot, items) - before : broken);
  const fetchFresh = async () => {
    const last = fresh.at(-1);
    if (!last) return;
    await until(() => got() >= wanted || dropsNear(bot, middle(last), 2).length > 0, 0.4);
    const only = items.length ? items : undefined;
    for (const cell of fresh) await gather(bot, cell, 6, { only, keep: items });
    barren = items.length && got() <= fetched ? barren + fresh.length : 0;
    [fresh, fetched] = [[], got()];
  };
  const report = () => got() > job.alreadyDone && job.progress(got());
  // A drop is picked up whenever the bot passes it, so progress follows the inventory.
  bot.inventory.on("updateSlot", report);
  try {
    while (got() < wanted) {
      if (items.length && !hasRoomFor(bot, items)) {
        throw new Failure("My inventory is full. Use discard or putInChest first.");
      }
      if (barren >= BARREN_IN_A_ROW[patience]) {
        throw new Failure(`The last ${barren} blocks gave me nothing; the area may be protected.`);
      }
      const enoughBroken = fetched + fresh.length >= wanted || fresh.length >= 6;
      const cell =
        enoughBroken && fresh.length
          ? undefined
          : await easiest(bot, harvestable(bot, source.blocks), skip);
      if (fresh.length && !(cell && inReach(bot, cell))) {
        await fetchFresh();
        continue;
      }
      if (!cell) throw new Failure(await noneNear(bot, word, source));
      const [dug, why] = await outcome(async () => {
        await reachSafely(bot, cell, items);
        // The way there may have led through it, or through enough of its kind.
        if (got() < wanted && source.blocks.includes(nameAt(bot, cell))) await dig(bot, cell);
        return "";
      });
      if (!canFall({ name: source.blocks[0] }) || !dug) skip.add(keyOf(cell));
      unreached = dug ? 0 : unreached + 1;
      if (unreached >= UNREACHED_IN_A_ROW) throw new Failure(why);
      if (!dug) continue;
      broken++;
      fresh.push(cell);
      report();
    }
    if (!items.length) await fetchFresh();
    return got();
  } catch (error) {
    if (!(error instanceof Failure) || got() === 0) throw error;
    throw new Failure(`I got only ${got()} of ${wanted} ${word}. ${error.message}`);
  } finally {
    bot.inventory.off("updateSlot", report);
  }
}

/** Find, mine and pick up num, e.g. "log", "cobblestone", "iron_ore". Stone and ores need a pickaxe. */
export async function collectBlock(
  bot: Bot,
  blockType: string,
  num = 1,
  exclude: Vec3[] | null = null,
): Promise<boolean> {
  return attempt(async () => {
    const source = sourceOf(bot, blockType);
    const skip = new Set([exclude ?? []].flat().map((each) => keyOf(point(each).floored())));
    const total = await collect(bot, blockType, source, amount(num), skip);
    const held = tally(carried(bot).filter(({ name }) => source.items.includes(name)));
    if (!source.items.length) return `Broke ${total} ${blockType}.`;
    return `Collected ${total} ${blockType}. I now have ${listed(held)}.`;
  });
}

/** Break that block. */
export async function breakBlockAt(bot: Bot, x: number, y: number, z: number): Promise<boolean> {
  return attempt(async () => {
    const cell = point(x, y, z).floored();
    const block = blockAt(bot, cell);
    const what = `${block.name} at ${where(cell)}`;
    if (isAir(block)) return `There is only ${what}.`;
    if (!block.diggable || isWater(block) || isLava(block)) {
      throw new Failure(`The ${what} cannot be broken.`);
    }
    const tool = lackingTool(bot, block.name);
    if (tool && block.name.endsWith("_ore")) harvestable(bot, [block.name]);
    await reach(bot, cell);
    if (blockAt(bot, cell).type === block.type) await dig(bot, cell);
    await confirmDug(bot, block);
    return `Broke the ${what}.${tool ? ` It drops nothing without a ${tool}.` : ""}`;
  });
}

/** Why the block under the feet is better left alone, if it is. */
function dangerUnder(bot: Bot, cell: Vec3): string | undefined {
  if (!blockAt(bot, cell).diggable) return `${nameAt(bot, cell)} cannot be dug`;
  if (touches(bot, cell, isLava)) return "there is lava";
  if (touches(bot, cell, isWater)) return "there is water";
  const landing = [1, 2, 3]
    .map((down) => cell.offset(0, -down, 0))
    .find((below) => !isOpen(bot.blockAt(below)));
  if (!landing) return "there is a long drop";
  return isSolid(bot.blockAt(landing)) ? undefined : `there is ${nameAt(bot, landing)}`;
}

/** Dig straight down; stops at lava, water or a drop. */
export async function digDown(bot: Bot, distance = 10): Promise<boolean> {
  const job = currentJob();
  return attempt(async () => {
    const wanted = amount(distance, "distance");
    await until(() => bot.entity.onGround, 2);
    const level = () => Math.ceil(bot.entity.position.y - 0.01);
    const top = level() + job.alreadyDone;
    while (top - level() < wanted) {
      const from = level();
      const cell = bot.entity.position.floored();
      cell.y = from - 1;
      await creepTo(bot, middle(cell));
      const danger = dangerUnder(bot, cell);
      if (danger) throw new Failure(`I stopped after ${top - from} blocks: ${danger} below.`);
      if (isSolid(blockAt(bot, cell))) await dig(bot, cell);
      if (!(await until(() => bot.entity.onGround && level() < from, 3))) {
        throw new Failure(`I stopped after ${top - from} blocks: the ground did not give way.`);
      }
      job.progress(top - level());
    }
    return `Dug down ${top - level()} blocks, to ${where(bot.entity.position)}.`;
  });
}
