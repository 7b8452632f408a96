// What a furnace makes and burns. minecraft-data has neither, so the common cases are listed here.
// They only serve advice and forgiveness: the furnace itself has the last word on any input.

/** Each product, and what it is smelted from, commonest first. */
export const SMELTED_FROM: Record<string, string[]> = {
  iron_ingot: ["raw_iron", "iron_ore", "deepslate_iron_ore"],
  gold_ingot: ["raw_gold", "gold_ore", "deepslate_gold_ore", "nether_gold_ore"],
  copper_ingot: ["raw_copper", "copper_ore", "deepslate_copper_ore"],
  netherite_scrap: ["ancient_debris"],
  stone: ["cobblestone"],
  smooth_stone: ["stone"],
  deepslate: ["cobbled_deepslate"],
  cracked_stone_bricks: ["stone_bricks"],
  smooth_sandstone: ["sandstone"],
  smooth_quartz: ["quartz_block"],
  glass: ["sand", "red_sand"],
  brick: ["clay_ball"],
  terracotta: ["clay"],
  nether_brick: ["netherrack"],
  charcoal: ["oak_log", "birch_log", "spruce_log", "jungle_log", "acacia_log", "dark_oak_log"],
  green_dye: ["cactus"],
  sponge: ["wet_sponge"],
  dried_kelp: ["kelp"],
  baked_potato: ["potato"],
  cooked_beef: ["beef"],
  cooked_porkchop: ["porkchop"],
  cooked_mutton: ["mutton"],
  cooked_chicken: ["chicken"],
  cooked_rabbit: ["rabbit"],
  cooked_cod: ["cod"],
  cooked_salmon: ["salmon"],
};

/** How many items one piece of each fuel smelts, in the order in which to burn them. */
export const FUELS: [RegExp, number][] = [
  [/^(char)?coal$/, 8],
  [/^(?!crimson|warped)(.*_)?planks$/, 1.5],
  [/^(.*_)?log$/, 1.5],
  [/^dried_kelp_block$/, 20],
  [/^coal_block$/, 80],
  [/^blaze_rod$/, 12],
  [/^stick$/, 0.5],
  [/^lava_bucket$/, 100],
];
