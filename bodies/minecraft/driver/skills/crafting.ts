// Crafting. mineflayer's `craft` cannot be stopped or mix woods, so the clicks are made here.

import type { Bot } from "mineflayer";
import type { Window } from "prismarine-windows";
import { currentJob } from "../job.ts";
import { carried, countOf, listed, tally } from "../world/items.ts";
import { Failure, itemNames } from "../world/names.ts";
import { amount, attempt, until } from "./support/acting.ts";
import { settle } from "./support/clicks.ts";
import { hasRoomFor } from "./support/drops.ts";
import { type Craft, planMany, planOnce, type Stock } from "./support/recipes.ts";
import { howToGet } from "./support/sources.ts";
import { putDownStation, standingStation, takeBack } from "./support/stations.ts";
import { atBlock, click, inWindow, stow } from "./support/windows.ts";

const TABLE = "crafting_table";
const RESULT_SLOT = 0;
/** A full inventory of a thing that stacks. */
const MOST = 36 * 64;

async function craftIn(bot: Bot, window: Window, craft: Craft, made: () => void): Promise<void> {
  if (!hasRoomFor(bot, [craft.result])) {
    throw new Failure(`I have no room for ${craft.result}. Use discard or putInChest first.`);
  }
  const width = window === bot.inventory ? 2 : 3;
  const before = countOf(bot, [craft.result]);
  let source = window.inventoryStart;
  for (const { x, y, item } of craft.cells.toSorted((a, b) => a.item.localeCompare(b.item))) {
    if (window.selectedItem?.name !== item) {
      await stow(bot, window, source);
      const stack = carried(bot).find(({ name }) => name === item);
      if (!stack) throw new Failure(`I ran out of ${item} for ${craft.result}.`);
      source = stack.slot;
      await click(bot, source, "left");
    }
    await click(bot, 1 + x + width * y, "right");
  }
  await stow(bot, window, source);
  if (!(await until(() => window.slots[RESULT_SLOT]?.name === craft.result, 2))) {
    throw new Failure(`This server does not accept the recipe for ${craft.result}.`);
  }
  // The result is the bot's from this click on, even if the job is interrupted.
  made();
  await click(bot, RESULT_SLOT, "left");
  await stow(bot, window, source);
  // Such as the buckets that a cake leaves.
  for (let slot = 1; slot <= width * width; slot++) {
    if (!window.slots[slot]) continue;
    await click(bot, slot, "left");
    await stow(bot, window, source);
  }
  if (!(await until(() => countOf(bot, [craft.result]) > before, 2))) {
    throw new Failure(`The server did not give me the ${craft.result}.`);
  }
}

function lack(bot: Bot, what: string, missing: Stock): Failure {
  const advice = new Set(Object.keys(missing).map((name) => howToGet(bot, name)));
  return new Failure(`To craft ${what} I lack ${listed(missing)}. ${[...advice].join(" ")}`.trim());
}

/** Crafts at least `count` of the items, with any planks, sticks and table that this takes. */
export async function craft(
  bot: Bot,
  names: string[],
  count: number,
  progress: (made: Stock) => void = () => undefined,
): Promise<Stock> {
  await settle(bot);
  const stock = tally(carried(bot));
  if (!planOnce(bot, names, stock)) {
    throw new Failure(`${names[0]} has no crafting recipe. ${howToGet(bot, names[0])}`.trim());
  }
  const plan = planMany(bot, names, count, stock);
  const what = `${count} ${plan.crafts.at(-1)?.result}`;
  if (Object.keys(plan.missing).length) throw lack(bot, what, plan.missing);
  const made: Stock = {};
  const run = async (window: Window, crafts: Craft[]) => {
    for (const each of crafts) {
      await craftIn(bot, window, each, () => {
        if (!names.includes(each.result)) return;
        made[each.result] = (made[each.result] ?? 0) + each.count;
        progress(made);
      });
    }
  };
  const byHand = (crafts: Craft[]) => inWindow(bot, () => run(bot.inventory, crafts));
  if (!plan.crafts.some((each) => each.needsTable)) {
    await byHand(plan.crafts);
    return made;
  }
  let table = await standingStation(bot, TABLE);
  let { crafts } = plan;
  if (!table && !countOf(bot, [TABLE])) {
    const first = planMany(bot, [TABLE], 1, stock);
    const then = planMany(bot, names, count, first.stock);
    if (Object.keys({ ...first.missing, ...then.missing }).length) {
      const fix = `That takes 4 more planks: collectBlock(bot, "log") first.`;
      throw new Failure(`To craft ${what} I need a crafting_table, and none is near. ${fix}`);
    }
    await byHand(first.crafts);
    crafts = then.crafts;
  }
  table ??= await putDownStation(bot, TABLE);
  const keep = crafts.flatMap(({ cells }) => cells.map(({ item }) => item));
  await atBlock(bot, table, (window) => run(window, crafts), { keep });
  await takeBack(bot, table);
  return made;
}

/** Craft num items. Makes planks, sticks and a table from carried wood as needed. */
export async function craftRecipe(bot: Bot, itemName: string, num = 1): Promise<boolean> {
  const { alreadyDone, progress } = currentJob();
  return attempt(async () => {
    const names = itemNames(bot, itemName);
    if (amount(num) > MOST) throw new Failure(`I cannot carry ${num} of anything.`);
    const left = amount(num) - alreadyDone;
    if (left <= 0) return `Crafted ${alreadyDone} ${itemName} already.`;
    const made = await craft(bot, names, left, (counts) => {
      progress(Object.values(counts).reduce((sum, count) => sum + count, alreadyDone));
    });
    return `Crafted ${listed(made)}.`;
  });
}
