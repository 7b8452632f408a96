// Fitting a new bot out for the skills, and stopping it dead.

import type { Bot } from "mineflayer";
import pathfinder from "mineflayer-pathfinder";
import { countClicks } from "./skills/support/clicks.ts";
import { Ground, leadThroughDoors } from "./skills/support/ground.ts";
import { SLICE_MS } from "./skills/support/route.ts";
import { toolFor } from "./skills/support/tools.ts";
import { stopWalking } from "./skills/support/walk.ts";
import { closeWindows } from "./skills/support/windows.ts";
import { watchCreatures } from "./world/creatures.ts";

export function prepare(bot: Bot): void {
  // From 1.20.5 the data files ores under a tag that has no speeds, so any pickaxe seems a hand.
  for (const block of bot.registry.blocksArray) {
    if (block.material?.startsWith("incorrect_for_")) block.material = "mineable/pickaxe";
  }
  bot.loadPlugin(pathfinder.pathfinder);
  bot.pathfinder.tickTimeout = SLICE_MS;
  bot.pathfinder.bestHarvestTool = (block) => toolFor(bot, block);
  bot.pathfinder.setMovements(new Ground(bot));
  bot.on("path_update", ({ path }) => leadThroughDoors(bot, path));
  watchCreatures(bot);
  countClicks(bot);
}

export function halt(bot: Bot): void {
  stopWalking(bot);
  bot.stopDigging();
  // mineflayer clears `usingHeldItem` whenever any entity is hurt, so the hand is asked instead.
  if (bot.usingHeldItem || (bot.heldItem && bot.heldItem.name in bot.registry.foodsByName)) {
    bot.deactivateItem();
  }
  if (bot.isSleeping) void bot.wake();
  closeWindows(bot);
}
