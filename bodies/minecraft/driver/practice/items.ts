import { data } from "./data.ts";

export interface Stack {
  readonly name: string;
  readonly count: number;
  readonly damage?: number;
}

/** What a slot holds. */
export type Held = Stack | null;

export const emptySlots = (count: number) => Array<Held>(count).fill(null);

export const stackSize = (stack: Stack) => data.itemsByName[stack.name].stackSize;

export const withCount = (stack: Stack, count: number): Held =>
  count > 0 ? { ...stack, count } : null;

export const alike = (one: Stack, other: Stack) =>
  one.name === other.name && (one.damage ?? 0) === (other.damage ?? 0);

/** A tool after some use, or nothing once it breaks. */
export function worn(stack: Stack, uses: number): Held {
  const durability = data.itemsByName[stack.name].maxDurability;
  if (!durability) return stack;
  const damage = (stack.damage ?? 0) + uses;
  return damage < durability ? { ...stack, damage } : null;
}

/** Adds to like stacks first, then to empty slots, in the order given. Returns what is left. */
export function stow(slots: Held[], order: number[], stack: Stack): Held {
  let left = stack.count;
  const like = order.filter((index) => slots[index] && alike(slots[index], stack));
  for (const index of [...like, ...order.filter((index) => !slots[index])]) {
    const present = slots[index]?.count ?? 0;
    const moved = Math.min(left, stackSize(stack) - present);
    if (moved > 0) slots[index] = withCount(stack, present + moved);
    left -= moved;
  }
  return withCount(stack, left);
}

export const range = (start: number, end: number) =>
  Array.from({ length: end - start }, (_, offset) => start + offset);

export interface WireItem {
  present: boolean;
  itemId?: number;
  itemCount?: number;
  nbtData?: { type: string; name: string; value: { Damage?: { type: string; value: number } } };
}

export function toWire(stack: Held): WireItem {
  if (!stack) return { present: false };
  const { id, maxDurability } = data.itemsByName[stack.name];
  const value = { Damage: { type: "int", value: stack.damage ?? 0 } };
  const nbtData = maxDurability ? { type: "compound", name: "", value } : undefined;
  return { present: true, itemId: id, itemCount: stack.count, nbtData };
}

export function fromWire({ itemId, itemCount, nbtData }: WireItem): Held {
  const item = itemId === undefined ? undefined : data.items[itemId];
  if (!item || !itemCount) return null;
  return { name: item.name, count: itemCount, damage: nbtData?.value.Damage?.value };
}

export const same = (one: Held, other: Held) =>
  one && other ? alike(one, other) && one.count === other.count : one === other;
