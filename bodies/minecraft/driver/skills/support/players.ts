// Finding the player or creature that a model means.

import type { Bot } from "mineflayer";
import type { Entity } from "prismarine-entity";
import { isAlive } from "../../world/creatures.ts";
import { getNearbyEntities } from "../../world/entities.ts";
import { entityNames, Failure } from "../../world/names.ts";

function online(bot: Bot, username: unknown) {
  const wanted = String(username).toLowerCase();
  return Object.values(bot.players).find(
    (player) => player.username !== bot.username && player.username.toLowerCase() === wanted,
  );
}

export function playerNamed(bot: Bot, username: unknown): Entity {
  const player = online(bot, username);
  if (player?.entity) return player.entity;
  if (player) {
    throw new Failure(`${player.username} is too far to see. Ask for their coordinates.`);
  }
  const others = Object.keys(bot.players).filter((name) => name !== bot.username);
  const here = others.slice(0, 10).join(", ") || "nobody";
  throw new Failure(`No player is called ${String(username).slice(0, 40)}. In the game: ${here}.`);
}

/** The nearest creature of a kind, or the player of that name. */
export function nearestCalled(bot: Bot, word: unknown, range: number): Entity {
  if (online(bot, word)) return playerNamed(bot, word);
  const names = entityNames(bot, word);
  const nearby = getNearbyEntities(bot, range);
  const entity = nearby.find(({ name = "" }) => names.includes(name));
  if (entity) return entity;
  const seen = [...new Set(nearby.map(({ name }) => name))].slice(0, 8).join(", ") || "none";
  throw new Failure(`There is no ${String(word)} within ${range} blocks. Creatures near: ${seen}.`);
}

export function given(entity: Entity | null | undefined): Entity {
  if (!entity?.position || !isAlive(entity)) throw new Failure("That entity is not here any more.");
  return entity;
}
