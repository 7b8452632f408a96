// The state that reflexes are decided on. It is read ten times a second, so it searches nothing.

import type { Bot } from "mineflayer";
import type { Entity } from "prismarine-entity";
import {
  distanceTo,
  dropName,
  isDrop,
  isHostile,
  isInHand,
  isPrey,
  isWanted,
  threatens,
} from "../world/creatures.ts";
import { getNearbyEntities, shouldPlaceTorch } from "../world/index.ts";
import { bestFood, countOf } from "../world/items.ts";
import { isAlight, keepBodyTrue, oxygenOf, surroundingsOf } from "./body.ts";
import { Headway } from "./headway.ts";

const FAR = 16;
const NEAR = 8;
/** Each costs a ray, and a mob farm behind a wall holds hundreds. */
const MOST_HOSTILES_TESTED = 8;

export type Reading = ReturnType<Senses["read"]>;

const rounded = (value: number) => Math.round(value * 100) / 100;
const secondsSince = (time: number) => rounded((performance.now() - time) / 1000);

export class Senses {
  readonly #bot: Bot;
  readonly #onUrgent: (reading: Reading) => void;
  readonly #headway: Headway;
  readonly #seenAt = new WeakMap<Entity, number>();
  readonly #near = new WeakSet<Entity>();
  #hurt: { at: number; damage: number } | undefined;
  #isPushing = false;

  constructor(bot: Bot, onUrgent: (reading: Reading) => void) {
    this.#bot = bot;
    this.#onUrgent = onUrgent;
    this.#headway = new Headway(bot);
    keepBodyTrue(bot);
    this.#watchBody();
    this.#watchSurroundings();
  }

  read() {
    const bot = this.#bot;
    const entities = getNearbyEntities(bot, FAR);
    const within = (blocks: number) => entities.filter((it) => distanceTo(bot, it) <= blocks);
    const hostile = entities
      .filter((it) => isHostile(it) && !isInHand(bot, it))
      .slice(0, MOST_HOSTILES_TESTED)
      .find((it) => threatens(bot, it));
    const prey = within(NEAR).find((it) => isPrey(bot, it));
    const drop = within(NEAR).find((it) => isDrop(it) && isWanted(it));
    const player = entities.find((it) => it.type === "player");
    return {
      health: bot.health,
      food: bot.food,
      oxygen: oxygenOf(bot),
      ...surroundingsOf(bot),
      hurt_seconds_ago: this.#hurt ? secondsSince(this.#hurt.at) : null,
      last_damage: this.#hurt?.damage ?? 0,
      has_food: bestFood(bot) !== undefined,
      has_torch: countOf(bot, ["torch"]) > 0,
      needs_torch: shouldPlaceTorch(bot),
      hostile: hostile ? this.#describe(hostile) : null,
      prey: prey ? this.#describe(prey) : null,
      drop: drop ? { ...this.#describe(drop), seconds: secondsSince(this.#firstSeen(drop)) } : null,
      free_slots: bot.inventory.emptySlotCount(),
      player_distance: player ? rounded(distanceTo(bot, player)) : null,
      at_work: this.#headway.atWork,
      stuck_seconds: rounded(this.#headway.stuckSeconds),
    };
  }

  #describe(entity: Entity) {
    const name = (isDrop(entity) ? dropName(entity) : undefined) ?? entity.name ?? "unknown";
    return { name, distance: rounded(distanceTo(this.#bot, entity)) };
  }

  #firstSeen(entity: Entity): number {
    if (!this.#seenAt.has(entity)) this.#seenAt.set(entity, performance.now());
    return this.#seenAt.get(entity)!;
  }

  #watchBody(): void {
    const bot = this.#bot;
    // The first spawn comes just before the first word of health.
    let health = bot.health ?? 0;
    let last = "";
    const pushIfChanged = () => {
      const now = [bot.health, bot.food, oxygenOf(bot), isAlight(bot)].join();
      if (now !== last) this.#push();
      last = now;
    };
    bot.on("health", () => {
      if (bot.health < health) this.#hurt = { at: performance.now(), damage: health - bot.health };
      if (bot.health <= 0) this.#hurt = undefined;
      health = bot.health;
      pushIfChanged();
    });
    bot.on("entityUpdate", (entity) => void (entity === bot.entity && pushIfChanged()));
    bot.on("forcedMove", () => this.#push());
  }

  #watchSurroundings(): void {
    const bot = this.#bot;
    const pushIfNewlyNear = (entity: Entity) => {
      if (!isHostile(entity)) return;
      if (distanceTo(bot, entity) > NEAR) this.#near.delete(entity);
      else if (!this.#near.has(entity)) {
        this.#near.add(entity);
        this.#push();
      }
    };
    bot.on("entityMoved", pushIfNewlyNear);
    bot.on("entitySpawn", (entity) => {
      this.#firstSeen(entity);
      if (isHostile(entity) && distanceTo(bot, entity) <= FAR) this.#push();
    });
    bot.on("blockUpdate", (_old, block) => {
      const { x, y, z } = block.position.offset(0.5, 0, 0.5).subtract(bot.entity.position);
      if (Math.abs(x) < 0.8 && Math.abs(z) < 0.8 && y > -1 && y < 1.8) this.#push();
    });
  }

  /** Once for all the packets that came together. */
  #push(): void {
    if (this.#isPushing) return;
    this.#isPushing = true;
    queueMicrotask(() => {
      this.#isPushing = false;
      if (this.#bot.health > 0) this.#onUrgent(this.read());
    });
  }
}
