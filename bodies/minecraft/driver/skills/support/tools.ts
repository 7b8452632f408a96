// Choosing what to hold, and holding it.

import type { Bot } from "mineflayer";
import type { Block } from "prismarine-block";
import type { Item } from "prismarine-item";
import { carried } from "../../world/items.ts";
import { Failure, itemNames } from "../../world/names.ts";
import { clicked } from "./clicks.ts";

const TIERS = ["wooden", "golden", "stone", "copper", "iron", "diamond", "netherite"];

function tier(name: string): number {
  return TIERS.indexOf(name.split("_")[0]);
}

export function digMilliseconds(block: Block, tool: Item | null): number {
  return block.digTime(tool?.type ?? null, false, false, false);
}

/** The fastest tool that makes the block drop, or null if a bare hand does as well. */
export function toolFor(bot: Bot, block: Block): Item | null {
  const cost = (tool: Item | null) =>
    digMilliseconds(block, tool) + (block.canHarvest(tool?.type ?? null) ? 0 : 1e6);
  return carried(bot).reduce<Item | null>(
    (best, tool) => (cost(tool) < cost(best) ? tool : best),
    null,
  );
}

/** The cheapest tool without which this kind of block drops nothing, unless one is carried. */
export function lackingTool(bot: Bot, blockName: string): string | undefined {
  const ids = Object.keys(bot.registry.blocksByName[blockName].harvestTools ?? {}).map(Number);
  if (bot.game.gameMode === "creative") return undefined;
  if (carried(bot).some((item) => ids.includes(item.type))) return undefined;
  return ids.map((id) => bot.registry.items[id].name).sort((a, b) => tier(a) - tier(b))[0];
}

/** A sword does the most harm in a given time; then an axe, then any other tool. */
export function bestWeapon(bot: Bot): Item | undefined {
  const kinds = ["shovel", "pickaxe", "axe", "sword"];
  const kind = (item: Item) => kinds.indexOf(item.name.split("_")[1]);
  const worth = (item: Item) => kind(item) * 3 + tier(item.name);
  return carried(bot)
    .filter((item) => kind(item) >= 0 && tier(item.name) >= 0)
    .sort((a, b) => worth(b) - worth(a))[0];
}

/** The carried stack that a word stands for; of a family, the best or most plentiful. */
export function carriedItem(bot: Bot, word: unknown): Item {
  const names = itemNames(bot, word);
  const [item] = carried(bot)
    .filter(({ name }) => names.includes(name))
    .sort((a, b) => tier(b.name) - tier(a.name) || b.count - a.count);
  if (!item) throw lacking(bot, names.length === 1 ? names[0] : String(word));
  return item;
}

export function lacking(bot: Bot, name: string): Failure {
  const kind = name.split("_").at(-1);
  const alike = carried(bot).find((item) => item.name.split("_").at(-1) === kind);
  const fix = alike ? `I do have ${alike.name}.` : "Collect or craft it first.";
  return new Failure(`I have no ${name}. ${fix}`);
}

export async function hold(bot: Bot, item: Item): Promise<void> {
  await clicked(bot, `hold ${item.name}`, bot.equip(item, "hand"));
}

/** mineflayer would throw the held stack away if there were no room for it. */
export async function emptyHand(bot: Bot): Promise<void> {
  if (!bot.heldItem || bot.inventory.emptySlotCount() === 0) return;
  await clicked(bot, "empty my hand", bot.unequip("hand"));
}
