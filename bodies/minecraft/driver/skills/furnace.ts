// Smelting. What an interrupted call left in the furnace counts when it is taken up again.

import type { Bot } from "mineflayer";
import type { Block } from "prismarine-block";
import type { Window } from "prismarine-windows";
import { currentJob } from "../job.ts";
import { carried, countOf, listed } from "../world/items.ts";
import { Failure, itemNames } from "../world/names.ts";
import { craft } from "./crafting.ts";
import { amount, attempt, outcome, until } from "./support/acting.ts";
import { clicked } from "./support/clicks.ts";
import { hasRoomFor } from "./support/drops.ts";
import { nearestOf } from "./support/handwork.ts";
import type { Stock } from "./support/recipes.ts";
import { FUELS, SMELTED_FROM } from "./support/smelting.ts";
import { howToGet } from "./support/sources.ts";
import { isOwn, putDownStation, standingStation, takeBack } from "./support/stations.ts";
import { atBlock, click, stow } from "./support/windows.ts";

const [INPUT, FUEL, OUTPUT] = [0, 1, 2];
/** An item takes ten seconds, or longer on a server that lags. */
const PATIENCE_SECONDS = 16;
const NO_FUEL = `I need fuel: coal, planks or logs. Use collectBlock(bot, "coal") or collectBlock(bot, "log").`;

/** What may go in. Asked for iron_ore or iron_ingot, the bot smelts the raw_iron that it holds. */
function inputsFor(bot: Bot, word: unknown): string[] {
  const names = itemNames(bot, word);
  const [name] = names;
  const kin = Object.values(SMELTED_FROM).find((inputs) => inputs.includes(name));
  if (names.length > 1 || (kin && countOf(bot, names))) return names;
  const others = SMELTED_FROM[name] ?? (name.endsWith("_ore") ? kin : undefined);
  return others?.filter((other) => other in bot.registry.itemsByName) ?? names;
}

/** The first fuel carried, leaving alone what is itself to be smelted. */
function fuelFor(bot: Bot, inputs: string[], toSmelt: number) {
  for (const [pattern, smelts] of FUELS) {
    for (const item of carried(bot).filter(({ name }) => pattern.test(name))) {
      const spare = inputs.includes(item.name) ? countOf(bot, inputs) - toSmelt : item.count;
      if (spare > 0) return { item, smelts, count: Math.min(spare, item.count) };
    }
  }
  return undefined;
}

async function load(bot: Bot, window: Window, slot: number, type: number, count: number) {
  const range = { sourceStart: window.inventoryStart, sourceEnd: window.inventoryEnd };
  const options = { ...range, window, itemType: type, metadata: null, count };
  await clicked(
    bot,
    "load the furnace",
    bot.transfer({ ...options, destStart: slot, destEnd: slot + 1 }),
  );
}

/** Empties a slot, noting what it held just before it becomes the bot's. */
async function unload(
  bot: Bot,
  window: Window,
  slot: number,
  note: (name: string, count: number) => void,
) {
  const item = window.slots[slot];
  if (!item) return;
  if (!hasRoomFor(bot, [item.name])) {
    throw new Failure(`I have no room for the ${item.name} in the furnace. Use discard first.`);
  }
  note(item.name, item.count);
  await click(bot, slot, "left");
  await stow(bot, window, window.inventoryStart);
}

function adder(stock: Stock): (name: string, count: number) => void {
  return (name, count) => void (stock[name] = (stock[name] ?? 0) + count);
}

async function smeltIn(
  bot: Bot,
  window: Window,
  inputs: string[],
  wanted: number,
): Promise<string> {
  const job = currentJob();
  const { slots } = window;
  const made: Stock = {};
  let done = job.alreadyDone;
  const takeOutput = () =>
    unload(bot, window, OUTPUT, (name, count) => {
      adder(made)(name, count);
      job.progress((done += count));
    });
  const earlier = slots[OUTPUT]?.name;
  if (earlier && SMELTED_FROM[earlier]?.some((name) => inputs.includes(name))) await takeOutput();
  else await unload(bot, window, OUTPUT, (name, count) => job.log(`Took out ${count} ${name}.`));

  // The fuel slot empties as its last piece is lit, so the fire's reach is counted here.
  let fuelled = done;
  while (done < wanted) {
    const toLoad = wanted - done - (slots[INPUT]?.count ?? 0);
    const stack = carried(bot).find(({ name }) =>
      slots[INPUT] ? name === slots[INPUT].name : inputs.includes(name),
    );
    const room = stack ? stack.stackSize - (slots[INPUT]?.count ?? 0) : 0;
    if (stack && toLoad > 0 && room > 0) {
      await load(bot, window, INPUT, stack.type, Math.min(toLoad, room, stack.count));
      continue;
    }
    const input = slots[INPUT]?.name;
    if (!input) {
      const advice = howToGet(bot, inputs[0]);
      throw new Failure(`I smelted ${done} of ${wanted} and have no more ${inputs[0]}. ${advice}`);
    }
    const needsFuel = () => !slots[FUEL] && fuelled < wanted;
    const fuel = needsFuel() && fuelFor(bot, inputs, Math.max(toLoad, 0));
    if (fuel) {
      const pieces = Math.min(Math.ceil((wanted - fuelled) / fuel.smelts), fuel.count);
      await load(bot, window, FUEL, fuel.item.type, pieces);
      fuelled += pieces * fuel.smelts;
    }
    const canRefuel = () => needsFuel() && !!fuelFor(bot, inputs, Math.max(toLoad, 0));
    if (!(await until(() => !!slots[OUTPUT] || canRefuel(), PATIENCE_SECONDS))) {
      if (slots[FUEL]) throw new Failure(`A furnace makes nothing from ${input}.`);
      if (!fuelFor(bot, inputs, 0)) throw new Failure(`I smelted ${done} of ${wanted}. ${NO_FUEL}`);
      if (fuelled === done) throw new Failure(`The furnace does not burn my fuel. ${NO_FUEL}`);
      fuelled = done;
    }
    await takeOutput();
  }
  return `Smelted ${listed(made)}.`;
}

async function furnaceFor(bot: Bot, inputs: string[], count: number): Promise<Block> {
  const standing = await standingStation(bot, "furnace");
  if (standing) return standing;
  const held = countOf(bot, inputs);
  if (!held) throw new Failure(`I have no ${inputs[0]} to smelt. ${howToGet(bot, inputs[0])}`);
  if (!fuelFor(bot, inputs, Math.min(count, held))) throw new Failure(NO_FUEL);
  if (!countOf(bot, ["furnace"])) {
    const [made, why] = await outcome(() => craft(bot, ["furnace"], 1).then(listed));
    if (!made) throw new Failure(`I need a furnace, and none is near. ${why}`);
  }
  return putDownStation(bot, "furnace");
}

/** Smelt num of an input, such as "raw_iron". Needs fuel, and a furnace or 8 cobblestone. */
export async function smeltItem(bot: Bot, itemName: string, num = 1): Promise<boolean> {
  const { alreadyDone } = currentJob();
  return attempt(async () => {
    const inputs = inputsFor(bot, itemName);
    const wanted = amount(num);
    if (alreadyDone >= wanted) return `Smelted ${alreadyDone} ${itemName} already.`;
    const furnace = await furnaceFor(bot, inputs, wanted - alreadyDone);
    const work = async (window: Window) => {
      const takeOut = (slot: number) => unload(bot, window, slot, () => undefined);
      const own = isOwn(bot, furnace);
      const busy = window.slots[INPUT] && !inputs.includes(window.slots[INPUT].name);
      if (busy && !own) {
        const input = window.slots[INPUT]?.name;
        throw new Failure(`The furnace holds ${input}. Use clearNearestFurnace first.`);
      }
      if (busy) await takeOut(INPUT);
      const fuelIsMine = own || !window.slots[FUEL];
      const result = await outcome(() => smeltIn(bot, window, inputs, wanted));
      await takeOut(INPUT);
      if (fuelIsMine) await takeOut(FUEL);
      return result;
    };
    const [smelted, text] = await atBlock(bot, furnace, work, { keep: inputs });
    await takeBack(bot, furnace);
    if (!smelted) throw new Failure(text.trim());
    return text;
  });
}

/** Take everything out of it. */
export async function clearNearestFurnace(bot: Bot): Promise<boolean> {
  return attempt(async () => {
    const furnace = await nearestOf(bot, ["furnace", "lit_furnace", "blast_furnace", "smoker"], 32);
    if (!furnace) throw new Failure("There is no furnace within 32 blocks.");
    const taken: Stock = {};
    await atBlock(bot, furnace, async (window) => {
      for (const slot of [OUTPUT, INPUT, FUEL]) await unload(bot, window, slot, adder(taken));
    });
    return `Took ${listed(taken)} from the furnace.`;
  });
}
