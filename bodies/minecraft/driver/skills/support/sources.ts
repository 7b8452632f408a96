// Where items come from: the blocks that drop them, and advice when none does.

import type { Bot } from "mineflayer";
import { Failure, namesFor, plain } from "../../world/names.ts";
import { recipesFor } from "./recipes.ts";
import { SMELTED_FROM } from "./smelting.ts";

export interface Source {
  blocks: string[];
  /** The items that count as collected. If none is sure to drop, the blocks broken are counted. */
  items: string[];
}

/** Someone put these there, so they are taken only when asked for by their own name. */
const PLACED = /^(potted_|attached_)|(campfire|_chest|bookshelf|_cake|cauldron|farmland|_path)$/;
/** The loot tables do not say which drops are rare; of these blocks, all are. */
const CHANCY = /leaves2?$|^((short_|tall_)?grass|(large_)?fern|dead_bush)$/;

export function dropsOf(bot: Bot, block: string): string[] {
  const { blockLoot, blocksByName, items } = bot.registry;
  const loot = blockLoot?.[block];
  if (loot) return loot.drops.filter((drop) => !drop.silkTouch).map((drop) => drop.item);
  return (blocksByName[block].drops ?? []).flatMap((entry) => {
    const drop = typeof entry === "number" ? entry : entry.drop;
    return items[typeof drop === "number" ? drop : drop.id]?.name ?? [];
  });
}

function blocksDropping(bot: Bot, item: string): string[] {
  const blocks = bot.registry.blocksArray
    .map(({ name }) => name)
    .filter((name) => (name === item || !PLACED.test(name)) && dropsOf(bot, name).includes(item));
  // Cobblestone that stands in the world is someone's wall.
  return /^cobble/.test(item) ? blocks.filter((name) => name !== item) : blocks;
}

/** What to dig for a block's or an item's name, or for "iron" or "log". */
export function sourceOf(bot: Bot, word: unknown): Source {
  const { blocksByName, itemsByName } = bot.registry;
  const ore = `${plain(word).replace(/s$/, "")}_ore`;
  const names =
    ore in blocksByName
      ? [ore]
      : namesFor(word, { ...itemsByName, ...blocksByName }, "block or item");
  // Planks that stand in the world are someone's house.
  if (/planks$|^stick$/.test(names[0])) {
    const fix = `collectBlock(bot, "log"), then craftRecipe(bot, "${plain(word)}")`;
    throw new Failure(`${plain(word)} is crafted, not dug: ${fix}.`);
  }
  const blocks = new Set<string>();
  const items = new Set<string>();
  for (const name of names) {
    const drops = name in blocksByName ? dropsOf(bot, name) : [];
    if (name in blocksByName && (!drops.includes(name) || CHANCY.test(name))) {
      blocks.add(name);
      if (name.endsWith("_ore") && `deepslate_${name}` in blocksByName) {
        blocks.add(`deepslate_${name}`);
      }
      if (!CHANCY.test(name)) drops.forEach((drop) => items.add(drop));
    } else {
      blocksDropping(bot, name).forEach((block) => blocks.add(block));
      items.add(name);
    }
  }
  const diggable = [...blocks].filter((name) => blocksByName[name].diggable && !isLiquid(name));
  if (!diggable.length) throw new Failure(`${names[0]} cannot be dug. ${howToGet(bot, names[0])}`);
  return { blocks: diggable, items: [...items] };
}

function isLiquid(name: string): boolean {
  return name === "water" || name === "lava";
}

/** One call that would get the item, for a model that lacks it. Empty if none is known. */
export function howToGet(bot: Bot, item: string): string {
  const { itemsByName, blocksByName, entityLoot = {} } = bot.registry;
  if (isLiquid(item)) return `Use useToolOn(bot, "bucket", "${item}").`;
  if (/planks$|^stick$/.test(item)) return `For ${item}, collectBlock(bot, "log") first.`;
  if (/^(white_)?wool$/.test(item)) return `For wool, useToolOn(bot, "shears", "sheep").`;
  const raw = SMELTED_FROM[item]?.find((name) => name in itemsByName);
  if (raw) return `For ${item}, smeltItem(bot, "${raw}").`;
  if (!(item in itemsByName)) return "";
  const craftable = recipesFor(bot, item).length > 0;
  const dug = blocksDropping(bot, item).some((block) => block !== item || !craftable);
  if (dug && !(craftable && item in blocksByName))
    return `For ${item}, collectBlock(bot, "${item}").`;
  const loot = Object.values(entityLoot).find(({ drops }) =>
    drops.some((drop) => drop.item === item),
  );
  if (loot && !/_ingot$/.test(item)) return `For ${item}, attackNearest(bot, "${loot.entity}").`;
  return craftable ? `For ${item}, craftRecipe(bot, "${item}").` : "";
}
