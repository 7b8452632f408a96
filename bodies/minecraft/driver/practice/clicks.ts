/** What each kind of click does in a window. */
import { alike, range, stackSize, withCount, type Held, type Stack } from "./items.ts";
import type { Menu } from "./menu.ts";
import { SLOT } from "./player.ts";

const OUTSIDE = -999;
const MODE = { pickUp: 0, shift: 1, swap: 2, throw: 4, drag: 5, gather: 6 };
const OFF_HAND_BUTTON = 40;

/** Returns the stacks that were thrown out. */
export function click(menu: Menu, mode: number, slot: number, button: number): Stack[] {
  let thrown: Held = null;
  const inside = slot in menu.layout.slots;
  if (mode === MODE.drag) drag(menu, slot, button);
  else if (menu.drag) menu.drag = null;
  else if (slot === OUTSIDE && mode <= MODE.shift && menu.carried) {
    thrown = withCount(menu.carried, button === 0 ? menu.carried.count : 1);
    menu.carried = withCount(menu.carried, button === 0 ? 0 : menu.carried.count - 1);
  } else if (!inside) return [];
  else if (mode === MODE.pickUp) pickUp(menu, slot, button === 0);
  else if (mode === MODE.shift) return shift(menu, slot);
  else if (mode === MODE.swap) swap(menu, slot, button);
  else if (mode === MODE.gather) gather(menu);
  else if (mode === MODE.throw && !menu.carried) thrown = take(menu, slot, button === 0 ? 1 : 64);
  return thrown ? [thrown] : [];
}

function roomFor(menu: Menu, slot: number, stack: Stack): number {
  const { accepts, limit = 64 } = menu.layout.slots[slot];
  const present = menu.get(slot);
  if (accepts?.(stack) === false || (present && !alike(present, stack))) return 0;
  return Math.min(limit, stackSize(stack)) - (present?.count ?? 0);
}

/** Returns what is left of the stack. */
function put(menu: Menu, slot: number, stack: Stack, most = stack.count): Held {
  const moved = Math.min(most, stack.count, roomFor(menu, slot, stack));
  if (moved > 0) menu.set(slot, withCount(stack, (menu.get(slot)?.count ?? 0) + moved));
  return withCount(stack, stack.count - moved);
}

function take(menu: Menu, slot: number, most: number): Held {
  const present = menu.get(slot);
  if (!present) return null;
  const { whole, onTake } = menu.layout.slots[slot];
  const count = whole ? present.count : Math.min(most, present.count);
  menu.set(slot, withCount(present, present.count - count));
  onTake?.(menu);
  return withCount(present, count);
}

function pickUp(menu: Menu, slot: number, left: boolean): void {
  const [present, { carried }] = [menu.get(slot), menu];
  const { accepts, limit = 64 } = menu.layout.slots[slot];
  if (!carried) {
    if (present) menu.carried = take(menu, slot, Math.ceil(present.count / (left ? 1 : 2)));
  } else if (accepts?.(carried) === false) {
    if (present && alike(present, carried) && present.count + carried.count <= stackSize(carried)) {
      take(menu, slot, present.count);
      menu.carried = withCount(carried, carried.count + present.count);
    }
  } else if (!present || alike(present, carried)) {
    menu.carried = put(menu, slot, carried, left ? carried.count : 1);
  } else if (carried.count <= limit) {
    menu.carried = present;
    menu.set(slot, carried);
  }
}

function shift(menu: Menu, slot: number): Stack[] {
  const first = menu.get(slot);
  // A crafting result fills again, and is taken for as long as it does.
  for (let stack = first; first && stack && alike(first, stack); stack = menu.get(slot)) {
    const route = menu.layout.route(slot, stack);
    let left: Held = stack;
    for (const target of [...route.filter((target) => menu.get(target)), ...route]) {
      left = left && put(menu, target, left);
    }
    if (left?.count === stack.count) break;
    take(menu, slot, stack.count - (left?.count ?? 0));
    if (left && menu.layout.slots[slot].whole) return [left];
  }
  return [];
}

function swap(menu: Menu, slot: number, button: number): void {
  if (button !== OFF_HAND_BUTTON && !(button >= 0 && button < 9)) return;
  const { slots } = menu.player;
  const other = button === OFF_HAND_BUTTON ? SLOT.offHand : SLOT.hotbar + button;
  const [incoming, { accepts, limit = 64 }] = [slots[other], menu.layout.slots[slot]];
  if (incoming && (accepts?.(incoming) === false || incoming.count > limit)) return;
  slots[other] = take(menu, slot, 64);
  if (incoming) menu.set(slot, incoming);
}

function gather(menu: Menu): void {
  for (const slot of range(0, menu.layout.slots.length)) {
    const [present, { carried }] = [menu.get(slot), menu];
    if (!carried || !present || !alike(present, carried) || menu.layout.slots[slot].whole) continue;
    const taken = take(menu, slot, stackSize(carried) - carried.count);
    menu.carried = withCount(carried, carried.count + (taken?.count ?? 0));
  }
}

function drag(menu: Menu, slot: number, code: number): void {
  const [stage, button] = [["start", "add", "end"][code & 3], code >> 2];
  const { carried, drag } = menu;
  if (!carried) menu.drag = null;
  else if (stage === "start") menu.drag = { button, slots: new Set() };
  else if (drag && stage === "add") {
    const fits = slot in menu.layout.slots && roomFor(menu, slot, carried) > 0;
    if (fits && drag.slots.size < carried.count) drag.slots.add(slot);
  } else if (drag) {
    const share = drag.button === 0 ? Math.floor(carried.count / drag.slots.size) : 1;
    for (const slot of drag.slots) menu.carried &&= put(menu, slot, menu.carried, share);
    menu.drag = null;
  }
}
