// The world's functions about what the bot carries.

import type { Bot } from "mineflayer";
import type { Item } from "prismarine-item";
import { craftableNow } from "../skills/support/recipes.ts";
import { findCells, slicer } from "./scan.ts";

const OFF_HAND = 45;
const ARMOUR = [5, 6, 7, 8];
const BAD_FOOD =
  /^(rotten_flesh|spider_eye|poisonous_potato|pufferfish|chicken|chorus_fruit|suspicious_stew)$/;
// The data counts a fish in a bucket as food.
const NOT_FOOD = /_bucket$/;

/** What can be used up: worn things are left out. An open window knows best what that is. */
export function carried(bot: Bot): Item[] {
  return (bot.currentWindow ?? bot.inventory).items();
}

export function countOf(bot: Bot, names: readonly string[]): number {
  return carried(bot).reduce((sum, item) => sum + (names.includes(item.name) ? item.count : 0), 0);
}

export function tally(items: Item[]): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const item of items) counts[item.name] = (counts[item.name] ?? 0) + item.count;
  return counts;
}

export function listed(counts: Record<string, number>): string {
  const parts = Object.entries(counts).map(([name, count]) => `${count} ${name}`);
  return parts.join(", ") || "nothing";
}

/** What was gained since these counts were taken, as a sentence; failing that, what was used up. */
export function changeSince(bot: Bot, before: Record<string, number>): string {
  const now = getInventoryCounts(bot);
  const surplus = (more: typeof now, less: typeof now) =>
    Object.entries(more)
      .map(([name, count]) => [name, count - (less[name] ?? 0)] as const)
      .filter(([, count]) => count > 0);
  const [gained, lost] = [surplus(now, before), surplus(before, now)];
  if (gained.length) return `Got ${listed(Object.fromEntries(gained))}.`;
  return lost.length ? `Used up ${listed(Object.fromEntries(lost))}.` : "";
}

/** The most filling food that does no harm. Golden apples come last. */
export function bestFood(bot: Bot): Item | undefined {
  const worth = ({ name }: Item) =>
    name.includes("golden_apple") ? 0 : bot.registry.foodsByName[name].foodPoints;
  return carried(bot)
    .filter(({ name }) => name in bot.registry.foodsByName)
    .filter(({ name }) => !BAD_FOOD.test(name) && !NOT_FOOD.test(name))
    .sort((a, b) => worth(b) - worth(a))[0];
}

/** [{name, count}] */
export function getInventoryStacks(bot: Bot): Item[] {
  const worn = [...ARMOUR, OFF_HAND].flatMap((slot) => bot.inventory.slots[slot] ?? []);
  return [...carried(bot), ...worn];
}

/** {name: count} */
export function getInventoryCounts(bot: Bot): Record<string, number> {
  return tally(getInventoryStacks(bot));
}

/** Names. */
export async function getCraftableItems(bot: Bot): Promise<string[]> {
  const stock = tally(carried(bot));
  const tables = await findCells(bot, (name) => name === "crafting_table", 16, 1);
  const hasTable = tables.length > 0 || "crafting_table" in stock;
  const pause = slicer();
  const craftable: string[] = [];
  for (const { name } of bot.registry.itemsArray) {
    if (craftableNow(bot, name, stock, hasTable)) craftable.push(name);
    await pause();
  }
  return craftable;
}
