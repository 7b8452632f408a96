// Walking that always ends: at the goal, with the job, or on finding that it gets nowhere.

import type { Bot } from "mineflayer";
import type { Entity } from "prismarine-entity";
import { Vec3 } from "vec3";
import { currentJob } from "../../job.ts";
import { distanceTo, isAlive } from "../../world/creatures.ts";
import { Failure } from "../../world/names.ts";
import { eyes, isDoor, isWater, middle, SIDES, where } from "../../world/terrain.ts";
import { awaited, face, managed, sleep, TICK_MS, until } from "./acting.ts";
import { type Goal, near } from "./goals.ts";
import { groundOf, type Manner } from "./ground.ts";
import { along, keyOf, plan } from "./route.ts";

const STALL_MS = 4000;
const FRUITLESS_LEGS = 3;
const CHASE_PATIENCE_MS = 20_000;

export interface Walk extends Manner {
  /** Ends the walk early, and well. */
  enough?: () => boolean;
}

export function stopWalking(bot: Bot): void {
  if (bot.pathfinder.goal) bot.pathfinder.setGoal(null);
  bot.clearControlStates();
}

function arrived(bot: Bot, goal: Goal): boolean {
  const { position, onGround } = bot.entity;
  // On a slab or a path, the feet are inside the floor's own cell.
  const raised = onGround ? position.offset(0, 0.9, 0) : position;
  return goal.isEnd(position.floored()) || goal.isEnd(raised.floored());
}

async function openedDoor(bot: Bot): Promise<boolean> {
  const feet = bot.entity.position.floored();
  const door = [feet, ...SIDES.map((side) => feet.plus(side))]
    .map((cell) => bot.blockAt(cell))
    .find((block) => isDoor(block) && !block!.getProperties().open);
  if (!door) return false;
  stopWalking(bot);
  face(bot, middle(door.position));
  await awaited("open the door", bot.activateBlock(door));
  await until(() => !!bot.blockAt(door.position)?.getProperties().open, 2);
  return true;
}

/** Follows the path until it ends, stalls or meets a door. Only a new cell, or a new block dug, is progress. */
async function follow(bot: Bot, walk: Walk): Promise<void> {
  const seen = new Set<string>();
  let progressed = performance.now();
  while (bot.pathfinder.goal && !walk.enough?.()) {
    await sleep(TICK_MS);
    const now = performance.now();
    const digging = bot.targetDigBlock;
    const key = digging ? `dig ${keyOf(digging.position)}` : keyOf(bot.entity.position.floored());
    if (!seen.has(key)) {
      seen.add(key);
      progressed = now + (digging ? bot.digTime(digging) : 0);
    }
    if (now - progressed > STALL_MS) return;
    if (!digging && now - progressed > 500 && (await openedDoor(bot))) return;
  }
}

/** Walks to the goal, digging and building on the way unless told not to. */
export async function travel(bot: Bot, goal: Goal, to: string, walk: Walk = {}): Promise<void> {
  const { signal } = currentJob();
  const ground = groundOf(bot);
  const done = () => walk.enough?.() || arrived(bot, goal);
  let nearest = Infinity;
  let fruitless = 0;
  ground.beginWalk(walk);
  try {
    while (!done()) {
      const left = goal.heuristic(bot.entity.position.floored());
      fruitless = left < nearest - 0.5 ? 0 : fruitless + 1;
      nearest = Math.min(nearest, left);
      if (fruitless >= FRUITLESS_LEGS) {
        const feet = where(bot.entity.position);
        throw new Failure(`I found no way to ${to}, and stopped at ${feet}.`);
      }
      await until(() => isSettled(bot), 1);
      // Treads water while it thinks.
      bot.setControlState("jump", isWater(bot.blockAt(bot.entity.position)));
      const path = await plan(bot, goal, signal);
      if (path.length) {
        bot.pathfinder.setGoal(along(path, goal));
        await follow(bot, walk);
        stopWalking(bot);
      } else if (!ground.spendReserves()) {
        fruitless++;
        await sleep(4 * TICK_MS);
      }
    }
  } finally {
    // After an abort the bot has been halted, and may already be another job's.
    if (!signal.aborted) stopWalking(bot);
    ground.endWalk();
  }
}

/** Standing or swimming: a path planned in mid-air starts from nowhere. */
export function isSettled(bot: Bot): boolean {
  const { onGround, isInWater, isInLava } = bot.entity as Entity & Record<string, unknown>;
  return Boolean(onGround || isInWater || isInLava);
}

export function nameOf(entity: Entity): string {
  return entity.username ?? `the ${entity.name}`;
}

/** Walks up to something that may move meanwhile. */
export async function approach(
  bot: Bot,
  entity: Entity,
  distance: number,
  walk: Walk = {},
): Promise<void> {
  const close = walk.enough ?? (() => distanceTo(bot, entity) <= distance);
  let nearest = Infinity;
  let gained = performance.now();
  for (let range = distance; isAlive(entity) && !close();) {
    const target = entity.position.clone();
    const moved = () =>
      entity.position.distanceTo(target) > Math.max(1.5, distanceTo(bot, entity) / 3);
    const enough = () => close() || moved() || !isAlive(entity);
    const goal = near(target, Math.max(range, 1));
    const leg = travel(bot, goal, nameOf(entity), { ...walk, enough });
    if (!(await managed(leg)) && !enough()) await leg;
    // In the right cell, yet not quite close enough.
    if (!enough() && range-- < 1) return;
    if (distanceTo(bot, entity) < nearest - 1) {
      [nearest, gained] = [distanceTo(bot, entity), performance.now()];
    } else if (!close() && performance.now() - gained > CHASE_PATIENCE_MS) {
      throw new Failure(`I could not catch up with ${nameOf(entity)}.`);
    }
  }
}

/** Creeps to a point on level ground, such as the middle of a doorway, with no path search. */
export async function creepTo(bot: Bot, target: Vec3): Promise<boolean> {
  const gap = () => bot.entity.position.xzDistanceTo(target);
  const deadline = performance.now() + 1000 + gap() * 1000;
  while (gap() > 0.15 && performance.now() < deadline) {
    face(bot, new Vec3(target.x, eyes(bot).y, target.z));
    bot.setControlState("sneak", gap() < 0.7);
    bot.setControlState("forward", true);
    await sleep(TICK_MS / 2);
  }
  bot.clearControlStates();
  return gap() < 0.5;
}
