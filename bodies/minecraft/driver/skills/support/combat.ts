// Fighting and fleeing. Both act before they plan, since a reflex has 100 ms to show itself.

import type { Bot } from "mineflayer";
import type { Entity } from "prismarine-entity";
import { Vec3 } from "vec3";
import { canSee, chestOf, giveUpOn, isAlive } from "../../world/creatures.ts";
import { Failure } from "../../world/names.ts";
import { canStandAt, DOWN, eyes, isOpen, UP } from "../../world/terrain.ts";
import { face, managed, sleep, TICK_MS, until } from "./acting.ts";
import { bestWeapon, hold } from "./tools.ts";
import { approach, nameOf } from "./walk.ts";

const ARM = 3;
const MOST_BLOWS = 60;
export const COMPASS = Array.from({ length: 8 }, (_, index) => {
  return new Vec3(Math.cos((index * Math.PI) / 4), 0, Math.sin((index * Math.PI) / 4));
});

export function canStrike(bot: Bot, entity: Entity): boolean {
  const { x, y, z } = eyes(bot).minus(entity.position);
  const half = (entity.width || 0.6) / 2;
  const gap = (at: number, low: number, high: number) => Math.max(low - at, at - high, 0);
  const distance = Math.hypot(gap(x, -half, half), gap(y, 0, entity.height), gap(z, -half, half));
  return distance <= 1 || (distance <= ARM && canSee(bot, entity));
}

/** A blow is weak until the weapon has recovered, and a mob cannot be hurt twice in half a second. */
function recoveryMs(bot: Bot): number {
  const name = bot.heldItem?.name ?? "";
  if (/_(axe|shovel)$/.test(name)) return 1150;
  return name.endsWith("_pickaxe") ? 850 : 650;
}

/** Whether two steps that way stay on safe ground, at most one block lower. */
function safeTowards(bot: Bot, direction: Vec3): boolean {
  return [0.9, 1.8].every((length) => {
    const cell = bot.entity.position.plus(direction.scaled(length)).floored();
    return (
      canStandAt(bot, cell) ||
      (isOpen(bot.blockAt(cell.plus(UP))) && canStandAt(bot, cell.plus(DOWN)))
    );
  });
}

/** Sprints for a moment, with no path search, in the safe direction nearest to the given one. */
export async function dash(bot: Bot, wished: Vec3, milliseconds = 250): Promise<void> {
  bot.setControlState("sprint", true);
  const direction = COMPASS.toSorted((a, b) => b.dot(wished) - a.dot(wished)).find(
    (each) => each.dot(wished) >= -0.01 && safeTowards(bot, each),
  );
  for (let spent = 0; direction && spent < milliseconds; spent += TICK_MS) {
    if (!safeTowards(bot, direction)) break;
    // Set anew each tick: a dig that was just cut short clears the controls once more.
    face(bot, eyes(bot).plus(direction));
    bot.setControlState("sprint", true);
    bot.setControlState("forward", true);
    await sleep(TICK_MS);
  }
  bot.clearControlStates();
}

function strike(bot: Bot, entity: Entity): void {
  face(bot, chestOf(entity));
  bot.attack(entity);
}

/** Attacks until the entity dies or `enough`, given the number of blows, says so. */
export async function fight(
  bot: Bot,
  entity: Entity,
  enough: (blows: number) => boolean = () => false,
): Promise<void> {
  let blows = 0;
  const over = () => !isAlive(entity) || enough(blows);
  const weapon = bestWeapon(bot);
  if (weapon) await hold(bot, weapon);
  if (!canStrike(bot, entity)) await dash(bot, entity.position.minus(bot.entity.position), 100);
  while (blows < MOST_BLOWS) {
    const close = () => over() || canStrike(bot, entity);
    await managed(approach(bot, entity, 2, { dig: false, enough: close }));
    if (over()) return;
    if (!canStrike(bot, entity)) {
      giveUpOn(entity);
      throw new Failure(`I could not reach ${nameOf(entity)}.`);
    }
    strike(bot, entity);
    blows++;
    const recovered = performance.now() + recoveryMs(bot);
    if (entity.name === "creeper") await dash(bot, bot.entity.position.minus(entity.position), 600);
    if (await until(over, (recovered - performance.now()) / 1000)) return;
  }
  giveUpOn(entity);
  throw new Failure(`${MOST_BLOWS} blows did not kill ${nameOf(entity)}.`);
}
