// Getting out of water, lava or sand. The pathfinder cannot plan from inside any of them.

import type { Bot } from "mineflayer";
import { Vec3 } from "vec3";
import { nameAt } from "../../world/scan.ts";
import { eyes, isLava, isWater, SIDES, UP } from "../../world/terrain.ts";
import { face, sleep, TICK_MS } from "./acting.ts";
import { standing } from "./goals.ts";
import { keyOf } from "./route.ts";

const MOST_CELLS = 400;
const STEP_MS = 2500;

/** The fewest steps to a safe cell, through anything that is not solid. Upwards only by swimming. */
function wayOut(bot: Bot, isSafe: (feet: Vec3) => boolean, mostSteps: number): Vec3[] | undefined {
  const free = (cell: Vec3) => bot.registry.blocksByName[nameAt(bot, cell)].boundingBox === "empty";
  const liquid = (cell: Vec3) => [isWater, isLava].some((is) => is({ name: nameAt(bot, cell) }));
  const start = bot.entity.position.floored();
  // From deep water, a search in all directions would give up long before the surface.
  const straightUp = [start];
  for (let cell = start; liquid(cell) && free(cell.offset(0, 2, 0)) && !isSafe(cell);) {
    straightUp.push((cell = cell.plus(UP)));
  }
  if (isSafe(straightUp.at(-1)!)) return straightUp;
  const ways = new Map([[keyOf(start), [start]]]);
  for (const way of ways.values()) {
    const cell = way.at(-1)!;
    if (isSafe(cell)) return way;
    if (way.length > mostSteps || ways.size > MOST_CELLS) continue;
    const over = free(cell.offset(0, 2, 0)) ? SIDES.map((side) => side.plus(UP)) : [];
    const steps = [...(liquid(cell) ? [UP] : []), ...SIDES, ...over];
    for (const next of steps.map((step) => cell.plus(step))) {
      const footing = liquid(next) || [1, 2].some((down) => !free(next.offset(0, -down, 0)));
      if (footing && !ways.has(keyOf(next)) && free(next) && free(next.plus(UP))) {
        ways.set(keyOf(next), [...way, next]);
      }
    }
  }
  return undefined;
}

/** Runs, swims and jumps to the nearest safe cell, and says whether it got there. */
export async function scramble(
  bot: Bot,
  isSafe: (feet: Vec3) => boolean,
  mostSteps = 64,
): Promise<boolean> {
  bot.setControlState("sprint", true);
  const way = wayOut(bot, isSafe, mostSteps);
  for (const cell of way?.slice(way.length > 1 ? 1 : 0) ?? []) {
    const target = standing(cell);
    const gap = () => bot.entity.position.xzDistanceTo(target);
    const deadline = performance.now() + STEP_MS;
    while ((gap() > 0.2 || bot.entity.position.y < target.y) && performance.now() < deadline) {
      const feet = bot.blockAt(bot.entity.position);
      face(bot, new Vec3(target.x, eyes(bot).y, target.z));
      bot.setControlState("forward", gap() > 0.2);
      bot.setControlState("sprint", gap() > 0.6);
      bot.setControlState(
        "jump",
        isWater(feet) || isLava(feet) || bot.entity.position.y < target.y,
      );
      await sleep(TICK_MS / 2);
    }
    if (performance.now() >= deadline) break;
  }
  bot.clearControlStates();
  const feet = bot.entity.position.floored();
  return isSafe(feet) || (!!way && feet.xzDistanceTo(way.at(-1)!) === 0 && feet.y >= way.at(-1)!.y);
}
