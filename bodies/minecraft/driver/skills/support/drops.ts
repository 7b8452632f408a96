// Picking things up and throwing them.

import type { Bot } from "mineflayer";
import type { Entity } from "prismarine-entity";
import type { Vec3 } from "vec3";
import { dropName, giveUpOn, isDrop, isWanted, noteThrown } from "../../world/creatures.ts";
import { getNearbyEntities } from "../../world/entities.ts";
import { carried, countOf } from "../../world/items.ts";
import { eyes } from "../../world/terrain.ts";
import { managed, sleep, TICK_MS, until } from "./acting.ts";
import { clicked } from "./clicks.ts";
import { type Goal, near } from "./goals.ts";
import { travel, type Walk } from "./walk.ts";

const FETCH_MS = 20_000;

export function hasRoomFor(bot: Bot, names: readonly string[]): boolean {
  const stacks = carried(bot);
  const open = stacks.some((item) => names.includes(item.name) && item.count < item.stackSize);
  return open || stacks.length < 36;
}

export function dropsNear(bot: Bot, position: Vec3, distance: number): Entity[] {
  return getNearbyEntities(bot, Infinity).filter(
    (entity) =>
      isDrop(entity) && isWanted(entity) && entity.position.distanceTo(position) <= distance,
  );
}

/** A player picks up what lies within a block of its body, from the feet to over the head. */
function beside(position: Vec3): Goal {
  const { x, y, z } = position;
  return {
    heuristic: near(position, 0).heuristic,
    isEnd: (cell) =>
      Math.abs(cell.x + 0.5 - x) < 1.05 &&
      Math.abs(cell.z + 0.5 - z) < 1.05 &&
      y - cell.y > -0.4 &&
      y - cell.y < 1.5,
  };
}

async function cameToRest(drop: Entity): Promise<void> {
  for (let tries = 0; tries < 8 && drop.isValid; tries++) {
    const before = drop.position.clone();
    await sleep(2 * TICK_MS);
    if (drop.position.distanceTo(before) < 0.05) return;
  }
}

/** Walks to a drop until it is gone, and says whether it is. */
export async function fetchDrop(bot: Bot, drop: Entity, walk: Walk = {}): Promise<boolean> {
  const deadline = performance.now() + FETCH_MS;
  const gone = () => !drop.isValid;
  const enough = () => gone() || performance.now() > deadline;
  for (const goalAt of [beside, beside, (position: Vec3) => near(position, 0)]) {
    await cameToRest(drop);
    if (!(await managed(travel(bot, goalAt(drop.position), "the drop", { ...walk, enough }))))
      break;
    // A fresh drop cannot be picked up for half a second.
    if (await until(gone, 0.6)) break;
  }
  if (!gone()) giveUpOn(drop);
  return gone();
}

/** Picks up the drops around a spot, or only those of the given names. Returns how many it left. */
export async function gather(
  bot: Bot,
  position: Vec3,
  distance: number,
  walk: Walk & { only?: readonly string[] } = {},
): Promise<number> {
  const suits = (drop: Entity) => {
    const name = dropName(drop);
    return !name || !walk.only || walk.only.includes(name);
  };
  const tried = new Set<Entity>();
  let left = 0;
  while (tried.size < 64) {
    const drop = dropsNear(bot, position, distance).find((each) => !tried.has(each) && suits(each));
    if (!drop) break;
    tried.add(drop);
    if (!hasRoomFor(bot, [dropName(drop) ?? ""]) || !(await fetchDrop(bot, drop, walk))) left++;
  }
  // The inventory changes a moment after the drop vanishes.
  if (tried.size) await sleep(2 * TICK_MS);
  return left;
}

/** Throws items where the bot looks. The list that it returns fills as the server shows them. */
export async function toss(
  bot: Bot,
  names: readonly string[],
  count: number,
  thrown: (total: number) => void,
): Promise<Entity[]> {
  const drops: Entity[] = [];
  const from = eyes(bot);
  const note = (entity: Entity) => {
    if (!isDrop(entity) || entity.position.distanceTo(from) > 1.5) return;
    noteThrown(entity);
    drops.push(entity);
  };
  bot.on("entitySpawn", note);
  // This outlives an abort, or a reflex would fetch back what was just given away.
  setTimeout(() => bot.off("entitySpawn", note), 2000).unref();
  const before = countOf(bot, names);
  for (let total = 0; total < count; total = before - countOf(bot, names)) {
    const stack = carried(bot).find(({ name }) => names.includes(name));
    if (!stack) break;
    const batch = Math.min(stack.count, count - total);
    // Counted before it flies: an interruption may then give too few, but never too many.
    thrown(total + batch);
    await clicked(bot, `throw ${stack.name}`, bot.toss(stack.type, null, batch));
  }
  await until(() => drops.length > 0, 1);
  await sleep(2 * TICK_MS);
  return drops;
}
