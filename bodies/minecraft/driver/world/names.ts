// Names as people and small models write them, turned into the game's own.

import type { Bot } from "mineflayer";
import { nearestNames } from "../text.ts";

/** Something asked of the bot cannot be done; the message says why, and what would fix it. */
export class Failure extends Error {}

/** "minecraft:Oak Log" is oak_log. */
export function plain(name: unknown): string {
  if (typeof name !== "string" || !name.trim()) {
    throw new Failure(`Expected a name such as "oak_log", not ${JSON.stringify(name)}.`);
  }
  return name
    .slice(0, 64)
    .trim()
    .toLowerCase()
    .replace(/^minecraft:/, "")
    .replace(/[\s-]+/g, "_");
}

function spellings(name: unknown): string[] {
  const word = plain(name)
    .replace(/^wood_(?=pickaxe|axe|sword|shovel|hoe)/, "wooden_")
    .replace(/^gold_(?=pickaxe|axe|sword|shovel|hoe|apple|carrot)/, "golden_");
  return [word, word.replace(/s$/, ""), word.replace(/es$/, ""), `${word}s`];
}

const FAMILIES: Record<string, RegExp> = {
  log: /^(?!stripped_).*_log$|^(crimson|warped)_stem$/,
  wood: /^(?!stripped_).*_log$/,
  tree: /^(?!stripped_).*_log$/,
  wooden_planks: /_planks$/,
  wood_planks: /_planks$/,
  flower: /^(dandelion|poppy|cornflower|allium|azure_bluet|oxeye_daisy|blue_orchid|[a-z]+_tulip)$/,
};

/** The names that a word stands for: itself, or its family, as "log" does for every log. */
export function namesFor(word: unknown, known: Record<string, unknown>, kind: string): string[] {
  const words = spellings(word);
  const exact = words.find((each) => Object.hasOwn(known, each));
  if (exact) return [exact];
  const all = Object.keys(known);
  for (const each of words) {
    const family = all.filter((name) =>
      Object.hasOwn(FAMILIES, each) ? FAMILIES[each].test(name) : name.endsWith(`_${each}`),
    );
    if (family.length) return family;
  }
  const [nearest] = nearestNames(words[0], all, 1);
  throw new Failure(
    `There is no ${kind} called ${words[0]} in this version. The nearest name is ${nearest}.`,
  );
}

export function itemNames(bot: Bot, word: unknown): string[] {
  return namesFor(word, bot.registry.itemsByName, "item");
}

/** An ore's name covers its deepslate form too. */
export function blockNames(bot: Bot, word: unknown): string[] {
  const known = bot.registry.blocksByName;
  const names = namesFor(word, known, "block");
  const deep = names.filter((name) => name.endsWith("_ore")).map((name) => `deepslate_${name}`);
  return [...new Set([...names, ...deep.filter((name) => name in known)])];
}

export function entityNames(bot: Bot, word: unknown): string[] {
  return namesFor(word, bot.registry.entitiesByName, "creature");
}
