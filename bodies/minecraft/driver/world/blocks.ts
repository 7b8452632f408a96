// The world's functions about blocks and the bot's place among them.

import type { Bot } from "mineflayer";
import type { Block } from "prismarine-block";
import type { Vec3 } from "vec3";
import { countOf } from "./items.ts";
import { blockNames } from "./names.ts";
import { findCells, findKinds, nameAt, slicer } from "./scan.ts";
import { canStandAt, DOWN, isAir, isSolid } from "./terrain.ts";

const MOST_BLOCKS = 10_000;
const TORCH_RANGE = 6;

function matcher(bot: Bot, types: string | string[] | null): (name: string) => boolean {
  if (types === null) return (name) => !isAir({ name });
  const names = new Set([types].flat().flatMap((type) => blockNames(bot, type)));
  return (name) => names.has(name);
}

/** {x, y, z} */
export function getPosition(bot: Bot): Vec3 {
  return bot.entity.position.clone();
}

/** Such as "plains". */
export function getBiomeName(bot: Bot): string {
  const biome = bot.registry.biomes[bot.world.getBiome(bot.entity.position.floored())];
  return biome?.name.replace(/^minecraft:/, "") ?? "unknown";
}

const litAt = new WeakMap<Bot, { cell: Vec3; time: number; lit: boolean }>();

/** Remembered for a moment, as the reflexes ask ten times a second. */
function torchIsNear(bot: Bot, cell: Vec3): boolean {
  const known = litAt.get(bot);
  if (known?.cell.equals(cell) && performance.now() - known.time < 1000) return known.lit;
  const torches = ["torch", "wall_torch"];
  const cursor = cell.clone();
  let lit = false;
  for (let x = -TORCH_RANGE; x <= TORCH_RANGE && !lit; x++) {
    for (let z = -TORCH_RANGE; z <= TORCH_RANGE && !lit; z++) {
      for (let y = -3; y <= 3 && !lit; y++) {
        lit = torches.includes(nameAt(bot, cursor.set(cell.x + x, cell.y + y, cell.z + z)));
      }
    }
  }
  litAt.set(bot, { cell, time: performance.now(), lit });
  return lit;
}

/** Has one, and none is near. */
export function shouldPlaceTorch(bot: Bot): boolean {
  const feet = bot.entity.position.floored();
  return (
    countOf(bot, ["torch"]) > 0 &&
    isAir(bot.blockAt(feet)) &&
    isSolid(bot.blockAt(feet.plus(DOWN))) &&
    !torchIsNear(bot, feet)
  );
}

/** {name, position} or null. */
export async function getNearestBlock(
  bot: Bot,
  block_type: string,
  distance = 16,
): Promise<Block | null> {
  return (await getNearestBlocks(bot, block_type, distance, 1))[0] ?? null;
}

/** Nearest first. */
export async function getNearestBlocks(
  bot: Bot,
  block_types: string | string[] | null = null,
  distance = 8,
  count = 10000,
): Promise<Block[]> {
  const most = Math.min(count, MOST_BLOCKS);
  const pause = slicer();
  const blocks: Block[] = [];
  for (const cell of await findCells(bot, matcher(bot, block_types), distance, most)) {
    const block = bot.blockAt(cell);
    if (block) blocks.push(block);
    await pause();
  }
  return blocks;
}

/** Nearest first. */
export async function getNearestBlocksWhere(
  bot: Bot,
  predicate: (block: Block) => boolean,
  distance = 8,
  count = 10000,
): Promise<Block[]> {
  const blocks = await getNearestBlocks(bot, null, distance);
  return blocks.filter((block) => predicate(block)).slice(0, count);
}

/** Names. */
export async function getNearbyBlockTypes(bot: Bot, distance = 16): Promise<string[]> {
  return findKinds(bot, distance);
}

/** Relative to the bot's feet. */
export function getBlockAtPosition(bot: Bot, x = 0, y = 0, z = 0): Block | null {
  return bot.blockAt(bot.entity.position.offset(x, y, z));
}

/** Below, at legs, at head. */
export function getSurroundingBlocks(bot: Bot): string[] {
  const at = (y: number) => getBlockAtPosition(bot, 0, y, 0)?.name ?? "air";
  return [`Below: ${at(-1)}`, `Legs: ${at(0)}`, `Head: ${at(1)}`];
}

/** As text, or "none". */
export function getFirstBlockAboveHead(
  bot: Bot,
  ignore_types: string | string[] | null = null,
  distance = 32,
): string {
  const ignored = [ignore_types ?? []].flat();
  const head = bot.entity.position.floored().offset(0, 1, 0);
  for (let up = 1; up <= Math.min(distance, 384); up++) {
    const name = nameAt(bot, head.offset(0, up, 0));
    if (!isAir({ name }) && !ignored.includes(name)) return `${name} (${up} up)`;
  }
  return "none";
}

/** {x, y, z} to build at, or null. */
export async function getNearestFreeSpace(bot: Bot, size = 1, distance = 8): Promise<Vec3 | null> {
  const feet = bot.entity.position.floored();
  const isFree = (cell: Vec3) =>
    !cell.equals(feet) &&
    isAir({ name: nameAt(bot, cell) }) &&
    !isAir({ name: nameAt(bot, cell.plus(DOWN)) }) &&
    canStandAt(bot, cell);
  const fits = (corner: Vec3) => {
    for (let x = 0; x < size; x++) {
      for (let z = 0; z < size; z++) if (!isFree(corner.offset(x, 0, z))) return false;
    }
    return true;
  };
  const air = (name: string) => isAir({ name });
  const [corner] = await findCells(bot, air, Math.min(distance, 32), 1, fits);
  return corner ?? null;
}
