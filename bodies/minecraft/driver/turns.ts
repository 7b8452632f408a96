// The bot does one job at a time. Whatever ends a job also stops the bot.

import type { Bot } from "mineflayer";
import { halt } from "./plugins.ts";

const WHY = {
  aborted: "It was interrupted",
  deadline: "Its time ran out",
  died: "The bot died",
  left: "The bot lost its connection to the game",
};

export class Stopped extends Error {
  readonly kind: keyof typeof WHY;

  constructor(kind: keyof typeof WHY) {
    super(`${WHY[kind]}.`);
    this.kind = kind;
  }
}

/** Longer timers fire at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export class Turns {
  readonly #bot: Bot;
  #current: AbortController | undefined;

  constructor(bot: Bot) {
    this.#bot = bot;
  }

  /** Stops the job before, and does `work` until it ends, time is up or `aborted` fires. */
  async take<T>(
    seconds: number,
    aborted: AbortSignal,
    work: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    this.stop("aborted");
    const turn = (this.#current = new AbortController());
    const end = (kind: Stopped["kind"]) => {
      if (this.#current === turn) this.stop(kind);
    };
    const timer = setTimeout(end, Math.min(seconds * 1000, LONGEST_TIMER_MS), "deadline");
    aborted.addEventListener("abort", () => end("aborted"));
    try {
      return await work(turn.signal);
    } finally {
      clearTimeout(timer);
      end("aborted");
    }
  }

  stop(kind: Stopped["kind"]): void {
    const turn = this.#current;
    if (!turn) return;
    this.#current = undefined;
    turn.abort(new Stopped(kind));
    halt(this.#bot);
  }
}

/** The promise's outcome, or the signal's reason if that comes first. */
export function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const stop = () => reject(signal.reason);
    if (signal.aborted) stop();
    signal.addEventListener("abort", stop);
    void promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", stop));
  });
}
