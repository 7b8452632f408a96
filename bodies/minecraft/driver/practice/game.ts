import { EventEmitter } from "node:events";
import type { Block } from "prismarine-block";
import type { Vec3 } from "vec3";
import { Blocks, chunkAt, inWorld } from "./blocks.ts";
import { seeded, type Random } from "./chance.ts";
import type { Creature, Entity } from "./entity.ts";
import type { Held } from "./items.ts";
import type { Player, Text } from "./player.ts";

interface Events {
  tick: [];
  /** Before they are told where they are. */
  arriving: [Player];
  /** At login and at respawn: their client has an empty world. */
  entered: [Player];
  left: [Player];
  moved: [Player, from: Vec3];
  added: [Entity];
  hurt: [Creature];
  died: [Creature, message: Text];
  block: [place: Vec3, before: Block];
  chat: [Player, text: string];
}

/** A player's right click on a block. */
export interface Click {
  player: Player;
  slot: number;
  place: Vec3;
  block: Block;
  face: string;
  /** How far up the block, from 0 to 1. */
  height: number;
}

/** Each returns whether it dealt with the click. */
type Handlers<Arguments extends unknown[]> = ((...args: Arguments) => boolean)[];

export interface Clock {
  time: number;
  setTime(time: number): void;
}

/** The state that the rules share, and the events by which they hear of one another. */
export class Game extends EventEmitter<Events> {
  readonly blocks: Blocks;
  readonly clock: Clock;
  readonly random: Random;
  readonly players = new Set<Player>();
  readonly entities = new Map<number, Entity>();
  /** What chests and furnaces hold, by place. */
  readonly containers = new Map<string, Held[]>();
  readonly blockUses: Handlers<[Click]> = [];
  readonly itemUsesOnBlocks: Handlers<[Click]> = [];
  ticks = 0;

  constructor(seed: number, clock: Clock) {
    super();
    this.setMaxListeners(0);
    [this.blocks, this.clock, this.random] = [new Blocks(seed), clock, seeded(seed)];
    this.on("tick", () => {
      this.ticks++;
      for (const entity of this.entities.values()) entity.age++;
    });
  }

  get spawn(): Vec3 {
    return this.blocks.surface(0, 0);
  }

  get isNight(): boolean {
    return this.clock.time >= 12_542 && this.clock.time < 23_460;
  }

  every(ticks: number, act: () => void): void {
    this.on("tick", () => {
      if (this.ticks % ticks === 0) act();
    });
  }

  all<Kind extends Entity>(kind: abstract new (...args: never[]) => Kind): Kind[] {
    return [...this.entities.values()].filter((entity) => entity instanceof kind) as Kind[];
  }

  add<Kind extends Entity>(entity: Kind): Kind {
    this.entities.set(entity.id, entity);
    this.emit("added", entity);
    return entity;
  }

  remove(entity: Entity): void {
    this.entities.delete(entity.id);
    entity.show("entity_destroy", { entityIds: [entity.id] });
    entity.viewers.clear();
  }

  nearestPlayer(point: Vec3, within: number): Player | undefined {
    const distance = (player: Player) => player.position.distanceTo(point);
    return [...this.players]
      .filter((player) => player.health > 0 && distance(player) <= within)
      .sort((one, other) => distance(one) - distance(other))[0];
  }

  tellAll(text: Text, sender?: string): void {
    for (const player of this.players) player.tell(text, sender);
  }

  /** Sends to the players whose clients hold this place. */
  sendAround(place: Vec3, name: string, fields: object): void {
    for (const player of this.players) {
      if (player.chunks.has(chunkAt(place))) player.send(name, fields);
    }
  }

  setBlock(place: Vec3, state: number): void {
    if (!inWorld(place)) return;
    const before = this.blocks.at(place);
    this.setBlockOnly(place, state);
    this.emit("block", place, before);
  }

  /** No rule hears of it, so nothing falls or breaks. */
  setBlockOnly(place: Vec3, state: number): void {
    if (!inWorld(place)) return;
    this.blocks.set(place, state);
    this.sendAround(place, "block_change", { location: place, type: state });
  }
}
