// Runs inside QuickJS, from its source text: it may use nothing from outside its function.
// Calls to the host, and the stand-ins for what they return. ../values.ts is the other side.

import type { Vec3 } from "vec3";

export type Fields = Record<string, unknown>;
export type Bridge = ReturnType<typeof makeBridge>;
type Vectors = { (x?: unknown, y?: unknown, z?: unknown): Vec3; Vec3: typeof Vec3 };

export function makeBridge(callHost: (call: string) => string, vectors: Vectors) {
  // The library's factory also takes an object or an array, and works with or without `new`.
  Object.defineProperty(vectors, "prototype", { value: vectors.Vec3.prototype });
  let actions = 0;

  class Block {
    declare name: string;
    declare position: Vec3;

    getProperties() {
      return call("properties", [this]);
    }
    toString() {
      return `${this.name} at ${this.position}`;
    }
  }

  class Item {
    declare name: string;
    declare count: number;

    toString() {
      return `${this.count} ${this.name}`;
    }
  }

  class Entity {
    declare id: number;
    declare name: string;
    declare username?: string;
    #state: Fields;
    #seenAt = actions;

    constructor(fields: Fields, state: Fields) {
      Object.assign(this, fields);
      this.#state = state;
      // Code keeps an entity while it fights or follows it, and expects it to move and to die.
      for (const key of Object.keys(state)) {
        const get = () => this.#current()[key];
        Object.defineProperty(this, key, { enumerable: true, configurable: true, get });
      }
    }
    #current() {
      if (this.#seenAt !== actions) this.#state = call("entity", [this]) as Fields;
      this.#seenAt = actions;
      return this.#state;
    }
    getDroppedItem() {
      return this.#current().item;
    }
    toString() {
      return `${this.username ?? this.name} at ${(this.#current().position as Vec3).floored()}`;
    }
  }

  class Goal {
    name: string;
    args: unknown[];

    constructor(name: string, args: unknown[]) {
      this.name = name;
      this.args = args;
    }
  }

  function pack(_key: string, value: unknown): unknown {
    if (value === undefined) return { $: "undefined" };
    if (value === Infinity) return { $: "infinity" };
    if (Number.isNaN(value)) throw new TypeError("an argument is NaN, not a number");
    if (typeof value === "function") throw new TypeError("an argument is a function, not a value");
    if (value instanceof Block) return { $: "block", position: value.position };
    if (value instanceof Entity) return { $: "entity", id: value.id };
    if (value instanceof Goal) return { $: "goal", name: value.name, args: value.args };
    return value instanceof Item ? value.name : value;
  }

  function unpack(value: unknown, kinds: Record<number, Fields>): unknown {
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) return value.map((inner) => unpack(inner, kinds));
    const { $, $vec, $block, ...rest } = value as Fields & Record<"$vec" | "$block", number[]>;
    if ($vec) return vectors($vec);
    if ($block) {
      const position = vectors($block.slice(1));
      return Object.assign(new Block(), kinds[$block[0]], { position });
    }
    for (const key of Object.keys(rest)) rest[key] = unpack(rest[key], kinds);
    if ($ === "entity") return new Entity(rest.fields as Fields, rest.state as Fields);
    return $ === "item" ? Object.assign(new Item(), rest) : rest;
  }

  function call(name: string, args: unknown[] = []): unknown {
    const answer = JSON.parse(callHost(JSON.stringify([name, args], pack))) as {
      value?: unknown;
      kinds: Record<number, Fields>;
      acted?: boolean;
      error?: string;
    };
    if (answer.acted) actions++;
    if (answer.error !== undefined) throw new Error(answer.error);
    return unpack(answer.value, answer.kinds);
  }

  /** Any value as a short text for the log. */
  function show(value: unknown, depth = 0): string {
    if (typeof value !== "object" || value === null) return String(value).slice(0, 2000);
    if ([Block, Item, Entity, Error].some((kind) => value instanceof kind))
      return show(String(value));
    if (value instanceof vectors.Vec3) {
      return `(${value
        .toArray()
        .map((part) => Math.round(part * 10) / 10)
        .join(", ")})`;
    }
    if (depth > 2) return "…";
    if (Array.isArray(value) || value instanceof Set || value instanceof Map) {
      const all: unknown[] = Array.isArray(value) ? value : [...value];
      const some = all.slice(0, 20).map((inner) => show(inner, depth + 1));
      return `[${some.join(", ")}${all.length > 20 ? `, … ${all.length} in all` : ""}]`;
    }
    const keys = Object.keys(value).slice(0, 40);
    return `{${keys.map((key) => `${key}: ${show((value as Fields)[key], depth + 1)}`).join(", ")}}`;
  }

  return { call, show, vectors, Block, Entity, Goal };
}
