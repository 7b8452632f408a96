// Skills that use the nearest chest.

import type { Bot } from "mineflayer";
import type { Window } from "prismarine-windows";
import { currentJob } from "../job.ts";
import { countOf, listed, tally } from "../world/items.ts";
import { Failure, itemNames, plain } from "../world/names.ts";
import { stillToMove } from "./items.ts";
import { attempt } from "./support/acting.ts";
import { clicked } from "./support/clicks.ts";
import { nearestOf } from "./support/handwork.ts";
import { lacking } from "./support/tools.ts";
import { atBlock } from "./support/windows.ts";

type Slots = [start: number, end: number];

async function atChest(bot: Bot, keep: string[], work: (window: Window) => Promise<string>) {
  const chest = await nearestOf(bot, ["chest", "trapped_chest", "barrel"], 32);
  if (!chest) throw new Failure("There is no chest within 32 blocks. Craft and place one first.");
  return atBlock(bot, chest, work, { keep });
}

function sides(window: Window): { chest: Slots; mine: Slots } {
  return { chest: [0, window.inventoryStart], mine: [window.inventoryStart, window.inventoryEnd] };
}

/** Moves as many as are wanted, there and fit, and returns how many the server says moved. */
async function move(
  bot: Bot,
  window: Window,
  names: string[],
  num: unknown,
  from: Slots,
  to: Slots,
) {
  const { alreadyDone, progress } = currentJob();
  const stacks = () => window.itemsRange(...from).filter(({ name }) => names.includes(name));
  const left = () => stacks().reduce((sum, stack) => sum + stack.count, 0);
  const before = left();
  const wanted = stillToMove(num, before);
  let moved = 0;
  while (moved < wanted && left() > 0) {
    const [stack] = stacks();
    const open = window.findItemRange(...to, stack.type, stack.metadata, true, stack.nbt);
    const empty = window.firstEmptySlotRange(...to) !== null;
    const room = empty ? stack.stackSize : open ? open.stackSize - open.count : 0;
    const count = Math.min(wanted - moved, stack.count, room);
    if (!count) break;
    progress(alreadyDone + moved + count);
    const range = { sourceStart: from[0], sourceEnd: from[1], destStart: to[0], destEnd: to[1] };
    const transfer = bot.transfer({
      ...range,
      window,
      itemType: stack.type,
      metadata: null,
      count,
    });
    await clicked(bot, `move ${stack.name}`, transfer);
    const refused = before - left() <= moved;
    moved = before - left();
    if (refused) break;
  }
  progress(alreadyDone + moved);
  return { total: alreadyDone + moved, short: moved < wanted, ranOut: left() === 0 };
}

/** The nearest chest; -1: all. */
export async function putInChest(bot: Bot, itemName: string, num = -1): Promise<boolean> {
  return attempt(async () => {
    const names = itemNames(bot, itemName);
    if (!countOf(bot, names) && !currentJob().alreadyDone) throw lacking(bot, plain(itemName));
    return atChest(bot, names, async (window) => {
      const { mine, chest } = sides(window);
      const { total, short, ranOut } = await move(bot, window, names, num, mine, chest);
      if (!short) return `Put ${total} ${itemName} in the chest.`;
      const why = ranOut ? "I had no more" : "it is full";
      throw new Failure(`I put only ${total} ${itemName} in the chest: ${why}.`);
    });
  });
}

/** The nearest chest; -1: all. */
export async function takeFromChest(bot: Bot, itemName: string, num = -1): Promise<boolean> {
  return attempt(async () => {
    const names = itemNames(bot, itemName);
    return atChest(bot, [], async (window) => {
      const { mine, chest } = sides(window);
      const { total, short, ranOut } = await move(bot, window, names, num, chest, mine);
      if (total && !short) return `Took ${total} ${itemName} from the chest.`;
      const holds = `It holds ${listed(tally(window.containerItems()))}.`;
      const why = ranOut ? holds : "My inventory is full.";
      throw new Failure(
        `I took ${total ? `only ${total}` : "no"} ${itemName} from the chest. ${why}`,
      );
    });
  });
}

/** Log what it holds. */
export async function viewChest(bot: Bot): Promise<boolean> {
  return attempt(() =>
    atChest(
      bot,
      [],
      async (window) => `The chest holds ${listed(tally(window.containerItems()))}.`,
    ),
  );
}
