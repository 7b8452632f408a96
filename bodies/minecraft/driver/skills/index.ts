// What generated code sees as `skills`. Each function's one-line summary is the model's manual.

export { log, stay, wait } from "./basics.ts";
export { placeBlock, tillAndSow } from "./building.ts";
export { putInChest, takeFromChest, viewChest } from "./chests.ts";
export { craftRecipe } from "./crafting.ts";
export { attackEntity, attackNearest, avoidEnemies, defendSelf } from "./fighting.ts";
export { clearNearestFurnace, smeltItem } from "./furnace.ts";
export { consume, discard, equip, giveToPlayer, pickupNearbyItems } from "./items.ts";
export { breakBlockAt, collectBlock, digDown } from "./mining.ts";
export {
  followPlayer,
  goToBed,
  goToGoal,
  goToNearestBlock,
  goToNearestEntity,
  goToPlayer,
  goToPosition,
  goToSurface,
  moveAway,
  moveAwayFromEntity,
} from "./moving.ts";
export { showVillagerTrades, tradeWithVillager } from "./trading.ts";
export { activateNearestBlock, useDoor, useToolOn, useToolOnBlock } from "./using.ts";

/** These change the world or the inventory, so a run that is taken up again does not repeat them. */
export const ONCE: Set<string> = new Set([
  ...["craftRecipe", "smeltItem", "clearNearestFurnace", "attackNearest", "attackEntity"],
  ...["collectBlock", "breakBlockAt", "placeBlock", "digDown", "tillAndSow"],
  ...["activateNearestBlock", "useDoor", "useToolOn", "useToolOnBlock", "discard", "consume"],
  ...["giveToPlayer", "putInChest", "takeFromChest", "tradeWithVillager"],
]);
