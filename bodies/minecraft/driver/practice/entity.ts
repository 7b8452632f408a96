import { randomUUID } from "node:crypto";
import { Vec3 } from "vec3";
import type { Blocks } from "./blocks.ts";
import { data, isSolid } from "./data.ts";

export type Packet = [name: string, fields: object];

/** A key and a type of the game's entity metadata. */
export type Field = readonly [key: number, type: number];
const FLAGS: Field = [0, 0];
export const FLAG = { burning: 0x01, sneaking: 0x02, sprinting: 0x08 };

/** Those below are flying-squid's, for players. */
let nextId = 1_000_000;

const toByte = (degrees: number) => (Math.floor((degrees * 256) / 360) << 24) >> 24;

export class Entity {
  readonly id: number;
  readonly uuid: string;
  readonly kind: string;
  readonly width: number;
  readonly height: number;
  position: Vec3;
  /** In blocks a tick. */
  velocity = new Vec3(0, 0, 0);
  yaw = 0;
  pitch = 0;
  onGround = false;
  age = 0;
  /** The connections to which it is shown. */
  readonly viewers = new Set<{ send(...packet: Packet): void }>();
  readonly #metadata = new Map<number, { key: number; type: number; value: unknown }>();
  #flags = 0;

  constructor(kind: string, position: Vec3, id = nextId++, uuid: string = randomUUID()) {
    [this.kind, this.position, this.id, this.uuid] = [kind, position, id, uuid];
    this.width = data.entitiesByName[kind].width ?? 0;
    this.height = data.entitiesByName[kind].height ?? 0;
  }

  /** What a client needs to begin showing it. */
  introduction(): Packet[] {
    const metadata = { entityId: this.id, metadata: [...this.#metadata.values()] };
    return [this.spawnPacket(), ["entity_metadata", metadata]];
  }

  protected spawnPacket(objectData = 1): Packet {
    return ["spawn_entity", { ...this.spawnFields(), objectUUID: this.uuid, objectData }];
  }

  protected spawnFields(): object {
    const type = data.entitiesByName[this.kind].id;
    return { ...this.placement(), type, velocity: this.wireVelocity() };
  }

  placement() {
    const { x, y, z } = this.position;
    const [yaw, pitch] = [toByte(this.yaw), toByte(this.pitch)];
    return { entityId: this.id, x, y, z, yaw, pitch, onGround: this.onGround };
  }

  wireVelocity(): Vec3 {
    return this.velocity.scaled(8000).floored();
  }

  /** Sends to those who see it. */
  show(name: string, fields: object): void {
    for (const viewer of this.viewers) viewer.send(name, fields);
  }

  /** Sends to those who see it and, if it is a player, to itself. */
  announce(name: string, fields: object): void {
    this.show(name, fields);
  }

  setField([key, type]: Field, value: unknown): void {
    if (this.#metadata.get(key)?.value === value) return;
    this.#metadata.set(key, { key, type, value });
    this.announce("entity_metadata", { entityId: this.id, metadata: [{ key, type, value }] });
  }

  hasFlag(flag: number): boolean {
    return (this.#flags & flag) !== 0;
  }

  setFlag(flag: number, on: boolean): void {
    if (this.hasFlag(flag) !== on) this.setField(FLAGS, (this.#flags ^= flag));
  }

  /** The places of the blocks that its body would reach into there. */
  cells(at = this.position): Vec3[] {
    const half = this.width / 2 - 0.001;
    const cells = [];
    for (let x = Math.floor(at.x - half); x < at.x + half; x++) {
      for (let z = Math.floor(at.z - half); z < at.z + half; z++) {
        for (let y = Math.floor(at.y + 0.001); y < at.y + this.height - 0.001; y++) {
          cells.push(new Vec3(x, y, z));
        }
      }
    }
    return cells;
  }

  fits(blocks: Blocks, at: Vec3): boolean {
    return !this.cells(at).some((cell) => isSolid(blocks.at(cell)));
  }

  /** One tick of motion, with every solid block a cube. Returns whether a wall was in the way. */
  move(blocks: Blocks, gravity: number): boolean {
    const { velocity } = this;
    const afloat = blocks.at(this.position.offset(0, this.height / 2, 0)).name === "water";
    velocity.y = afloat ? 0.04 : Math.max(-0.9, (velocity.y - gravity) * 0.98);
    const next = this.position.offset(0, velocity.y, 0);
    const free = this.fits(blocks, next);
    this.onGround = !free && velocity.y < 0;
    if (free) this.position = next;
    else velocity.y = 0;
    if (this.onGround) this.position.y = Math.floor(this.position.y + 0.001);

    let blocked = false;
    for (const axis of ["x", "z"] as const) {
      if (Math.abs(velocity[axis]) < 0.003) velocity[axis] = 0;
      if (velocity[axis] === 0) continue;
      const beside = this.position.clone();
      beside[axis] += velocity[axis];
      if (this.fits(blocks, beside)) this.position = beside;
      else [blocked, velocity[axis]] = [true, 0];
      velocity[axis] *= this.onGround || afloat ? 0.58 : 0.98;
    }
    return blocked;
  }
}

export const FULL_AIR = 300;

export class Creature extends Entity {
  health = 20;
  air = FULL_AIR;
  burningTicks = 0;
  /** For half a second after a blow, only a harder one tells. */
  lastBlow = { tick: -Infinity, damage: 0 };

  protected override spawnPacket(): Packet {
    const headPitch = this.placement().yaw;
    return ["spawn_entity_living", { ...this.spawnFields(), entityUUID: this.uuid, headPitch }];
  }

  get eyes(): Vec3 {
    return this.position.offset(0, this.height * 0.9, 0);
  }

  /** One tick of walking towards a point, jumping at whatever is in the way. */
  walk(blocks: Blocks, target: Vec3, speed: number): void {
    const way = target.minus(this.position);
    this.yaw = (Math.atan2(-way.x, way.z) * 180) / Math.PI;
    const length = Math.hypot(way.x, way.z);
    // One that was just knocked back is left to fly.
    if (length > speed && (this.onGround || Math.hypot(this.velocity.x, this.velocity.z) < speed)) {
      this.velocity.set((way.x / length) * speed, this.velocity.y, (way.z / length) * speed);
    }
    const blocked = this.move(blocks, 0.08);
    if (blocked && this.onGround) this.velocity.y = 0.52;
    else if (blocked && blocks.at(this.position).name === "water") {
      const bank = this.position.offset(0, 1, 0);
      if (this.fits(blocks, bank)) this.position = bank;
    }
  }
}
