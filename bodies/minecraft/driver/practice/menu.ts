/** A window, kept in step with its client as Mojang's server does: by state number and difference. */
import { fromWire, range, same, toWire, type Held, type Stack, type WireItem } from "./items.ts";
import { SLOT, type Player } from "./player.ts";

export interface Slot {
  items: Held[];
  index: number;
  accepts?(stack: Stack): boolean;
  limit?: number;
  /** A crafting result, which is taken whole or not at all. */
  whole?: boolean;
  onChange?(menu: Menu): void;
  onTake?(menu: Menu): void;
}

export interface Layout {
  slots: Slot[];
  /** The slots to which a shift-click sends a stack, in order. */
  route(from: number, stack: Stack): number[];
  /** The block that it belongs to. */
  place?: string;
  /** A furnace's flame and arrow. */
  gauges?(): number[];
  onClose?(menu: Menu): void;
}

export const slotsOf = (items: Held[], start = 0, end = items.length): Slot[] =>
  range(start, end).map((index) => ({ items, index }));

/** The 36 slots at the foot of every window. */
export const packOf = (player: Player) => slotsOf(player.slots, SLOT.pack, SLOT.offHand);

/** Shift-clicks in a pack that starts at this slot: from the hotbar up, or from above to it. */
export const acrossPack = (start: number, from: number) =>
  from < start + 27 ? range(start + 27, start + 36) : range(start, start + 27);

export class Menu {
  readonly id: number;
  readonly player: Player;
  readonly layout: Layout;
  carried: Held = null;
  drag: { button: number; slots: Set<number> } | null = null;
  stateId = 0;
  /** What the client is believed to show. */
  #shown: Held[] = [];
  #shownCarried: Held = null;
  #shownGauges: number[] = [];

  constructor(id: number, player: Player, layout: Layout) {
    [this.id, this.player, this.layout] = [id, player, layout];
  }

  get(number: number): Held {
    const { items, index } = this.layout.slots[number];
    return items[index];
  }

  set(number: number, stack: Held): void {
    const slot = this.layout.slots[number];
    slot.items[slot.index] = stack;
    slot.onChange?.(this);
  }

  /** Notes what the client says that its click did. */
  believe(changes: { location: number; item: WireItem }[], carried: WireItem): void {
    for (const { location, item } of changes) {
      if (location in this.#shown) this.#shown[location] = fromWire(item);
    }
    this.#shownCarried = fromWire(carried);
  }

  /** The client keeps what it saw of the pack in a window that has closed. */
  inherit(closed: Menu): void {
    closed.layout.slots.forEach(({ items, index }, number) => {
      if (items === this.player.slots) this.#shown[index] = closed.#shown[number];
    });
  }

  sendSlot(slot: number): void {
    const item = toWire((this.#shown[slot] = this.get(slot)));
    this.player.send("set_slot", { windowId: this.id, stateId: this.#nextState(), slot, item });
  }

  sendAll(): void {
    this.#shown = this.layout.slots.map((_, number) => this.get(number));
    this.player.send("window_items", {
      windowId: this.id,
      stateId: this.#nextState(),
      items: this.#shown.map(toWire),
      carriedItem: toWire((this.#shownCarried = this.carried)),
    });
    this.#shownGauges = [];
    this.sendChanges();
  }

  sendChanges(): void {
    this.#shown.forEach((shown, slot) => {
      if (!same(shown, this.get(slot))) this.sendSlot(slot);
    });
    if (!same(this.#shownCarried, this.carried)) {
      const item = toWire((this.#shownCarried = this.carried));
      this.player.send("set_slot", { windowId: -1, stateId: this.#nextState(), slot: -1, item });
    }
    this.layout.gauges?.().forEach((value, property) => {
      if (value === this.#shownGauges[property]) return;
      this.#shownGauges[property] = value;
      this.player.send("craft_progress_bar", { windowId: this.id, property, value });
    });
  }

  #nextState(): number {
    return (this.stateId = (this.stateId + 1) & 0x7fff);
  }
}
