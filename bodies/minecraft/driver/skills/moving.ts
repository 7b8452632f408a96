// Skills that only move the bot.

import type { Bot } from "mineflayer";
import type { Entity } from "prismarine-entity";
import { Vec3 } from "vec3";
import { chestOf, distanceTo } from "../world/creatures.ts";
import { blockNames, Failure } from "../world/names.ts";
import { FARTHEST, heightRange, nameAt } from "../world/scan.ts";
import { isAir, isNatural, middle, where } from "../world/terrain.ts";
import { attempt, awaited, face, managed, number, point, sleep, until } from "./support/acting.ts";
import { awayFrom, type Cell, type Goal, near } from "./support/goals.ts";
import { nearestOf } from "./support/handwork.ts";
import { given, nearestCalled, playerNamed } from "./support/players.ts";
import { keyOf } from "./support/route.ts";
import { approach, nameOf, travel } from "./support/walk.ts";

/** The bot sleeps through a night in seconds, unless other players stay up. */
const NIGHT_SECONDS = 600;

function now(bot: Bot): string {
  return `I am at ${where(bot.entity.position)}.`;
}

/** Walk there, digging if need be. */
export async function goToPosition(
  bot: Bot,
  x: number,
  y: number,
  z: number,
  min_distance = 2,
): Promise<boolean> {
  return attempt(async () => {
    const target = point(x, y, z);
    await travel(bot, near(target, number(min_distance, "min_distance", 0)), where(target));
    return now(bot);
  });
}

/** Walk to it. */
export async function goToNearestBlock(
  bot: Bot,
  blockType: string,
  min_distance = 2,
  range = 64,
): Promise<boolean> {
  return attempt(async () => {
    const within = Math.min(number(range, "range", 0), FARTHEST);
    const block = await nearestOf(bot, blockNames(bot, blockType), within);
    if (!block) {
      const fix = "Use moveAway(bot, 64) to look elsewhere.";
      throw new Failure(`There is no ${blockType} within ${within} blocks. ${fix}`);
    }
    const to = `the ${block.name} at ${where(block.position)}`;
    await travel(bot, near(block.position, Math.max(1, number(min_distance, "min_distance"))), to);
    return `Reached ${to}.`;
  });
}

async function goTo(bot: Bot, entity: Entity, distance: unknown): Promise<string> {
  await approach(bot, entity, Math.max(1, number(distance, "distance")));
  if (!entity.isValid) throw new Failure(`I lost sight of ${nameOf(entity)}.`);
  face(bot, chestOf(entity));
  return `Reached ${nameOf(entity)}.`;
}

/** Walk to it. */
export async function goToNearestEntity(
  bot: Bot,
  entityType: string,
  min_distance = 2,
  range = 64,
): Promise<boolean> {
  return attempt(async () =>
    goTo(bot, nearestCalled(bot, entityType, number(range, "range", 0)), min_distance),
  );
}

/** Walk to them. */
export async function goToPlayer(bot: Bot, username: string, distance = 3): Promise<boolean> {
  return attempt(async () => goTo(bot, playerNamed(bot, username), distance));
}

/** It must end before its run's ten minutes do, or it could only fail. */
const FOLLOW_MS = 9 * 60_000;

/** For nine minutes. */
export async function followPlayer(bot: Bot, username: string, distance = 4): Promise<boolean> {
  return attempt(async () => {
    const gap = Math.max(1, number(distance, "distance"));
    const end = performance.now() + FOLLOW_MS;
    for (let misses = 0; performance.now() < end; await sleep(200)) {
      const player = playerNamed(bot, username);
      if (distanceTo(bot, player) > gap + 1) {
        const walk = approach(bot, player, gap);
        misses = (await managed(walk)) ? 0 : misses + 1;
        if (misses >= 3) await walk;
      }
      face(bot, chestOf(player));
    }
    return `Followed ${username} for nine minutes.`;
  });
}

/** Where the last walk away began, so that a search for something does not turn back on itself. */
const cameFrom = new WeakMap<Bot, Vec3>();

export async function leave(bot: Bot, distance: number, dig = true): Promise<string> {
  const from = bot.entity.position.clone();
  const earlier = cameFrom.get(bot);
  cameFrom.set(bot, from);
  const away = awayFrom([from], distance);
  const onward = awayFrom([earlier ?? from], distance + (earlier ?? from).xzDistanceTo(from));
  const goal: Goal = {
    heuristic: (cell) => away.heuristic(cell) + onward.heuristic(cell) / 4,
    isEnd: away.isEnd,
  };
  await travel(bot, goal, `a spot ${distance} blocks away`, { dig });
  return `Moved ${Math.round(from.xzDistanceTo(bot.entity.position))} blocks. ${now(bot)}`;
}

/** In any direction. */
export async function moveAway(bot: Bot, distance: number): Promise<boolean> {
  return attempt(async () => leave(bot, number(distance, "distance", 0)));
}

/** Keep clear of it. */
export async function moveAwayFromEntity(
  bot: Bot,
  entity: Entity,
  distance = 16,
): Promise<boolean> {
  return attempt(async () => {
    const goal = awayFrom([given(entity).position], number(distance, "distance", 0));
    await travel(bot, goal, `a spot ${distance} blocks from ${nameOf(entity)}`);
    return `Moved away from ${nameOf(entity)}. ${now(bot)}`;
  });
}

/** Sleep, at night. */
export async function goToBed(bot: Bot): Promise<boolean> {
  return attempt(async () => {
    const bed = await nearestOf(bot, blockNames(bot, "bed"), 32);
    if (!bed) throw new Failure("There is no bed within 32 blocks. Craft and place one first.");
    // A bed explodes anywhere else.
    if (!bot.game.dimension.includes("overworld"))
      throw new Failure("Beds work only in the overworld.");
    await travel(bot, near(bed.position, 2), `the bed at ${where(bed.position)}`);
    face(bot, middle(bed.position));
    await awaited("sleep", bot.sleep(bed));
    if (await until(() => !bot.isSleeping, NIGHT_SECONDS)) return "Slept, and woke up.";
    await awaited("get up", bot.wake());
    return "Lay in bed all night.";
  });
}

/** E.g. new goals.GoalXZ(x, z). */
export async function goToGoal(bot: Bot, goal: Goal): Promise<boolean> {
  return attempt(async () => {
    if (typeof goal?.isEnd !== "function") {
      throw new Failure("goToGoal needs a goal, such as new goals.GoalNear(x, y, z, 2).");
    }
    // Some of the pathfinder's goals use a cell's vector methods.
    const vector = ({ x, y, z }: Cell) => new Vec3(x, y, z);
    const heuristic = (cell: Cell) => goal.heuristic(vector(cell));
    await travel(bot, { heuristic, isEnd: (cell) => goal.isEnd(vector(cell)) }, "the goal");
    return now(bot);
  });
}

/** The height at which one stands on the ground of a column, under any trees and roofs. */
function groundLevel(bot: Bot, x: number, z: number): number {
  const { bottom, top } = heightRange(bot);
  const cell = new Vec3(x, top - 1, z);
  for (; cell.y > bottom; cell.y--) {
    const block = { name: nameAt(bot, cell) };
    if (!isAir(block) && isNatural(block) && !/leaves|^(grass|snow|bamboo)$/.test(block.name))
      break;
  }
  return cell.y + 1;
}

/** Climb out from underground. */
export async function goToSurface(bot: Bot): Promise<boolean> {
  return attempt(async () => {
    if (bot.game.dimension.includes("nether")) throw new Failure("The Nether has no surface.");
    const levels = new Map<string, number>();
    const levelAt = (x: number, z: number) => {
      const key = keyOf({ x, y: 0, z });
      if (!levels.has(key)) levels.set(key, groundLevel(bot, x, z));
      return levels.get(key)!;
    };
    // The foot of a shaft is open to the sky too, so it is the ground all round that counts.
    const depth = ({ x, y, z }: Cell) => {
      const round = [-2, 0, 2].flatMap((dx) => [-2, 0, 2].map((dz) => levelAt(x + dx, z + dz)));
      return Math.max(0, Math.max(round.sort((a, b) => a - b)[4], levelAt(x, z)) - y);
    };
    await travel(bot, { heuristic: depth, isEnd: (cell) => depth(cell) === 0 }, "the surface");
    return `On the surface. ${now(bot)}`;
  });
}
