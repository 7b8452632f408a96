// Runs inside QuickJS, from its source text: it may use nothing from outside its function.
// The part of mineflayer's `bot` that generated code reads. Its few actions go through skills,
// so that they are stopped, judged and taken up again like any other.

import type { Vec3 } from "vec3";
import type { Bridge } from "./bridge.ts";
import type { Library } from "./library.ts";

interface Thing {
  name: string;
  type: number;
  count: number;
  position: Vec3;
}

interface Search {
  matching: unknown;
  maxDistance?: number;
  count?: number;
}

export function makeBot(
  { call }: Pick<Bridge, "call">,
  library: Pick<Library, "skills" | "world">,
) {
  const { skills, world } = library;
  const items = () => call("field", ["items"]) as Thing[];
  const is = (thing: Thing, wanted: unknown) => thing.name === wanted || thing.type === wanted;

  function find({ matching, maxDistance = 16, count = 1 }: Search): Thing[] {
    const listed = (block: Thing) => [matching].flat().some((wanted) => is(block, wanted));
    const predicate = typeof matching === "function" ? matching : listed;
    return world.getNearestBlocksWhere(predicate, maxDistance, count) as Thing[];
  }

  const bot = {
    get entity() {
      const get = () => world.getPosition();
      return Object.defineProperty(call("field", ["entity"]), "position", { get });
    },
    chat: (text: unknown) => void call("chat", [String(text).slice(0, 4000)]),
    whisper: (player: unknown, text: unknown) =>
      void call("chat", [String(text).slice(0, 4000), String(player)]),
    blockAt: (position: unknown) => call("blockAt", [position]),
    findBlock: (search: Search) => find({ ...search, count: 1 })[0] ?? null,
    findBlocks: (search: Search) => find(search).map((block) => block.position),
    nearestEntity: (match: unknown = () => true) => world.getNearestEntityWhere(match, Infinity),
    lookAt: (position: unknown) => void call("lookAt", [position]),
    waitForTicks: (ticks: number) => void call("sleep", [ticks * 50]),
    dig: (block: unknown) => skills.breakBlockAt(block),
    equip: (item: unknown) => skills.equip(item),
    attack: (entity: unknown) => skills.attackEntity(entity, false),
    pathfinder: {
      goto: (goal: unknown) => skills.goToGoal(goal),
      setGoal: (goal: unknown) => (goal ? skills.goToGoal(goal) : undefined),
    },
    inventory: {
      items,
      count: (wanted: unknown) =>
        items().reduce((sum, item) => sum + (is(item, wanted) ? item.count : 0), 0),
      findInventoryItem: (wanted: unknown) => items().find((item) => is(item, wanted)) ?? null,
      emptySlotCount: () => call("field", ["emptySlots"]),
      get slots() {
        return call("field", ["slots"]);
      },
    },
    // Mindcraft's code polls this. Here a stop ends the code wherever it is.
    interrupt_code: false,
  };

  const fields = `username version entities players health food oxygenLevel experience
    heldItem time game isRaining isSleeping spawnPoint`;
  for (const name of fields.split(/\s+/)) {
    Object.defineProperty(bot, name, { enumerable: true, get: () => call("field", [name]) });
  }
  return bot;
}
