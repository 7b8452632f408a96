import type { Bot } from "mineflayer";

const HEADWAY_BLOCKS = 2;
/** The pathfinder stands still while it thinks again, and between two blocks. */
const PAUSE_MS = 2000;

/** Notices a bot that tries to walk or dig and gets nowhere. */
export class Headway {
  readonly #bot: Bot;
  #anchor;
  #since = 0;
  #triedAt = -Infinity;

  constructor(bot: Bot) {
    this.#bot = bot;
    this.#anchor = bot.entity.position.clone();
    bot.on("physicsTick", () => this.#look());
    bot.on("diggingCompleted", () => this.#restart());
    bot.on("goal_reached", () => this.#restart());
  }

  get atWork(): boolean {
    return this.#bot.pathfinder.isMoving() || Boolean(this.#bot.targetDigBlock);
  }

  get stuckSeconds(): number {
    if (!this.atWork) return 0;
    this.#look();
    const target = this.#bot.targetDigBlock;
    const digMs = target ? this.#bot.digTime(target) : 0;
    const excused = Number.isFinite(digMs) ? digMs : 0;
    return Math.max(0, performance.now() - this.#since - excused) / 1000;
  }

  #look(): void {
    if (!this.atWork) return;
    const moved = this.#bot.entity.position.distanceTo(this.#anchor) >= HEADWAY_BLOCKS;
    if (moved || performance.now() - this.#triedAt > PAUSE_MS) this.#restart();
    this.#triedAt = performance.now();
  }

  #restart(): void {
    this.#anchor = this.#bot.entity.position.clone();
    this.#since = performance.now();
  }
}
