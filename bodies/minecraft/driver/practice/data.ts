/** What minecraft-data knows of the game, in the forms that the rules use. */
import { createRequire } from "node:module";
import minecraftData from "minecraft-data";
import type { Block } from "prismarine-block";
import { Vec3 } from "vec3";

export const VERSION = "1.18.2";
export const data = minecraftData(VERSION);

/** Loads the CommonJS packages whose own types are missing or wrong. */
export const require = createRequire(import.meta.url);

export type Properties = Record<string, string | number | boolean>;

const blockLibrary: {
  fromStateId(state: number, biome: number): Block;
  fromProperties(name: string, properties: Properties, biome: number): Block;
} = require("prismarine-block")(VERSION);

const described = new Map<number, Block>();

/** Shared by every block in this state, so it has no position. */
export function describe(state: number): Block {
  let block = described.get(state);
  if (!block) described.set(state, (block = blockLibrary.fromStateId(state, 0)));
  return block;
}

export const AIR = 0;

export function stateOf(name: string, properties: Properties = {}): number {
  return changed(data.blocksByName[name].defaultState, properties);
}

/** Properties that the block does not have are passed over. */
export function changed(state: number, properties: Properties): number {
  const block = describe(state);
  const present = Object.entries(block.getProperties());
  if (!present.some(([name]) => name in properties)) return state;
  const merged = present.map(([name, value]) => [name, properties[name] ?? value]);
  return blockLibrary.fromProperties(block.name, Object.fromEntries(merged), 0).stateId;
}

export const property = (block: Block, name: string) => String(block.getProperties()[name]);

export const isSolid = (block: Block) => block.shapes.length > 0;

const REPLACEABLE = new Set(["air", "water", "lava", "fire", "grass", "fern"]);
export const isReplaceable = (block: Block) => REPLACEABLE.has(block.name);

export const UP = new Vec3(0, 1, 0);
export const DOWN = new Vec3(0, -1, 0);

/** In the order of the protocol's face numbers. */
export const DIRECTIONS: Record<string, Vec3> = {
  down: DOWN,
  up: UP,
  north: new Vec3(0, 0, -1),
  south: new Vec3(0, 0, 1),
  west: new Vec3(-1, 0, 0),
  east: new Vec3(1, 0, 0),
};
export const FACES = Object.keys(DIRECTIONS);

/** The side that a yaw, in degrees, points to. */
export const facing = (yaw: number) => ["south", "west", "north", "east"][Math.round(yaw / 90) & 3];

export interface Point {
  x: number;
  y: number;
  z: number;
}

export const toVec = ({ x, y, z }: Point) => new Vec3(x, y, z);
export const keyOf = ({ x, y, z }: Point) => `${x},${y},${z}`;

export function fromKey(key: string): Vec3 {
  const [x, y, z] = key.split(",").map(Number);
  return new Vec3(x, y, z);
}

/** In the order of the game's dye numbers. */
export const COLOURS = (
  "white orange magenta light_blue yellow lime pink gray " +
  "light_gray cyan purple blue brown green red black"
).split(" ");
