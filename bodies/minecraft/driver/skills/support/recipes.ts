// Crafting plans, worked out from the game's recipes and a stock of items. Nothing here acts.

import type { Bot } from "mineflayer";

export type Stock = Record<string, number>;

interface Recipe {
  result: string;
  count: number;
  needsTable: boolean;
  cells: { x: number; y: number; options: string[] }[];
}

/** One use of the grid, with the very items to lay in it. */
export interface Craft {
  result: string;
  count: number;
  needsTable: boolean;
  cells: { x: number; y: number; item: string }[];
}

type RawItem = number | null | [number, number] | { id: number };
interface RawRecipe {
  inShape?: RawItem[][];
  ingredients?: RawItem[];
  result: { count: number };
}

/** Made along the way without being asked for: they cost only wood. */
const WOODEN_PARTS = /^(.*_)?planks$|^stick$/;
const isPlanks = (name: string) => name.endsWith("_planks");
const cache = new WeakMap<object, Map<string, Recipe[]>>();

export function recipesFor(bot: Bot, name: string): Recipe[] {
  const known = cache.get(bot.registry) ?? new Map<string, Recipe[]>();
  cache.set(bot.registry, known);
  if (!known.has(name)) known.set(name, readRecipes(bot, name));
  return known.get(name)!;
}

function readRecipes(bot: Bot, result: string): Recipe[] {
  const { recipes, items, itemsByName } = bot.registry;
  const nameOf = (raw: RawItem) => {
    const id = Array.isArray(raw) ? raw[0] : typeof raw === "object" ? raw?.id : raw;
    return id === undefined ? undefined : items[id]?.name;
  };
  const raws = (recipes[itemsByName[result].id] ?? []) as unknown as RawRecipe[];
  const read = raws.map(({ inShape, ingredients = [], result: { count } }) => {
    const width = ingredients.length > 4 ? 3 : 2;
    const rows = inShape ?? [0, 1, 2].map((y) => ingredients.slice(y * width, (y + 1) * width));
    const cells = rows.flatMap((row, y) =>
      row.flatMap((raw, x) => {
        const name = nameOf(raw);
        return name ? [{ x, y, options: [name] }] : [];
      }),
    );
    return { result, count, cells, needsTable: cells.some(({ x, y }) => x > 1 || y > 1) };
  });
  return widened(bot, read);
}

/** The data lists one recipe for each wood, where the game takes any planks, even mixed. */
function widened(bot: Bot, recipes: Recipe[]): Recipe[] {
  const used = recipes.flatMap(({ cells }) => cells.flatMap(({ options }) => options));
  const woods = [...new Set(used.filter(isPlanks))];
  const widen = (name: string, result: string) => {
    if (isPlanks(name)) return woods;
    // From 1.20 a dye takes wool of any other colour, and the data keeps only one of them.
    if (name.endsWith("_wool") && result.endsWith("_wool") && bot.registry.version[">="]("1.20")) {
      const wools = Object.keys(bot.registry.itemsByName).filter((each) => each.endsWith("_wool"));
      return wools.filter((wool) => wool !== result);
    }
    return [name];
  };
  const distinct = new Map<string, Recipe>();
  for (const recipe of recipes) {
    const cells = recipe.cells.map((cell) => ({
      ...cell,
      options: widen(cell.options[0], recipe.result),
    }));
    distinct.set(JSON.stringify(cells), { ...recipe, cells });
  }
  return [...distinct.values()];
}

interface Plan {
  crafts: Craft[];
  /** What is left afterwards. */
  stock: Stock;
  missing: Stock;
}

function planRecipe(bot: Bot, recipe: Recipe, from: Stock, makeParts: boolean): Plan {
  const plan: Plan = { crafts: [], stock: { ...from }, missing: {} };
  const cells: Craft["cells"] = [];
  const pick = (options: string[]) => {
    const held = options.filter((name) => plan.stock[name] > 0);
    const again = held.find((name) => cells.some(({ item }) => item === name));
    return again ?? held.sort((a, b) => plan.stock[b] - plan.stock[a]).at(0);
  };
  for (const { x, y, options } of recipe.cells) {
    for (const part of makeParts && !pick(options) ? options : []) {
      const made = WOODEN_PARTS.test(part) ? planOnce(bot, [part], plan.stock) : undefined;
      if (!made || Object.keys(made.missing).length) continue;
      plan.crafts.push(...made.crafts);
      plan.stock = made.stock;
      break;
    }
    const item = pick(options);
    if (item) {
      plan.stock[item]--;
      cells.push({ x, y, item });
    } else {
      const name = options.length > 1 ? options[0].split("_").at(-1)! : options[0];
      plan.missing[name] = (plan.missing[name] ?? 0) + 1;
    }
  }
  plan.crafts.push({ ...recipe, cells });
  plan.stock[recipe.result] = (plan.stock[recipe.result] ?? 0) + recipe.count;
  return plan;
}

/** Of two recipes that cannot be made, the one to advise: not from a block of the thing itself. */
function shortfall({ missing }: Plan): number {
  const rarity = (name: string) =>
    /^(bamboo|blackstone|cobbled_deepslate|stripped_.*|.*_(wood|hyphae|block|nugget))$/.test(name)
      ? 100
      : 1;
  return Object.entries(missing).reduce((sum, [name, count]) => sum + count * rarity(name), 0);
}

/** The best way to use one recipe once, for any of these items. Undefined if they have none. */
export function planOnce(bot: Bot, names: string[], stock: Stock): Plan | undefined {
  return names
    .flatMap((name) => recipesFor(bot, name))
    .map((recipe) => planRecipe(bot, recipe, stock, true))
    .sort((a, b) => shortfall(a) - shortfall(b) || a.crafts.length - b.crafts.length)
    .at(0);
}

/** A plan for at least `count` of the items, with all that it lacks. */
export function planMany(bot: Bot, names: string[], count: number, stock: Stock): Plan {
  const whole: Plan = { crafts: [], stock, missing: {} };
  for (let made = 0; made < count; made += whole.crafts.at(-1)!.count) {
    const once = planOnce(bot, names, whole.stock)!;
    whole.crafts.push(...once.crafts);
    whole.stock = once.stock;
    const short = Object.entries(once.missing);
    // Once it has run out, every further use of the recipe lacks at least as much.
    const last = whole.crafts.at(-1)!;
    const times = last.cells.length ? 1 : Math.ceil((count - made) / last.count);
    for (const [name, lack] of short)
      whole.missing[name] = (whole.missing[name] ?? 0) + lack * times;
    if (!last.cells.length) break;
  }
  return whole;
}

export function craftableNow(bot: Bot, name: string, stock: Stock, hasTable: boolean): boolean {
  return recipesFor(bot, name).some(
    (recipe) =>
      (hasTable || !recipe.needsTable) && !shortfall(planRecipe(bot, recipe, stock, false)),
  );
}
