// What generated code sees as `world`. Each function's one-line summary is the model's manual.

export {
  getBiomeName,
  getBlockAtPosition,
  getFirstBlockAboveHead,
  getNearbyBlockTypes,
  getNearestBlock,
  getNearestBlocks,
  getNearestBlocksWhere,
  getNearestFreeSpace,
  getPosition,
  getSurroundingBlocks,
  shouldPlaceTorch,
} from "./blocks.ts";
export {
  getNearbyEntities,
  getNearbyEntityTypes,
  getNearbyPlayerNames,
  getNearbyPlayers,
  getNearestEntityWhere,
  getVillagerProfession,
  isClearPath,
  isEntityType,
} from "./entities.ts";
export { getCraftableItems, getInventoryCounts, getInventoryStacks } from "./items.ts";
