// Block searches. mineflayer's own builds an object for each block and can hold the event loop for
// a second; this reads state ids, nearest section first, and pauses so that reflexes get their turn.

import { setImmediate as breathe } from "node:timers/promises";
import type { Bot } from "mineflayer";
import { Vec3 } from "vec3";

export const FARTHEST = 128;
const SLICE_MS = 4;

interface Column {
  sections: ({ palette?: number[] | null; data?: { value?: number } } | null | undefined)[];
  getBlockStateId(position: Vec3): number;
}

interface Section {
  column: Column;
  corner: Vec3;
  distance: number;
  /** The states that it may hold, where the chunk's format tells. */
  palette: number[] | undefined;
}

/** Await the result often: it gives way to other work whenever a slice of time is spent. */
export function slicer(): () => Promise<void> | void {
  let began = performance.now();
  return () => {
    if (performance.now() - began < SLICE_MS) return;
    return breathe().then(() => void (began = performance.now()));
  };
}

export function heightRange(bot: Bot): { bottom: number; top: number } {
  const { minY = 0, height = 256 } = bot.game as { minY?: number; height?: number };
  return { bottom: minY, top: minY + height };
}

function sectionsAround(bot: Bot, centre: Vec3, radius: number): Section[] {
  const { bottom, top } = heightRange(bot);
  const gap = (at: number, start: number) => Math.max(start - at, at - start - 15, 0);
  const sections: Section[] = [];
  for (let x = (centre.x - radius) & ~15; x <= centre.x + radius; x += 16) {
    for (let z = (centre.z - radius) & ~15; z <= centre.z + radius; z += 16) {
      const column = bot.world.getColumn(x >> 4, z >> 4) as unknown as Column | undefined;
      for (let y = bottom; column && y < top; y += 16) {
        const distance = Math.hypot(gap(centre.x, x), gap(centre.y, y), gap(centre.z, z));
        if (distance > radius) continue;
        const section = column.sections[(y - bottom) >> 4];
        const only = section ? section.data?.value : 0;
        const palette = only === undefined ? (section?.palette ?? undefined) : [only];
        sections.push({ column, corner: new Vec3(x, y, z), distance, palette });
      }
    }
  }
  return sections.sort((a, b) => a.distance - b.distance);
}

type Visit = (state: number, x: number, y: number, z: number, distance: number) => void;

function visitSection(
  { column, corner }: Section,
  centre: Vec3,
  radius: number,
  wanted: (state: number) => boolean,
  visit: Visit,
): void {
  const cursor = new Vec3(0, 0, 0);
  for (let y = corner.y; y < corner.y + 16; y++) {
    for (let z = corner.z; z < corner.z + 16; z++) {
      for (let x = corner.x; x < corner.x + 16; x++) {
        const squared = (x - centre.x) ** 2 + (y - centre.y) ** 2 + (z - centre.z) ** 2;
        if (squared > radius * radius) continue;
        const state = column.getBlockStateId(cursor.set(x & 15, y, z & 15));
        if (wanted(state)) visit(state, x, y, z, Math.sqrt(squared));
      }
    }
  }
}

function statesWhere(bot: Bot, matches: (name: string) => boolean): (state: number) => boolean {
  const answers: (boolean | undefined)[] = [];
  return (state) => (answers[state] ??= matches(nameOfState(bot, state)));
}

export function nameOfState(bot: Bot, state: number): string {
  return bot.registry.blocksByStateId[state]?.name ?? "air";
}

/** The name of the block in a cell, at a fraction of the cost of `bot.blockAt`. */
export function nameAt(bot: Bot, cell: Vec3): string {
  return nameOfState(bot, bot.world.getBlockStateId(cell));
}

/** The cells of up to `count` matching blocks, nearest first. */
export async function findCells(
  bot: Bot,
  matches: (name: string) => boolean,
  distance: number,
  count: number,
  accept: (cell: Vec3) => boolean = () => true,
): Promise<Vec3[]> {
  const centre = bot.entity.position.floored();
  const wanted = statesWhere(bot, matches);
  const pause = slicer();
  let radius = Math.min(distance, FARTHEST);
  // One shell for each whole distance, so that no single sort is long.
  const shells: Vec3[][] = Array.from({ length: FARTHEST + 1 }, () => []);
  for (const section of sectionsAround(bot, centre, radius)) {
    if (section.distance > radius) break;
    if (section.palette && !section.palette.some(wanted)) continue;
    const found: [Vec3, number][] = [];
    visitSection(section, centre, radius, wanted, (_, x, y, z, away) => {
      found.push([new Vec3(x, y, z), Math.floor(away)]);
    });
    for (const [index, [cell, shell]] of found.entries()) {
      if (accept(cell)) shells[shell].push(cell);
      if (index % 128 === 127) await pause();
    }
    let total = 0;
    const enough = shells.findIndex((shell) => (total += shell.length) >= count);
    if (enough >= 0) radius = Math.min(radius, enough + 1);
    await pause();
  }
  const cells: Vec3[] = [];
  for (const shell of shells) {
    if (cells.length >= count) break;
    shell.sort((a, b) => a.distanceSquared(centre) - b.distanceSquared(centre));
    cells.push(...shell.slice(0, count - cells.length));
    await pause();
  }
  return cells;
}

/** The name of every kind of block within the distance, nearest first. */
export async function findKinds(bot: Bot, distance: number): Promise<string[]> {
  const centre = bot.entity.position.floored();
  const radius = Math.min(distance, FARTHEST);
  const nearest = new Map<number, number>();
  const wanted = statesWhere(bot, (name) => !/^(cave_|void_)?air$/.test(name));
  const pause = slicer();
  for (const section of sectionsAround(bot, centre, radius)) {
    if (section.palette && !section.palette.some(wanted)) continue;
    visitSection(section, centre, radius, wanted, (state, _x, _y, _z, away) => {
      if (away < (nearest.get(state) ?? Infinity)) nearest.set(state, away);
    });
    await pause();
  }
  const states = [...nearest].sort((a, b) => a[1] - b[1]);
  return [...new Set(states.map(([state]) => nameOfState(bot, state)))];
}
