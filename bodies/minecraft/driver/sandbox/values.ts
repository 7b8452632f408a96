// Only JSON crosses into the sandbox. guest/bridge.ts is the other side.

import type { Bot } from "mineflayer";
import pathfinder from "mineflayer-pathfinder";
import type { Block } from "prismarine-block";
import type { Entity } from "prismarine-entity";
import type { Item } from "prismarine-item";
import { Vec3 } from "vec3";
import { dropName, isAlive } from "../world/creatures.ts";

export const GOALS = [
  "GoalBlock",
  "GoalNear",
  "GoalXZ",
  "GoalNearXZ",
  "GoalY",
  "GoalGetToBlock",
  "GoalLookAtBlock",
  "GoalFollow",
  "GoalInvert",
  "GoalCompositeAny",
  "GoalCompositeAll",
] as const;

type Fields = Record<string, unknown>;

// By name: each bot makes its own Block and Entity classes, and libraries bring their own Vec3.
const kindOf = (value: unknown) => (value as object | null | undefined)?.constructor?.name;
export const isBlock = (value: unknown): value is Block => kindOf(value) === "Block";
export const isEntity = (value: unknown): value is Entity => kindOf(value) === "Entity";
export const isVec3 = (value: unknown): value is Vec3 => kindOf(value) === "Vec3";
const isItem = (value: unknown): value is Item => kindOf(value) === "Item";

function pick<T extends object>(from: T, ...keys: (keyof T)[]): Fields {
  return Object.fromEntries(keys.map((key) => [key, from[key]]));
}

export function stateOf(entity: Entity): Fields {
  const { position, velocity, yaw, pitch, onGround, health = null } = entity;
  const item = dropName(entity) ? entity.getDroppedItem() : null;
  return { position, velocity, yaw, pitch, onGround, isValid: isAlive(entity), health, item };
}

/** Packs and unpacks the values of one run. */
export class Values {
  readonly #bot: Bot;
  /** An entity that has since died is still one that a skill can be given. */
  readonly #shown = new Map<number, Entity>();

  constructor(bot: Bot) {
    this.#bot = bot;
  }

  /** Blocks share one description for each kind, as a search may return thousands. */
  pack(value: unknown): { value: unknown; kinds: Record<number, Fields> } {
    const kinds: Record<number, Fields> = {};
    const packed = (it: unknown): unknown => {
      if (typeof it !== "object" || it === null) return it;
      if (Array.isArray(it)) return it.map(packed);
      if (isVec3(it)) return { $vec: it.toArray() };
      if (isBlock(it)) {
        kinds[it.stateId] ??= {
          ...pick(it, "name", "displayName", "type", "stateId", "metadata", "hardness"),
          ...pick(it, "boundingBox", "diggable", "transparent", "drops"),
        };
        return { $block: [it.stateId, ...it.position.toArray()] };
      }
      if (isEntity(it)) {
        this.#shown.set(it.id, it);
        const fields = pick(it, "id", "type", "name", "displayName", "username", "height", "width");
        return { $: "entity", fields, state: packed(stateOf(it)) };
      }
      if (isItem(it)) {
        return {
          $: "item",
          ...pick(it, "name", "displayName", "type", "count", "slot", "stackSize"),
        };
      }
      return Object.fromEntries(Object.entries(it).map(([key, inner]) => [key, packed(inner)]));
    };
    return { value: packed(value), kinds };
  }

  unpack(value: unknown): unknown {
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) return value.map((inner) => this.unpack(inner));
    const fields = value as Fields;
    switch (fields.$) {
      case "undefined":
        return undefined;
      case "infinity":
        return Infinity;
      case "block":
        return this.#bot.blockAt(position(this.unpack(fields.position)));
      case "entity":
        return this.#shown.get(fields.id as number);
      case "goal":
        return this.#goal(fields.name, this.unpack(fields.args) as unknown[]);
    }
    const { x, y, z } = fields;
    return typeof x === "number" && typeof y === "number" && typeof z === "number"
      ? new Vec3(x, y, z)
      : value;
  }

  #goal(name: unknown, given: unknown[]): unknown {
    const known = GOALS.find((goal) => goal === name);
    if (!known) throw new Error(`The goals are ${GOALS.join(", ")}.`);
    if (known === "GoalLookAtBlock") {
      return new pathfinder.goals.GoalLookAtBlock(position(given[0]), this.#bot.world);
    }
    const Goal = pathfinder.goals[known] as new (...args: unknown[]) => object;
    const goal = new Goal(...(isVec3(given[0]) ? [...given[0].toArray(), given[1]] : given));
    if (Object.values(goal).some(Number.isNaN)) {
      throw new Error(`goals.${known} lacks a number. An example: new goals.GoalNear(x, y, z, 2)`);
    }
    return goal;
  }
}

export function position(value: unknown): Vec3 {
  if (isVec3(value)) return value;
  if (isBlock(value) || isEntity(value)) return value.position;
  throw new Error("A position is needed, such as new Vec3(x, y, z).");
}
