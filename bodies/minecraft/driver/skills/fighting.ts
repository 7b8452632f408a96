// Skills that fight or flee.

import type { Bot } from "mineflayer";
import type { Entity } from "prismarine-entity";
import { dealingWith, distanceTo, giveUpOn, isHostile, threatens } from "../world/creatures.ts";
import { getNearbyEntities } from "../world/entities.ts";
import { changeSince, getInventoryCounts } from "../world/items.ts";
import { Failure } from "../world/names.ts";
import { attempt, managed, number, outcome, until } from "./support/acting.ts";
import { dash, fight } from "./support/combat.ts";
import { dropsNear, gather } from "./support/drops.ts";
import { awayFrom } from "./support/goals.ts";
import { given, nearestCalled } from "./support/players.ts";
import { nameOf, travel } from "./support/walk.ts";

const FLIGHT_MS = 30_000;
const MOST_FOES = 20;

export async function attack(bot: Bot, entity: Entity, kill: boolean): Promise<string> {
  const before = getInventoryCounts(bot);
  let died = false;
  const noteDeath = (dead: Entity) => void (died ||= dead === entity);
  bot.on("entityDead", noteDeath);
  try {
    await fight(bot, entity, (blows) => died || (!kill && blows > 0));
  } finally {
    bot.off("entityDead", noteDeath);
  }
  if (!kill) return `Hit ${nameOf(entity)}.`;
  if (!died && distanceTo(bot, entity) > 8) throw new Failure(`I lost sight of ${nameOf(entity)}.`);
  await until(() => dropsNear(bot, entity.position, 3).length > 0, 0.6);
  await gather(bot, entity.position, 4, { dig: false });
  return `Killed ${nameOf(entity)}. ${changeSince(bot, before)}`.trim();
}

function attackAsTold(bot: Bot, entity: Entity, kill: boolean): Promise<string> {
  return dealingWith(
    bot,
    (foe) => foe === entity,
    () => attack(bot, entity, kill),
  );
}

/** Kill the nearest, e.g. "cow", and pick up its drops. */
export async function attackNearest(bot: Bot, mobType: string, kill = true): Promise<boolean> {
  return attempt(async () => attackAsTold(bot, nearestCalled(bot, mobType, 48), kill));
}

/** Likewise, that one. */
export async function attackEntity(bot: Bot, entity: Entity, kill = true): Promise<boolean> {
  return attempt(async () => {
    // A server kicks a player who attacks a drop, an arrow, an orb or itself.
    if (given(entity) === bot.entity || /^item$|arrow$|orb$/i.test(entity.name ?? "")) {
      throw new Failure(`${nameOf(entity)} cannot be attacked.`);
    }
    return attackAsTold(bot, entity, kill);
  });
}

export async function fightAll(bot: Bot, range: number): Promise<string> {
  const foes = () => getNearbyEntities(bot, range).filter((entity) => threatens(bot, entity));
  const fought = new Set<string>();
  const spared = new Set<Entity>();
  let trouble = "";
  for (let round = 0; round < MOST_FOES; round++) {
    const foe = foes().find((entity) => !spared.has(entity));
    if (!foe) break;
    const nearer = () => {
      const other = foes().find((entity) => !spared.has(entity));
      return !!other && distanceTo(bot, other) < distanceTo(bot, foe) - 2;
    };
    const enough = () => distanceTo(bot, foe) > range + 4 || nearer();
    const [won, why] = await outcome(() => fight(bot, foe, enough).then(() => ""));
    if (won) {
      fought.add(nameOf(foe));
    } else {
      spared.add(foe);
      trouble = why;
    }
  }
  if (trouble) throw new Failure(trouble);
  return fought.size ? `Fought off ${[...fought].join(" and ")}.` : "No enemy is near.";
}

/** Fight every enemy in range. */
export async function defendSelf(bot: Bot, range = 9): Promise<boolean> {
  const inRange = (foe: Entity) => distanceTo(bot, foe) <= range;
  return attempt(() => dealingWith(bot, inRange, () => fightAll(bot, number(range, "range", 0))));
}

export async function flee(bot: Bot, distance: number): Promise<string> {
  const enemies = () => getNearbyEntities(bot, distance).filter(isHostile);
  const [first] = enemies();
  if (!first) return "No enemy is near.";
  await dash(bot, bot.entity.position.minus(first.position));
  const deadline = performance.now() + FLIGHT_MS;
  while (enemies().length) {
    const replan = performance.now() + 3000;
    const enough = () => !enemies().length || performance.now() > replan;
    const goal = awayFrom(
      enemies().map(({ position }) => position),
      distance + 2,
    );
    const ran = await managed(travel(bot, goal, "safety", { dig: false, enough }));
    if (ran && performance.now() < deadline) continue;
    const [foe] = enemies();
    if (!foe) break;
    giveUpOn(foe);
    throw new Failure(`I could not get ${distance} blocks from ${nameOf(foe)}. Use defendSelf.`);
  }
  return `Ran from ${nameOf(first)}.`;
}

/** Run from enemies. */
export async function avoidEnemies(bot: Bot, distance = 16): Promise<boolean> {
  return attempt(() =>
    dealingWith(
      bot,
      () => true,
      () => flee(bot, number(distance, "distance", 0)),
    ),
  );
}
