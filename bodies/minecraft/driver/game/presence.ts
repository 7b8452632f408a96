// Keeps the bot in the game: finds the server, logs in, and comes back after every loss.

import type { Bot } from "mineflayer";
import type { Emit } from "../output.ts";
import { messageOf } from "../text.ts";
import { PortFinder } from "./lan.ts";
import { logIn } from "./login.ts";
import { type Address, LastingError, type Setup } from "./setup.ts";
import { checkedVersion, versionAt } from "./versions.ts";

const FIRST_WAIT_MS = 500;
/** Knocking at a closed port troubles nobody. Logging in again and again does. */
const KNOCK_MS = 2000;
const LONGEST_WAIT_MS = 30_000;
const SETTLED_MS = 30_000;

export interface Occupant {
  /** Called at the first spawn. `joined` is reported once this has settled. */
  enter(bot: Bot): Promise<void>;
  leave(): void;
}

export class Presence {
  readonly #setup: Setup;
  readonly #occupant: Occupant;
  readonly #emit: Emit;
  #lastReason = "";
  #wait = FIRST_WAIT_MS;

  constructor(setup: Setup, occupant: Occupant, emit: Emit) {
    this.#setup = setup;
    this.#occupant = occupant;
    this.#emit = emit;
  }

  /** Ends only by throwing a LastingError. */
  async keep(): Promise<never> {
    const { port, version, auth, username } = this.#setup;
    const chosen = version ? checkedVersion(version) : null;
    if (auth === "offline" && !/^\w{1,16}$/.test(username)) {
      throw new LastingError("A bot's name is up to 16 letters, digits and underscores.");
    }
    const finder = port === null ? new PortFinder(this.#setup, this.#notice) : null;
    let wake = () => {};
    finder?.on("found", () => wake());
    for (;;) {
      const pause = Promise.withResolvers<void>();
      wake = pause.resolve;
      const wasThere = await this.#tryEach(finder?.ports() ?? [port!], chosen);
      const timer = setTimeout(wake, wasThere ? this.#wait : KNOCK_MS);
      this.#wait = wasThere ? Math.min(2 * this.#wait, LONGEST_WAIT_MS) : FIRST_WAIT_MS;
      await pause.promise;
      clearTimeout(timer);
    }
  }

  /** Visits the first port that has a game, and says whether any had. */
  async #tryEach(ports: number[], chosen: string | null): Promise<boolean> {
    const { host } = this.#setup;
    let cause = "";
    for (const port of ports) {
      let version;
      try {
        version = await versionAt({ host, port }, chosen);
      } catch (error) {
        if (error instanceof LastingError) throw error;
        cause = unreachable(error);
        continue;
      }
      await this.#visit({ host, port }, version);
      return true;
    }
    this.#report(
      this.#setup.port === null
        ? `No world is open on ${host}. Start a server, or choose Open to LAN in the game.`
        : `No game at ${host}:${this.#setup.port}: ${cause}.`,
    );
    return false;
  }

  async #visit(address: Address, version: string): Promise<void> {
    const { bot, ended } = logIn(this.#setup, address, version, this.#notice);
    const entered = new Promise<void>((resolve) =>
      bot.once("spawn", () => resolve(this.#occupant.enter(bot))),
    );
    const refusal = await Promise.race([ended, entered]);
    if (!refusal) {
      this.#lastReason = "";
      this.#emit({ event: "joined", username: bot.username, version, ...address });
    }
    const since = performance.now();
    const error = await ended;
    // Packets that had already arrived must not bring a bot in with no connection.
    bot.removeAllListeners("spawn");
    this.#occupant.leave();
    if (error instanceof LastingError) throw error;
    if (performance.now() - since > SETTLED_MS) this.#wait = FIRST_WAIT_MS;
    const what = refusal ? "Could not join" : "Left";
    this.#report(`${what} ${address.host}:${address.port}: ${messageOf(error)}.`);
  }

  #report(reason: string): void {
    if (reason !== this.#lastReason) this.#emit({ event: "left", reason });
    this.#lastReason = reason;
  }

  readonly #notice = (text: string) => this.#emit({ event: "notice", text });
}

function unreachable(error: unknown): string {
  const { code } = error as NodeJS.ErrnoException;
  if (code === "ECONNREFUSED") return "nothing listens there";
  if (code === "ENOTFOUND" || code === "EAI_AGAIN") return "that host name is not known";
  return messageOf(error);
}
