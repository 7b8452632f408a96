// The host's side of the stand-ins in guest/: what they read, and the little that they do.

import { setTimeout as sleep } from "node:timers/promises";
import type { Bot } from "mineflayer";
import type { Block } from "prismarine-block";
import type { Entity } from "prismarine-entity";
import type { Voice } from "../game/voice.ts";
import { currentJob } from "../job.ts";
import { getNearbyEntities } from "../world/index.ts";
import { findCells, findKinds, slicer } from "../world/scan.ts";
import { position, stateOf } from "./values.ts";

/** Players wait for their replies behind these. */
const MOST_CHAT_LINES = 5;
const MOST_BLOCKS = 10_000;
const LONGEST_SLEEP_MS = 3_600_000;

const FIELDS: Record<string, (bot: Bot) => unknown> = {
  username: (bot) => bot.username,
  version: (bot) => bot.version,
  entity: (bot) => bot.entity,
  entities: (bot) => bot.entities,
  health: (bot) => bot.health,
  food: (bot) => bot.food,
  oxygenLevel: (bot) => bot.oxygenLevel,
  experience: (bot) => bot.experience,
  heldItem: (bot) => bot.heldItem,
  game: (bot) => bot.game,
  isRaining: (bot) => bot.isRaining,
  isSleeping: (bot) => bot.isSleeping,
  spawnPoint: (bot) => bot.spawnPoint,
  items: (bot) => bot.inventory.items(),
  slots: (bot) => bot.inventory.slots,
  emptySlots: (bot) => bot.inventory.emptySlotCount(),
  time: ({ time: { timeOfDay, day, isDay, moonPhase } }) => ({ timeOfDay, day, isDay, moonPhase }),
  players: (bot) =>
    Object.fromEntries(
      Object.values(bot.players).map(({ username, entity }) => [username, { username, entity }]),
    ),
};

export function viewsOf(bot: Bot, voice: Voice) {
  let said = 0;
  return {
    log: (text: string) => currentJob().log(String(text)),
    field: (name: string) => (Object.hasOwn(FIELDS, name) ? FIELDS[name](bot) : undefined),
    entity: (entity: Entity) => stateOf(entity),
    entities: (distance: number) => getNearbyEntities(bot, distance),
    blockAt: (where: unknown) => bot.blockAt(position(where)),
    properties: (block: Block | null) => block?.getProperties() ?? {},
    lookAt: (where: unknown) => bot.lookAt(position(where), true),

    sleep: (ms: number) =>
      sleep(Math.min(Number(ms), LONGEST_SLEEP_MS), undefined, { signal: currentJob().signal }),

    /** What all the blocks of each name have in common. */
    async blockKinds(distance: number) {
      return ["air", ...(await findKinds(bot, distance))].map((name) => {
        const { id, displayName, boundingBox, diggable, hardness } =
          bot.registry.blocksByName[name];
        return { name, type: id, displayName, boundingBox, diggable, hardness };
      });
    },

    async blocksOfKinds(names: string[], distance: number, count: number) {
      const wanted = (name: string) => names.includes(name);
      const pause = slicer();
      const blocks = [];
      for (const cell of await findCells(bot, wanted, distance, Math.min(count, MOST_BLOCKS))) {
        blocks.push(bot.blockAt(cell));
        await pause();
      }
      return blocks.filter(Boolean);
    },

    async chat(text: string, player?: string) {
      const { signal, log } = currentJob();
      if (text.trimStart().startsWith("/")) {
        throw new Error("Server commands cannot be sent from code. Use skills.");
      }
      if (++said <= MOST_CHAT_LINES) await voice.say(text, player, signal);
      else log(`Not said, as code may chat only ${MOST_CHAT_LINES} times.`);
    },
  };
}
