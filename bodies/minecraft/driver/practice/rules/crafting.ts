/** The crafting grid, in the player's own window or a table's, with minecraft-data's recipes. */
import { data } from "../data.ts";
import type { Game } from "../game.ts";
import { range, withCount, type Held } from "../items.ts";
import { slotsOf, type Menu, type Slot } from "../menu.ts";
import { giveOrToss } from "./drops.ts";

type Shape = (number | null)[][];

interface Recipe {
  inShape?: Shape;
  ingredients?: number[];
  result: { id: number; count: number };
}

const LEFT_BEHIND: Record<string, string> = { milk_bucket: "bucket", honey_bottle: "glass_bottle" };

/** The same wherever in the grid the shape lies. */
function shapeKey(shape: Shape): string {
  const cells = shape.flatMap((row, y) => row.flatMap((id, x) => (id ? [{ id, x, y }] : [])));
  const [left, top] = [Math.min(...cells.map(({ x }) => x)), cells[0]?.y];
  return cells.map(({ id, x, y }) => `${id}@${x - left},${y - top}`).join();
}

const heapKey = (ids: (number | null)[]) => ids.filter(Boolean).sort().join();

const RESULTS = new Map<string, Held>();
for (const { inShape, ingredients, result } of Object.values(data.recipes).flat() as Recipe[]) {
  const mirrored = inShape?.map((row) => row.toReversed()) ?? [];
  const keys = inShape ? [shapeKey(inShape), shapeKey(mirrored)] : [heapKey(ingredients ?? [])];
  for (const key of keys)
    RESULTS.set(key, { name: data.items[result.id].name, count: result.count });
}

/** Any mixture of planks serves as oak would, except for things named after their wood. */
const asOak = (name: string) => (name.endsWith("_planks") ? "oak_planks" : name);

function resultOf(grid: Held[], width: number): Held {
  const lookUp = (rename: (name: string) => string) => {
    const ids = grid.map((stack) => stack && data.itemsByName[rename(stack.name)].id);
    const shape = range(0, width).map((row) => ids.slice(row * width, (row + 1) * width));
    return RESULTS.get(shapeKey(shape)) ?? RESULTS.get(heapKey(ids)) ?? null;
  };
  if (!grid.some(Boolean)) return null;
  const mixed = lookUp(asOak);
  return lookUp((name) => name) ?? (mixed && !mixed.name.startsWith("oak_") ? mixed : null);
}

/** The result, then the grid: the first slots of `items`, and of the window. */
export function craftingSlots(game: Game, items: Held[], width: number): Slot[] {
  const end = 1 + width * width;
  const onChange = (menu: Menu) => {
    items[0] = resultOf(items.slice(1, end), width);
    // Mojang's server sends it at each change of the grid, and mineflayer waits for that.
    menu.sendSlot(0);
  };
  const onTake = (menu: Menu) => {
    for (const slot of range(1, end)) {
      const stack = items[slot];
      if (!stack) continue;
      menu.set(slot, withCount(stack, stack.count - 1));
      if (!(stack.name in LEFT_BEHIND)) continue;
      const vessel = { name: LEFT_BEHIND[stack.name], count: 1 };
      if (items[slot]) giveOrToss(game, menu.player, vessel);
      else menu.set(slot, vessel);
    }
  };
  const grid = slotsOf(items, 1, end).map((slot) => ({ ...slot, onChange }));
  return [{ items, index: 0, whole: true, accepts: () => false, onTake }, ...grid];
}

export function emptyGrid(game: Game, menu: Menu, width: number): void {
  const { items } = menu.layout.slots[0];
  const left = items.slice(1, 1 + width * width);
  items.fill(null, 0, 1 + width * width);
  for (const stack of left) if (stack) giveOrToss(game, menu.player, stack);
}
