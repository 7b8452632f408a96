// Breaking, placing and using one block, as a player would: from within reach, and in sight of it.

import type { Bot } from "mineflayer";
import type { Block } from "prismarine-block";
import type { Entity } from "prismarine-entity";
import type { Item } from "prismarine-item";
import type { Vec3 } from "vec3";
import { isDrop } from "../../world/creatures.ts";
import { Failure } from "../../world/names.ts";
import { findCells } from "../../world/scan.ts";
import { eyes, FACES, isSolid, middle, UP, visibleFace, where } from "../../world/terrain.ts";
import { aim, awaited, face, sleep, TICK_MS, until } from "./acting.ts";
import { type Cell, except, REACH, reaching } from "./goals.ts";
import { groundOf } from "./ground.ts";
import { carriedItem, hold, toolFor } from "./tools.ts";
import { isSettled, travel, type Walk } from "./walk.ts";

export function blockAt(bot: Bot, cell: Vec3): Block {
  const block = bot.blockAt(cell);
  if (!block) throw new Failure(`${where(cell)} is too far to see. Use goToPosition first.`);
  return block;
}

export async function nearestOf(bot: Bot, names: readonly string[], distance: number) {
  const [cell] = await findCells(bot, (name) => names.includes(name), distance, 1);
  return cell ? bot.blockAt(cell) : null;
}

export function inReach(bot: Bot, cell: Vec3): boolean {
  return eyes(bot).distanceTo(middle(cell)) <= REACH && !!visibleFace(bot, eyes(bot), cell);
}

export async function reach(bot: Bot, cell: Vec3, walk: Walk = {}): Promise<void> {
  if (inReach(bot, cell)) return;
  const to = `the ${blockAt(bot, cell).name} at ${where(cell)}`;
  await travel(bot, reaching(bot, cell), to, walk);
}

/** Breaks a block that is in reach. */
export async function dig(bot: Bot, cell: Vec3): Promise<void> {
  // Digging in mid-air takes five times as long.
  await until(() => isSettled(bot), 1);
  const block = blockAt(bot, cell);
  const tool = toolFor(bot, block);
  if (tool) await hold(bot, tool);
  const side = visibleFace(bot, eyes(bot), cell) ?? UP;
  const what = `break the ${block.name} at ${where(cell)}`;
  await awaited(what, bot.dig(block, true, side), bot.digTime(block) / 1000 + 5);
}

/** mineflayer clears a dug block by itself; a server that refuses puts it back a moment later. */
export async function confirmDug(bot: Bot, block: Block): Promise<void> {
  await sleep(4 * TICK_MS);
  const now = blockAt(bot, block.position);
  if (now.type === block.type && !groundOf(bot).gravityBlocks.has(block.type)) {
    const at = where(block.position);
    throw new Failure(`The server put the ${block.name} at ${at} back: the area may be protected.`);
  }
}

export function overlaps(entity: Entity, cell: Vec3): boolean {
  const { x, y, z } = entity.position.minus(cell);
  const half = (entity.width || 0.6) / 2;
  const across = (at: number) => at + half > 0 && at - half < 1;
  return across(x) && across(z) && y < 1 && y + (entity.height || 1.8) > 0;
}

export function occupant(bot: Bot, cell: Vec3): Entity | undefined {
  return Object.values(bot.entities).find(
    (entity) => !isDrop(entity) && entity.type !== "orb" && overlaps(entity, cell),
  );
}

/** The direction from a cell to a block that something placed there can rest against. */
export function supportOf(bot: Bot, cell: Vec3, preferred: Vec3[] = []): Vec3 | undefined {
  return [...preferred, ...FACES].find((side) => isSolid(bot.blockAt(cell.plus(side))));
}

/** Goes within reach of a cell without standing in it. */
export async function standClearOf(bot: Bot, cell: Vec3, walk: Walk): Promise<void> {
  for (const margin of [0, 1]) {
    if (inReach(bot, cell) && !overlaps(bot.entity, cell)) return;
    const tooNear = ({ x, y, z }: Cell) =>
      Math.abs(x - cell.x) <= margin &&
      Math.abs(z - cell.z) <= margin &&
      Math.abs(y + 0.5 - cell.y) < 1;
    await travel(bot, except(reaching(bot, cell), tooNear), where(cell), walk);
  }
}

/** Places a carried block in a cell that is in reach, against the block on the given side. */
export async function place(bot: Bot, item: Item, cell: Vec3, support: Vec3): Promise<void> {
  const against = blockAt(bot, cell.plus(support));
  const before = blockAt(bot, cell).stateId;
  await hold(bot, carriedItem(bot, item.name));
  // Without sneaking, the click would open a chest instead of building on it.
  const sneak = groundOf(bot).interactableBlocks.has(against.name);
  bot.setControlState("sneak", sneak);
  // Stairs, doors and furnaces face the way that the server last heard the bot look.
  await aim(bot, middle(cell).plus(support.scaled(0.5)));
  try {
    const outwards = support.scaled(-1);
    await awaited(`place ${item.name} at ${where(cell)}`, bot.placeBlock(against, outwards), 3);
  } catch (error) {
    if (!(error instanceof Failure) || blockAt(bot, cell).stateId === before) throw error;
  } finally {
    if (sneak) bot.setControlState("sneak", false);
  }
}

/** Right-clicks a block that is in reach. */
export async function use(bot: Bot, block: Block, side?: Vec3): Promise<void> {
  face(bot, middle(block.position));
  const clicked = side ?? visibleFace(bot, eyes(bot), block.position) ?? UP;
  await awaited(`use the ${block.name}`, bot.activateBlock(block, clicked));
}
