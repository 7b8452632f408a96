// Planning a walk, in slices, before the pathfinder takes a step. Left to itself it walks along
// half-made plans, and searches for seconds whenever the way leads through rock.

import { setImmediate as breathe } from "node:timers/promises";
import type { Bot } from "mineflayer";
import pathfinder, { type Move, type PartiallyComputedPath } from "mineflayer-pathfinder";
import type { Cell, Goal } from "./goals.ts";
import { groundOf } from "./ground.ts";

export const SLICE_MS = 5;
/** Each search trusts the distance left more than the last: a walk, a tunnel, a dig by hand. */
const GREED = [1.5, 5, 13, 40];
const CELLS_PER_SEARCH = 1500;

class Steered extends pathfinder.goals.Goal {
  readonly #goal: Goal;

  constructor(goal: Goal) {
    super();
    this.#goal = goal;
  }

  // While it walks, the pathfinder moves its nodes to the middle of their cells.
  heuristic(node: Cell): number {
    return this.#goal.heuristic(whole(node));
  }

  isEnd(node: Cell): boolean {
    return this.#goal.isEnd(whole(node));
  }
}

function whole({ x, y, z }: Cell): Cell {
  return { x: Math.floor(x), y: Math.floor(y), z: Math.floor(z) };
}

export function keyOf({ x, y, z }: Cell): string {
  return `${x},${y},${z}`;
}

async function search(
  bot: Bot,
  goal: Goal,
  greed: number,
  signal?: AbortSignal,
): Promise<PartiallyComputedPath> {
  const greedy = new Steered({
    heuristic: (cell) => greed * goal.heuristic(cell),
    isEnd: (cell) => goal.isEnd(cell),
  });
  const options = { optimizePath: false, tickTimeout: SLICE_MS, timeout: 5000 };
  const slices = bot.pathfinder.getPathFromTo(groundOf(bot), bot.entity.position, greedy, options);
  for (;;) {
    const result: PartiallyComputedPath = slices.next().value.result;
    await breathe();
    signal?.throwIfAborted();
    if (result.status !== "partial" || result.visitedNodes > CELLS_PER_SEARCH) return result;
  }
}

/** A path to the goal, or else the one that ends nearest to it. Empty if none gets any nearer. */
export async function plan(bot: Bot, goal: Goal, signal: AbortSignal): Promise<Move[]> {
  let best = { path: [] as Move[], left: goal.heuristic(whole(bot.entity.position)) - 1 };
  for (const greed of GREED) {
    const { status, path } = await search(bot, goal, greed, signal);
    if (status === "success") return path;
    const left = path.length ? goal.heuristic(path.at(-1)!) : Infinity;
    if (left < best.left) best = { path, left };
    if (status === "noPath") break;
  }
  return best.path;
}

/** A goal whose estimates lead the pathfinder's own search straight along a planned path. */
export function along(path: Move[], goal: Goal): pathfinder.goals.Goal {
  const left = new Map<string, number>();
  let total = 0;
  for (const move of path.toReversed()) {
    left.set(keyOf(move), total);
    total += 3 * move.cost + 10;
  }
  return new Steered({
    heuristic: (cell) => left.get(keyOf(cell)) ?? total + 10,
    isEnd: (cell) => left.get(keyOf(cell)) === 0 || goal.isEnd(cell),
  });
}

export async function canWalkTo(bot: Bot, goal: Goal): Promise<boolean> {
  groundOf(bot).beginWalk({ dig: false });
  return (await search(bot, goal, 2)).status === "success";
}
