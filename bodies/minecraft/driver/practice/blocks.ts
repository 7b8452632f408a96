import type { Block } from "prismarine-block";
import { Vec3 } from "vec3";
import { AIR, describe, fromKey, isSolid, keyOf, type Point } from "./data.ts";
import { CEILING, FLOOR, generate, indexIn, type Column } from "./terrain.ts";

export const chunkKey = (chunkX: number, chunkZ: number) => `${chunkX},${chunkZ}`;
export const chunkAt = ({ x, z }: Point) => chunkKey(Math.floor(x) >> 4, Math.floor(z) >> 4);
export const inWorld = ({ y }: Point) => y >= FLOOR && y < CEILING;

/** The world's blocks: the seed's terrain, and what has been changed since. */
export class Blocks {
  readonly seed: number;
  readonly #columns = new Map<string, Column>();
  readonly #changes = new Map<string, Map<string, number>>();

  constructor(seed: number) {
    this.seed = seed;
  }

  column(chunkX: number, chunkZ: number): Column {
    const key = chunkKey(chunkX, chunkZ);
    let column = this.#columns.get(key);
    if (!column) {
      column = generate(this.seed, chunkX, chunkZ);
      for (const [place, state] of this.#changes.get(key) ?? []) {
        const { x, y, z } = fromKey(place);
        column[indexIn(x, y, z)] = state;
      }
      this.#columns.set(key, column);
    }
    return column;
  }

  at(point: Point): Block {
    if (!inWorld(point)) return describe(AIR);
    const [x, y, z] = [Math.floor(point.x), Math.floor(point.y), Math.floor(point.z)];
    return describe(this.column(x >> 4, z >> 4)[indexIn(x, y, z)]);
  }

  set(place: Point, state: number): void {
    const key = chunkAt(place);
    const column = this.#columns.get(key);
    if (column) column[indexIn(place.x, place.y, place.z)] = state;
    this.#changes.set(key, (this.#changes.get(key) ?? new Map()).set(keyOf(place), state));
  }

  changes(): [place: string, state: number][] {
    return [...this.#changes.values()].flatMap((changes) => [...changes]);
  }

  /** Where one would stand on the highest solid block of this spot. */
  surface(x: number, z: number): Vec3 {
    const spot = new Vec3(Math.floor(x) + 0.5, CEILING, Math.floor(z) + 0.5);
    while (spot.y > FLOOR && !isSolid(this.at(spot.offset(0, -1, 0)))) spot.y--;
    return spot;
  }

  /** Frees memory; a column is made again when it is next asked for. */
  keepOnly(isWanted: (key: string) => boolean): void {
    for (const key of this.#columns.keys()) if (!isWanted(key)) this.#columns.delete(key);
  }
}
