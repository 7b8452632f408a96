import type { Client } from "minecraft-protocol";
import { Vec3 } from "vec3";
import { Creature, type Packet } from "./entity.ts";
import { emptySlots, range, stow, toWire, withCount, worn } from "./items.ts";
import type { Held, Stack } from "./items.ts";
import type { Menu } from "./menu.ts";

/** Slots are numbered as in the player's own window. */
export const SLOT = { head: 5, pack: 9, hotbar: 36, offHand: 45, count: 46 };
const PICKUP_ORDER = [...range(SLOT.hotbar, SLOT.offHand), ...range(SLOT.pack, SLOT.hotbar)];
const KEEP_LOOKING = 0x18;

/** A chat component. */
export type Text = string | { text?: string; translate?: string; with?: Text[]; color?: string };
export const NOBODY = "00000000-0000-0000-0000-000000000000";

export class Player extends Creature {
  readonly client: Client;
  readonly name: string;
  readonly slots = emptySlots(SLOT.count);
  readonly chunks = new Set<string>();
  /** The open window, which is their own when no other is. */
  menu: Menu | null = null;
  selected = 0;
  food = 20;
  saturation = 5;
  exhaustion = 0;
  fallen = 0;
  eating: { slot: number; name: string; ticksLeft: number } | null = null;
  bed: Vec3 | null = null;
  /** Their moves count for nothing until they confirm this teleport. */
  awaitedTeleport: number | null = null;
  #teleports = 0;

  constructor(client: Client, id: number, position: Vec3) {
    super("player", position, id, client.uuid);
    this.client = client;
    this.name = client.username;
  }

  send(name: string, fields: object): void {
    this.client.write(name, fields);
  }

  /** Hears one kind of packet, while they live. */
  on<Fields>(name: string, handle: (fields: Fields) => void): void {
    this.client.on(name, (fields: Fields) => {
      if (this.health > 0) handle(fields);
    });
  }

  override announce(name: string, fields: object): void {
    this.show(name, fields);
    this.send(name, fields);
  }

  protected override spawnPacket(): Packet {
    return ["named_entity_spawn", { ...this.placement(), playerUUID: this.uuid }];
  }

  override introduction(): Packet[] {
    return [...super.introduction(), ["entity_equipment", this.equipment()]];
  }

  equipment(): object {
    const shown = [this.hand(), SLOT.offHand, ...range(SLOT.head, SLOT.pack).reverse()];
    const equipments = shown.map((index, slot) => ({ slot, item: toWire(this.slots[index]) }));
    return { entityId: this.id, equipments };
  }

  tell(text: Text, sender = NOBODY): void {
    this.send("chat", {
      message: JSON.stringify(text),
      position: sender === NOBODY ? 1 : 0,
      sender,
    });
  }

  kick(reason: Text): void {
    // A server's client takes the text to show as well, which its type leaves out.
    const client: { end(summary: string, shown: string): void } = this.client;
    client.end("Kicked", JSON.stringify(reason));
  }

  sendHealth(): void {
    const { health, food, saturation } = this;
    this.send("update_health", { health, food, foodSaturation: saturation });
  }

  teleport(position: Vec3): void {
    [this.position, this.fallen] = [position.clone(), 0];
    const teleportId = (this.awaitedTeleport = ++this.#teleports);
    const look = { yaw: 0, pitch: 0, flags: KEEP_LOOKING };
    this.send("position", { ...position, ...look, teleportId, dismountVehicle: false });
  }

  get gaze(): Vec3 {
    const [yaw, pitch] = [(this.yaw * Math.PI) / 180, (this.pitch * Math.PI) / 180];
    const level = Math.cos(pitch);
    return new Vec3(-Math.sin(yaw) * level, -Math.sin(pitch), Math.cos(yaw) * level);
  }

  /** The slot of a hand, by the protocol's number for it. */
  hand(which = 0): number {
    return which === 0 ? SLOT.hotbar + this.selected : SLOT.offHand;
  }

  get held(): Held {
    return this.slots[this.hand()];
  }

  /** Returns what there was no room for. */
  receive(stack: Stack): Held {
    return stow(this.slots, PICKUP_ORDER, stack);
  }

  spend(slot: number): void {
    const stack = this.slots[slot];
    this.slots[slot] = stack && withCount(stack, stack.count - 1);
  }

  wear(slot: number, uses = 1): void {
    const stack = this.slots[slot];
    this.slots[slot] = stack && worn(stack, uses);
  }
}
