// The pathfinder's rules for moving: quicker to consult than its own, and kind to what players built.

import type { Bot } from "mineflayer";
import pathfinder, { type Move, type SafeBlock } from "mineflayer-pathfinder";
import type { Item } from "prismarine-item";
import { Vec3 } from "vec3";
import { bestFood, carried, countOf } from "../../world/items.ts";
import { nameAt } from "../../world/scan.ts";
import { canFall, hurts, isDoor, isNatural, isWater } from "../../world/terrain.ts";
import { digMilliseconds, toolFor } from "./tools.ts";

const IMPASSABLE = 100;
/** Built with freely. */
const FILLER = ["dirt", "netherrack"];
/** Built with only as far as walks dug them up, since a recipe or a player may want the rest. */
const RUBBLE = ["granite", "diorite", "andesite", "tuff", "cobbled_deepslate", "cobblestone"];
/** May be a wall, or the bot's own scaffolding, so it is dug only if the way round is long. */
const LAST_RESORT = /^(cobblestone|cobbled_deepslate|.*_log)$/;

type Traits = Omit<Seen, "position">;
type Seen = Pick<
  SafeBlock,
  | "type"
  | "name"
  | "stateId"
  | "position"
  | "safe"
  | "physical"
  | "liquid"
  | "height"
  | "replaceable"
  | "climbable"
> & { canFall: boolean };

export interface Manner {
  /** Whether to dig and build on the way. */
  dig?: boolean;
  /** Items that must not be built with. */
  keep?: readonly string[];
}

export class Ground extends pathfinder.Movements {
  readonly #traits = new Map<number, Traits>();
  readonly #digCosts = new Map<number, number>();
  readonly #cameFrom = new WeakMap<Move, Move>();
  /** How much of each building block must be left when this walk ends. */
  #reserved = new Map<string, number>();
  #spoil = new Map<string, number>();

  constructor(bot: Bot) {
    super(bot);
    this.allowParkour = false;
    this.allowEntityDetection = false;
    this.placeCost = 2;
    Object.assign(this, { liquidCost: 3 });
    for (const block of bot.registry.blocksArray) {
      if (hurts(block)) this.blocksToAvoid.add(block.id);
      if (isWater(block)) this.liquids.add(block.id);
      if (canFall(block)) this.gravityBlocks.add(block.id);
      if (!isNatural(block) && !LAST_RESORT.test(block.name)) this.blocksCantBreak.add(block.id);
    }
  }

  beginWalk({ dig = true, keep = [] }: Manner): void {
    this.canDig = dig;
    // Sprinting burns food. A chase or a flight never digs, and is worth it while the game allows.
    this.allowSprinting = this.bot.food > (dig && !bestFood(this.bot) ? 14 : 6);
    this.#digCosts.clear();
    this.#reserved.clear();
    for (const name of keep) this.#spoil.delete(name);
    for (const name of [...FILLER, ...RUBBLE].filter((each) => dig && !keep.includes(each))) {
      const spare = FILLER.includes(name) ? Infinity : (this.#spoil.get(name) ?? 0);
      this.#reserved.set(name, Math.max(0, countOf(this.bot, [name]) - spare));
    }
  }

  /** Lets this walk build with everything, and says whether that adds anything. */
  spendReserves(): boolean {
    const any = [...this.#reserved.values()].some((count) => count > 0);
    for (const name of this.#reserved.keys()) this.#reserved.set(name, 0);
    return any;
  }

  endWalk(): void {
    for (const name of this.#reserved.keys()) this.#spoil.set(name, this.#spare(name));
  }

  #spare(name: string): number {
    return Math.max(0, countOf(this.bot, [name]) - (this.#reserved.get(name) ?? Infinity));
  }

  override countScaffoldingItems(): number {
    return [...this.#reserved.keys()].reduce((sum, name) => sum + this.#spare(name), 0);
  }

  override getScaffoldingItem(): Item | null {
    const name = [...this.#reserved.keys()].find((each) => this.#spare(each) > 0);
    return carried(this.bot).find((item) => item.name === name) ?? null;
  }

  /** The original builds a whole block, with biome and light, a hundred times for each cell. */
  override getBlock(from: Vec3, dx: number, dy: number, dz: number): SafeBlock {
    if (!from) return super.getBlock(from, dx, dy, dz);
    const position = new Vec3(
      Math.floor(from.x + dx),
      Math.floor(from.y + dy),
      Math.floor(from.z + dz),
    );
    if (!this.bot.world.getColumnAt(position)) return super.getBlock(from, dx, dy, dz);
    const stateId = this.bot.world.getBlockStateId(position);
    const traits = this.#traits.get(stateId) ?? this.#learn(position, stateId);
    const seen: Seen = { ...traits, position, height: position.y + traits.height };
    return seen as unknown as SafeBlock;
  }

  #learn(position: Vec3, stateId: number): Traits {
    const block = super.getBlock(position, 0, 0, 0);
    // A walk opens a door when it comes up against one.
    const door = isDoor(block);
    const traits = {
      type: block.type,
      name: block.name,
      stateId,
      safe: block.safe || door,
      physical: block.physical && !door && !hurts(block),
      liquid: block.liquid,
      // A swimmer climbs out from the water's surface, not from its bed.
      height: door ? 0 : isWater(block) ? 1 : block.height - position.y,
      replaceable: block.replaceable,
      climbable: block.climbable,
      canFall: canFall(block),
    };
    this.#traits.set(stateId, traits);
    return traits;
  }

  override safeOrBreak(block: SafeBlock, toBreak: Vec3[] = []): number {
    if (block.safe) return 0;
    if (!this.safeToBreak(block)) return IMPASSABLE;
    toBreak.push(block.position);
    let cost = this.#digCosts.get(block.type);
    if (cost === undefined) {
      const whole = this.bot.blockAt(block.position)!;
      cost = 1 + (3 * digMilliseconds(whole, toolFor(this.bot, whole))) / 1000;
      if (LAST_RESORT.test(block.name)) cost += 12;
      // Digging an ore with the wrong tool destroys it.
      if (block.name.endsWith("_ore")) cost += 2;
      this.#digCosts.set(block.type, cost);
    }
    return cost;
  }

  /** The search forgets what it has dug, and would plan a stair that stands on its own hollow. */
  override getNeighbors(node: Move): Move[] {
    const dug: Move[] = [];
    let step: Move | undefined = node;
    for (let back = 0; step && back < 4; back++, step = this.#cameFrom.get(step)) {
      dug.push(...step.toBreak);
    }
    const hollow = ({ x, y, z }: Move) =>
      dug.some((cell) => cell.x === x && cell.y === y - 1 && cell.z === z);
    const moves = super.getNeighbors(node).filter((move) => move.toPlace.length || !hollow(move));
    for (const move of moves) if (dug.length || move.toBreak.length) this.#cameFrom.set(move, node);
    return [...moves, ...this.#swimUp(node)];
  }

  /** Without this, no path starts from under water. */
  #swimUp(node: Move): Move[] {
    const { x, y, z, remainingBlocks } = node;
    const above = (up: number) => this.getBlock(new Vec3(x, y, z), 0, up, 0);
    if (!isWater(above(0)) || !isWater(above(1)) || !above(2).safe) return [];
    // The library does not export its class of moves.
    const Step = node.constructor as new (...fields: number[]) => Move;
    return [new Step(x, y + 1, z, remainingBlocks, 1)];
  }
}

export function groundOf(bot: Bot): Ground {
  return bot.pathfinder.movements as Ground;
}

/** The pathfinder takes a door for something to stand on top of. Its key still names the cell. */
export function leadThroughDoors(bot: Bot, path: Move[]): void {
  for (const move of path) {
    const [x, y, z] = move.hash.split(",").map(Number);
    if (!isDoor({ name: nameAt(bot, new Vec3(x, y, z)) })) continue;
    Object.assign(move, { x: x + 0.5, y, z: z + 0.5 });
  }
}
