// Answers the body's requests, with whichever bot is in the game at the time.

import type { Bot } from "mineflayer";
import { apiDocs } from "./docs.ts";
import { reportDeaths } from "./game/deaths.ts";
import { listen } from "./game/hearing.ts";
import type { Occupant } from "./game/presence.ts";
import { Voice } from "./game/voice.ts";
import { inJob } from "./job.ts";
import type { Emit } from "./output.ts";
import { prepare } from "./plugins.ts";
import { RESPONSES } from "./responses.ts";
import { runCode, type RunRequest } from "./sandbox/run.ts";
import { Sandbox } from "./sandbox/sandbox.ts";
import { Senses } from "./senses/index.ts";
import { sightOf } from "./sight.ts";
import { oneLine } from "./text.ts";
import { Stopped, Turns, unlessAborted } from "./turns.ts";

const RUN_SECONDS = 600;
const RESPONSE_SECONDS = 60;
const AWAY = "The bot is not in the game.";

export type Request = { id: number } & (
  | { op: "docs" | "senses" | "sight" }
  | ({ op: "run"; seconds?: number | null } & RunRequest)
  | { op: "respond"; name: string }
  | { op: "abort"; target: number }
  | { op: "say"; text: string; player?: string | null }
  | { op: "command"; text: string }
);

/** All that lasts for one connection. */
interface Session {
  bot: Bot;
  voice: Voice;
  turns: Turns;
  senses: Senses;
  left: AbortController;
  ready: boolean;
}

export class Driver implements Occupant {
  readonly #emit: Emit;
  readonly #sandbox = new Sandbox();
  readonly #open = new Map<number, AbortController>();
  #session: Session | undefined;

  constructor(emit: Emit) {
    this.#emit = emit;
  }

  async enter(bot: Bot): Promise<void> {
    prepare(bot);
    const left = new AbortController();
    const senses = new Senses(bot, (now) => {
      if (session.ready) this.#emit({ event: "urgent", senses: now });
    });
    const [voice, turns] = [new Voice(bot, left.signal), new Turns(bot)];
    const session = (this.#session = { bot, voice, turns, senses, left, ready: false as boolean });
    // On a slow server the bot does better to play with the chunks that it has.
    const loaded = Promise.allSettled([bot.waitForChunksToLoad()]);
    // Words that come meanwhile are passed on once the bot can answer them.
    listen(bot, (heard) => {
      void loaded.then(() => setImmediate(() => this.#emit({ event: "chat", ...heard })));
    });
    bot.on("death", () => turns.stop("died"));
    reportDeaths(bot, (where, message) => this.#emit({ event: "died", where, message }));
    await loaded;
    session.ready = true;
  }

  leave(): void {
    this.#session?.left.abort(new Error(AWAY));
    this.#session?.turns.stop("left");
    this.#session = undefined;
  }

  async answer(request: Request): Promise<unknown> {
    const open = new AbortController();
    this.#open.set(request.id, open);
    try {
      return await this.#answer(request, open.signal);
    } finally {
      this.#open.delete(request.id);
    }
  }

  #answer(request: Request, aborted: AbortSignal): unknown {
    switch (request.op) {
      case "docs":
        return apiDocs();
      case "abort":
        return this.#open.get(request.target)?.abort(new Stopped("aborted"));
      case "senses":
        return this.#living().senses.read();
      case "sight":
        return sightOf(this.#playing().bot);
      case "say":
        return this.#playing().voice.say(request.text, request.player, aborted);
      case "command":
        return this.#playing().voice.command(request.text, aborted);
      case "respond":
        return this.#respond(request.name, aborted);
      case "run": {
        const { bot, voice, turns } = this.#playing();
        const onProgress = (done: unknown) =>
          this.#emit({ event: "progress", id: request.id, done });
        return turns.take(request.seconds ?? RUN_SECONDS, aborted, (signal) =>
          runCode(request, { bot, voice, sandbox: this.#sandbox, signal, onProgress }),
        );
      }
      default:
        throw new Error(
          `There is no request named ${oneLine(String((request as Request).op), 40)}.`,
        );
    }
  }

  #respond(name: string, aborted: AbortSignal): Promise<string> {
    const { bot, turns } = this.#living();
    if (!Object.hasOwn(RESPONSES, name)) throw new Error(`There is no response named ${name}.`);
    return turns.take(RESPONSE_SECONDS, aborted, (signal) => {
      const job = { signal, log: () => {}, progress: () => {}, alreadyDone: 0 };
      const response = inJob(job, () => RESPONSES[name](bot));
      return unlessAborted(response, signal);
    });
  }

  #playing(): Session {
    if (!this.#session?.ready) throw new Error(AWAY);
    return this.#session;
  }

  /** The dead have no reflexes. */
  #living(): Session {
    const session = this.#playing();
    if (!(session.bot.health > 0)) throw new Error(AWAY);
    return session;
  }
}
