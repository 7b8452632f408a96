// Chests, furnaces and crafting grids: opening them, and leaving nothing behind in them.

import type { Bot } from "mineflayer";
import type { Block } from "prismarine-block";
import type { Window } from "prismarine-windows";
import { currentJob } from "../../job.ts";
import { eyes, middle, UP, visibleFace, where } from "../../world/terrain.ts";
import { awaited, face } from "./acting.ts";
import { clicked } from "./clicks.ts";
import { reach } from "./handwork.ts";
import type { Walk } from "./walk.ts";

const OWN_GRID = [1, 2, 3, 4];

/** The server then gives back whatever was on the cursor or in a crafting grid. */
export function closeWindows(bot: Bot): void {
  const { inventory, currentWindow } = bot;
  if (currentWindow) {
    // A villager's window stops listening to the server only through its own `close`.
    const opened = currentWindow as Window & { close?: () => void };
    if (opened.close) opened.close();
    else void bot.closeWindow(opened);
  } else if (inventory.selectedItem || OWN_GRID.some((slot) => inventory.slots[slot])) {
    void bot.closeWindow(inventory);
    inventory.selectedItem = null;
    for (const slot of [0, ...OWN_GRID]) inventory.slots[slot] = null;
    // Answers to earlier clicks may still be on their way, with the cursor as it was.
    const { _syncWindow } = bot as Bot & { _syncWindow(window: Window): Promise<void> };
    _syncWindow(inventory).catch(() => undefined);
  }
}

export async function click(bot: Bot, slot: number, button: "left" | "right"): Promise<void> {
  await clicked(bot, "move an item", bot.clickWindow(slot, button === "left" ? 0 : 1, 0));
}

/** Puts what is on the cursor into the inventory. */
export async function stow(bot: Bot, window: Window, slot: number): Promise<void> {
  const { inventoryStart, inventoryEnd } = window;
  await clicked(
    bot,
    "put an item away",
    bot.putSelectedItemRange(inventoryStart, inventoryEnd, window, slot),
  );
}

export async function inWindow<T>(bot: Bot, work: () => Promise<T>): Promise<T> {
  const { signal } = currentJob();
  try {
    return await work();
  } finally {
    // After an abort the bot has been halted, and may already be another job's.
    if (!signal.aborted) closeWindows(bot);
  }
}

/** Walks to a block, opens it, does the work and closes it. */
export async function atBlock<T>(
  bot: Bot,
  block: Block,
  work: (window: Window) => Promise<T>,
  walk: Walk = {},
): Promise<T> {
  const { signal } = currentJob();
  await reach(bot, block.position, walk);
  face(bot, middle(block.position));
  const opening = bot.openBlock(block, visibleFace(bot, eyes(bot), block.position) ?? UP);
  // A window that opens after an abort would swallow the next job's clicks.
  opening.then(() => signal.aborted && closeWindows(bot)).catch(() => undefined);
  const what = `open the ${block.name} at ${where(block.position)}`;
  return inWindow(bot, async () => work(await awaited(what, opening)));
}
