// Where a walk should end. A cell is the block that the bot's feet are in.

import type { Bot } from "mineflayer";
import { Vec3 } from "vec3";
import { EYE_HEIGHT, middle, visibleFace } from "../../world/terrain.ts";

/** Survival reach is 4.5; the bot stops up to half a block from the middle of a cell. */
export const REACH = 4.5;
const PLANNED_REACH = 3.9;

export interface Cell {
  x: number;
  y: number;
  z: number;
}

/** The part of a pathfinder goal that matters; its own goals fit this too. */
export interface Goal {
  heuristic(cell: Cell): number;
  isEnd(cell: Cell): boolean;
}

function steps(cell: Cell, to: Vec3): number {
  return Math.hypot(cell.x - to.x, cell.z - to.z) + Math.abs(cell.y - to.y);
}

export function standing(cell: Cell): Vec3 {
  return new Vec3(cell.x + 0.5, cell.y, cell.z + 0.5);
}

export function near(position: Vec3, distance: number): Goal {
  const target = position.floored();
  return {
    heuristic: (cell) => steps(cell, target),
    isEnd: ({ x, y, z }) => Math.hypot(x - target.x, y - target.y, z - target.z) <= distance,
  };
}

export function awayFrom(positions: Vec3[], distance: number): Goal {
  const from = positions.map((position) => position.clone());
  const short = ({ x, z }: Cell) =>
    Math.max(...from.map((each) => distance - Math.hypot(x + 0.5 - each.x, z + 0.5 - each.z)), 0);
  return { heuristic: short, isEnd: (cell) => short(cell) === 0 };
}

/** Within reach and sight of a block. A buried one is seen only once the bot has dug up to it. */
export function reaching(bot: Bot, block: Vec3): Goal {
  const centre = middle(block);
  return {
    heuristic: (cell) => steps(cell, cell.y < block.y ? block.offset(0, -1, 0) : block),
    isEnd(cell) {
      const sideways = Math.abs(cell.x - block.x) + Math.abs(cell.z - block.z);
      const up = block.y - cell.y;
      if (sideways === 0 ? up >= -1 && up <= 2 : sideways === 1 && up >= 0 && up <= 1) return true;
      const eyes = standing(cell).offset(0, EYE_HEIGHT, 0);
      return eyes.distanceTo(centre) <= PLANNED_REACH && !!visibleFace(bot, eyes, block);
    },
  };
}

export function except(goal: Goal, unfit: (cell: Cell) => boolean): Goal {
  return {
    heuristic: (cell) => goal.heuristic(cell),
    isEnd: (cell) => goal.isEnd(cell) && !unfit(cell),
  };
}
