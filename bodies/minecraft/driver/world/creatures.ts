// What each entity is to the bot. Senses and responses share these, so that they agree.

import type { Bot } from "mineflayer";
import type { Entity } from "prismarine-entity";
import { clearLine, eyes } from "./terrain.ts";

// The data files these under other types, or has no types at all before 1.17.
const ALSO_HOSTILE = /^(slime|magma_cube|ghast|phantom|shulker|hoglin|ender_dragon)$/;
// These leave a player alone until struck, and then kill one.
const NEUTRAL = /^(enderman|zombified_piglin|zombie_pigman)$/;
const PREY = /^(chicken|cow|llama|mooshroom|pig|rabbit|sheep)$/;
const GIVEN_UP_MS = 30_000;

const dead = new WeakSet<Entity>();
const thrown = new WeakSet<Entity>();
const givenUpAt = new WeakMap<Entity, number>();

/** Those of the version last joined, for the one function that is given no bot. */
export const creatureNames = new Set<string>();

export function watchCreatures(bot: Bot): void {
  creatureNames.clear();
  for (const { name } of bot.registry.entitiesArray) creatureNames.add(name.toLowerCase());
  // A dead mob stays in the world for a second more, so deaths are noted as they come.
  bot.on("entityDead", (entity) => {
    if (entity.type !== "player") dead.add(entity);
  });
}

export function isAlive(entity: Entity): boolean {
  return entity.isValid && !dead.has(entity);
}

export function isHostile(entity: Entity): boolean {
  const name = entity.name ?? "";
  const hostile =
    entity.type === "hostile" || entity.kind === "Hostile mobs" || ALSO_HOSTILE.test(name);
  return hostile && !NEUTRAL.test(name) && isAlive(entity);
}

export function chestOf(entity: Entity) {
  return entity.position.offset(0, (entity.height || 1) * 0.75, 0);
}

export function canSee(bot: Bot, entity: Entity): boolean {
  return clearLine(bot, eyes(bot), chestOf(entity));
}

export function distanceTo(bot: Bot, entity: Entity): number {
  return bot.entity.position.distanceTo(entity.position);
}

export function threatens(bot: Bot, entity: Entity): boolean {
  if (!isHostile(entity)) return false;
  const distance = distanceTo(bot, entity);
  return distance < 1.5 || ((distance < 3 || !isGivenUp(entity)) && canSee(bot, entity));
}

/** The metadata slot that says whether an animal is a baby; its kind's own slots follow it. */
function ageSlot(bot: Bot): number {
  const { version } = bot.registry;
  if (version[">="]("1.17")) return 16;
  if (version[">="]("1.15")) return 15;
  return version[">="]("1.14") ? 14 : 12;
}

export function isBaby(bot: Bot, entity: Entity): boolean {
  const age: unknown = entity.metadata[ageSlot(bot)];
  return age === true || (typeof age === "number" && age < 0);
}

export function isShorn(bot: Bot, sheep: Entity): boolean {
  const { metadataKeys } = bot.registry.entitiesByName.sheep as { metadataKeys?: string[] };
  const slot = metadataKeys?.indexOf("wool") ?? ageSlot(bot) + 1;
  return (Number(sheep.metadata[slot] ?? 0) & 0x10) !== 0;
}

export function isPrey(bot: Bot, entity: Entity): boolean {
  return (
    PREY.test(entity.name ?? "") && isAlive(entity) && !isBaby(bot, entity) && !isGivenUp(entity)
  );
}

export function isDrop(entity: Entity): boolean {
  return entity.isValid && /^item(_stack)?$/i.test(entity.name ?? "");
}

/** What a drop holds is sent a moment after the drop itself. */
export function dropName(drop: Entity): string | undefined {
  const described = drop.metadata.some((value) => typeof value === "object" && value !== null);
  return described ? drop.getDroppedItem()?.name : undefined;
}

export function noteThrown(drop: Entity): void {
  thrown.add(drop);
}

/** Reflexes leave it alone for a while, since it could not be reached. */
export function giveUpOn(entity: Entity): void {
  givenUpAt.set(entity, performance.now());
}

const foesInHand = new WeakMap<Bot, (foe: Entity) => boolean>();

/** While a skill fights or flees these foes, no reflex takes them off its hands. */
export async function dealingWith(
  bot: Bot,
  isFoe: (foe: Entity) => boolean,
  work: () => Promise<string>,
): Promise<string> {
  foesInHand.set(bot, isFoe);
  try {
    return await work();
  } finally {
    if (foesInHand.get(bot) === isFoe) foesInHand.delete(bot);
  }
}

export function isInHand(bot: Bot, foe: Entity): boolean {
  return foesInHand.get(bot)?.(foe) ?? false;
}

function isGivenUp(entity: Entity): boolean {
  return performance.now() - (givenUpAt.get(entity) ?? -Infinity) < GIVEN_UP_MS;
}

/** A drop that the bot neither threw nor failed to reach. */
export function isWanted(drop: Entity): boolean {
  return !thrown.has(drop) && !givenUpAt.has(drop);
}
