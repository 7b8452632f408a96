// The world's functions about creatures, players and drops.

import type { Bot } from "mineflayer";
import type { Entity } from "prismarine-entity";
import type { Vec3 } from "vec3";
import { near } from "../skills/support/goals.ts";
import { canWalkTo } from "../skills/support/route.ts";
import { creatureNames, distanceTo, isAlive } from "./creatures.ts";
import { plain } from "./names.ts";

const PROFESSIONS = [
  ...["unemployed", "armorer", "butcher", "cartographer", "cleric", "farmer", "fisherman"],
  ...["fletcher", "leatherworker", "librarian", "mason", "nitwit", "shepherd", "toolsmith"],
  "weaponsmith",
];

/** Nearest first; each has name, id, position. */
export function getNearbyEntities(bot: Bot, maxDistance = 16): Entity[] {
  return Object.values(bot.entities)
    .filter((entity) => entity !== bot.entity && isAlive(entity))
    .filter((entity) => distanceTo(bot, entity) <= maxDistance)
    .sort((a, b) => distanceTo(bot, a) - distanceTo(bot, b));
}

/** Or null. */
export function getNearestEntityWhere(
  bot: Bot,
  predicate: (entity: Entity) => boolean,
  maxDistance = 16,
): Entity | null {
  return getNearbyEntities(bot, maxDistance).find((entity) => predicate(entity)) ?? null;
}

/** Names, within 16. */
export function getNearbyEntityTypes(bot: Bot): string[] {
  return [...new Set(getNearbyEntities(bot).flatMap((entity) => entity.name ?? []))];
}

/** Player entities. */
export function getNearbyPlayers(bot: Bot, maxDistance = 16): Entity[] {
  return getNearbyEntities(bot, maxDistance).filter((entity) => entity.type === "player");
}

/** Within 64. */
export function getNearbyPlayerNames(bot: Bot): string[] {
  return getNearbyPlayers(bot, 64).flatMap((player) => player.username ?? []);
}

/** Can it walk to this entity without digging? */
export async function isClearPath(bot: Bot, target: Entity | Vec3): Promise<boolean> {
  return canWalkTo(bot, near("position" in target ? target.position : target, 1.5));
}

/** Such as "farmer". */
export function getVillagerProfession(entity: Entity): string {
  for (const value of entity.metadata as ({ villagerProfession?: number } | undefined)[]) {
    const profession = value?.villagerProfession;
    if (profession !== undefined) return PROFESSIONS[profession] ?? "unknown";
  }
  return "unknown";
}

/** Is it a creature's name? */
export function isEntityType(name: string): boolean {
  return creatureNames.has(plain(name));
}
