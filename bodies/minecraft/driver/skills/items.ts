// Skills that move items between the inventory, the hand, the ground and other players.

import type { Bot, EquipmentDestination } from "mineflayer";
import type { Entity } from "prismarine-entity";
import type { Item } from "prismarine-item";
import { currentJob } from "../job.ts";
import { canSee, distanceTo } from "../world/creatures.ts";
import { bestFood, changeSince, countOf, getInventoryCounts } from "../world/items.ts";
import { Failure, itemNames, plain } from "../world/names.ts";
import { clearLine, EYE_HEIGHT, eyes, where } from "../world/terrain.ts";
import { aim, amount, attempt, managed, number, sleep, until } from "./support/acting.ts";
import { clicked } from "./support/clicks.ts";
import { COMPASS } from "./support/combat.ts";
import { dropsNear, fetchDrop, gather, hasRoomFor, toss } from "./support/drops.ts";
import { awayFrom, except, near, standing } from "./support/goals.ts";
import { playerNamed } from "./support/players.ts";
import { carriedItem, emptyHand, hold, lacking } from "./support/tools.ts";
import { approach, travel } from "./support/walk.ts";

const WORN: [RegExp, EquipmentDestination][] = [
  [/_helmet$/, "head"],
  [/_chestplate$|^elytra$/, "torso"],
  [/_leggings$/, "legs"],
  [/_boots$/, "feet"],
  [/^(shield|totem_of_undying)$/, "off-hand"],
];
const EATEN_WHEN_FULL = /golden_apple$|^(potion|milk_bucket|honey_bottle|chorus_fruit)$/;
/** A thrown item can be picked up after two seconds, by the thrower too. */
const PICKUP_SECONDS = 4.5;

/** Within 8 blocks. */
export async function pickupNearbyItems(bot: Bot): Promise<boolean> {
  return attempt(async () => {
    const here = bot.entity.position.clone();
    if (!dropsNear(bot, here, 8).length) return "There is nothing to pick up.";
    const before = getInventoryCounts(bot);
    const left = await gather(bot, here, 8);
    const got = changeSince(bot, before);
    if (!left) return got || "The drops were gone before I got there.";
    const why = hasRoomFor(bot, []) ? "are out of reach" : "do not fit in my inventory";
    if (!got) throw new Failure(`The drops ${why}.`);
    return `${got} ${left} more ${why}.`;
  });
}

/** Hold or wear it. */
export async function equip(bot: Bot, itemName: string): Promise<boolean> {
  return attempt(async () => {
    if (plain(itemName) === "hand") {
      await emptyHand(bot);
      if (bot.heldItem) throw new Failure("I have no free slot to empty my hand into.");
      return "My hand is empty.";
    }
    const names = itemNames(bot, itemName);
    const place = WORN.find(([pattern]) => pattern.test(names[0]))?.[1] ?? "hand";
    const there = () => bot.inventory.slots[bot.getEquipmentDestSlot(place)]?.name ?? "";
    if (!countOf(bot, names) && names.includes(there())) return `${there()} is equipped already.`;
    const item = carriedItem(bot, itemName);
    await clicked(bot, `equip ${item.name}`, bot.equip(item, place));
    if (there() !== item.name) throw new Failure(`The server did not let me equip ${item.name}.`);
    return `Equipped ${item.name}.`;
  });
}

/** How many more of the items a counted skill must move; -1 asks for all that there are. */
export function stillToMove(num: unknown, available: number): number {
  return number(num, "num", -1) < 0 ? available : amount(num) - currentJob().alreadyDone;
}

/** Throw away; -1: all. */
export async function discard(bot: Bot, itemName: string, num = -1): Promise<boolean> {
  const { alreadyDone, progress } = currentJob();
  return attempt(async () => {
    const names = itemNames(bot, itemName);
    const held = countOf(bot, names);
    if (!held && !alreadyDone) throw new Failure(`I have no ${itemName} to discard.`);
    const count = Math.min(stillToMove(num, held), held);
    if (count <= 0) return `Discarded ${alreadyDone} ${itemName}.`;
    const from = bot.entity.position.clone();
    const ahead = COMPASS.map((direction) => eyes(bot).plus(direction.scaled(4))).find((spot) =>
      [0, -1].every((down) => clearLine(bot, eyes(bot), spot.offset(0, down, 0))),
    );
    if (ahead) await aim(bot, ahead);
    await toss(bot, names, count, (total) => progress(alreadyDone + total));
    // They fell at its feet, and would be picked up again.
    if (!ahead) await managed(travel(bot, awayFrom([from], 3), "a spot away from them"));
    return `Discarded ${alreadyDone + count} ${itemName}.`;
  });
}

export async function eat(bot: Bot, food: Item): Promise<string> {
  const { name } = food;
  if (bot.food >= 20 && !EATEN_WHEN_FULL.test(name)) return "I am not hungry.";
  await hold(bot, food);
  const [before, hunger] = [countOf(bot, [name]), bot.food];
  // mineflayer's `consume` takes any change to the held stack as the end of the meal.
  bot.activateItem();
  if (!(await until(() => countOf(bot, [name]) < before || bot.food > hunger, 3.5))) {
    bot.deactivateItem();
    throw new Failure(`The server did not let me eat the ${name}.`);
  }
  await until(() => countOf(bot, [name]) < before && bot.food > hunger, 0.2);
  return `Ate ${name}; food is ${bot.food} of 20.`;
}

/** Eat or drink; "": the best food. */
export async function consume(bot: Bot, itemName = ""): Promise<boolean> {
  return attempt(async () => {
    const food = itemName ? carriedItem(bot, itemName) : bestFood(bot);
    if (!food) throw new Failure(`I have no food. Use attackNearest(bot, "cow") for some.`);
    if (!(food.name in bot.registry.foodsByName) && !EATEN_WHEN_FULL.test(food.name)) {
      throw new Failure(`${food.name} is not food.`);
    }
    return eat(bot, food);
  });
}

/** From two or three blocks off, a throw at the feet lands by the player and not by the bot. */
async function standFacing(bot: Bot, player: Entity, keep: string[]): Promise<void> {
  await approach(bot, player, 3.2, { keep });
  const feet = player.position.clone();
  const unfit = (at: { x: number; y: number; z: number }) => {
    const spot = standing(at);
    const gap = spot.xzDistanceTo(feet);
    const clear = clearLine(bot, spot.offset(0, EYE_HEIGHT - 0.3, 0), feet.offset(0, 0.3, 0));
    return gap < 1.9 || gap > 3.1 || Math.abs(spot.y - feet.y) > 1.2 || !clear;
  };
  const goal = except(near(feet, 4), unfit);
  if (await managed(travel(bot, goal, "a spot to throw from", { dig: false }))) return;
  const close = () => distanceTo(bot, player) < 2.5 && canSee(bot, player);
  await approach(bot, player, 1, { keep, enough: close });
}

/** Throws the items at the player, takes back any that the player left, and returns those given. */
async function handOver(bot: Bot, player: Entity, names: string[], count: number, given: number) {
  const { progress } = currentJob();
  await standFacing(bot, player, names);
  await sleep(100);
  await aim(bot, player.position.offset(0, 0.3, 0));
  const before = countOf(bot, names);
  const drops = await toss(bot, names, count, (total) => progress(given + total));
  if (drops.some((drop) => distanceTo(bot, drop) < 1.8) && distanceTo(bot, player) < 1.9) {
    await managed(travel(bot, awayFrom([player.position], 3), "a step back", { dig: false }));
  }
  await until(() => drops.every((drop) => !drop.isValid), PICKUP_SECONDS);
  for (const drop of drops) if (drop.isValid) await fetchDrop(bot, drop, { keep: names });
  await sleep(150);
  const lost = drops.find((drop) => drop.isValid);
  if (lost) {
    const at = where(lost.position);
    throw new Failure(`${player.username} has not picked up what I threw; it lies at ${at}.`);
  }
  const total = given + Math.max(0, before - countOf(bot, names));
  progress(total);
  return total;
}

/** Walk to the player and hand over num. */
export async function giveToPlayer(
  bot: Bot,
  itemType: string,
  username: string,
  num = 1,
): Promise<boolean> {
  let given = currentJob().alreadyDone;
  return attempt(async () => {
    const names = itemNames(bot, itemType);
    const held = countOf(bot, names);
    const wanted = given + stillToMove(num, held);
    if (!held && (wanted > given || !given)) throw lacking(bot, plain(itemType));
    if (held < wanted - given) {
      const short = wanted - given - held;
      throw new Failure(
        `I have only ${held} ${itemType}, so I gave none. Get ${short} more first.`,
      );
    }
    for (let tries = 0; given < wanted && tries < 2; tries++) {
      given = await handOver(bot, playerNamed(bot, username), names, wanted - given, given);
    }
    if (given >= wanted) return `Gave ${given} ${itemType} to ${username}.`;
    const rest = "and I took the rest back. Their inventory may be full.";
    throw new Failure(`${username} picked up ${given} of ${wanted} ${itemType}, ${rest}`);
  });
}
