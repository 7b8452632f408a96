import { setTimeout as sleep } from "node:timers/promises";
import type { Bot } from "mineflayer";
import type { ChatMessage } from "prismarine-chat";
import { oneLine } from "../text.ts";
import { legal, LONGEST_PIECE, piecesOf } from "./pieces.ts";

// Mojang's server forgives one message a second, and kicks a player who is ten ahead of that.
const MS_PER_PIECE = 1100;
const BURST = 6;
const LEAST_GAP_MS = 100;

const FIRST_ANSWER_MS = 2000;
const NEXT_ANSWER_MS = 300;
const MOST_ANSWER_LINES = 40;

/** All that the bot types, in order and paced. */
export class Voice {
  readonly #bot: Bot;
  readonly #left: AbortSignal;
  #queue: Promise<unknown> = Promise.resolve();
  #sentAt = -Infinity;
  #forgivenAt = 0;

  constructor(bot: Bot, left: AbortSignal) {
    this.#bot = bot;
    this.#left = left;
  }

  /** To everyone, or in a whisper to one player. */
  async say(text: string, player?: string | null, signal?: AbortSignal): Promise<void> {
    const header = player ? `/tell ${this.#nameOf(player)} ` : "";
    const pieces = piecesOf(text, LONGEST_PIECE - header.length);
    await this.#inTurn(async () => {
      for (const piece of pieces) await this.#send(header + piece, signal);
    });
  }

  /** The server's lines that follow a command. Nothing marks which of them answer it. */
  async command(text: string, signal: AbortSignal): Promise<string[]> {
    const line = "/" + legal(text).replace(/^\//, "");
    if (line === "/" || line.length > LONGEST_PIECE || /[\r\n]/.test(text.trim())) {
      throw new Error(`A command is one line of up to ${LONGEST_PIECE} characters.`);
    }
    return this.#inTurn(async () => {
      await this.#send(line, signal);
      return this.#answer();
    });
  }

  #answer(): Promise<string[]> {
    const lines: string[] = [];
    return new Promise((resolve) => {
      const finish = () => {
        this.#bot.off("message", hear);
        resolve(lines);
      };
      let quiet = setTimeout(finish, FIRST_ANSWER_MS);
      const hear = (message: ChatMessage, position: string) => {
        const line = oneLine(message.toString(), 500);
        // What players say meanwhile must not pass for the server's word.
        if (position !== "system" || !line || lines.length === MOST_ANSWER_LINES) return;
        lines.push(line);
        clearTimeout(quiet);
        quiet = setTimeout(finish, NEXT_ANSWER_MS);
      };
      this.#bot.on("message", hear);
    });
  }

  #nameOf(player: string): string {
    const name = Object.keys(this.#bot.players).find(
      (known) => known.toLowerCase() === player.toLowerCase() && /^[\w.*-]{1,32}$/.test(known),
    );
    if (!name) throw new Error(`${oneLine(player, 40)} is not in the game.`);
    return name;
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(work);
    this.#queue = Promise.allSettled([result]);
    return result;
  }

  async #send(line: string, signal?: AbortSignal): Promise<void> {
    const earliest = Math.max(
      this.#sentAt + LEAST_GAP_MS,
      this.#forgivenAt - (BURST - 1) * MS_PER_PIECE,
    );
    if (earliest > performance.now()) await sleep(earliest - performance.now());
    this.#left.throwIfAborted();
    signal?.throwIfAborted();
    this.#bot.chat(line);
    this.#sentAt = performance.now();
    this.#forgivenAt = Math.max(this.#forgivenAt, this.#sentAt) + MS_PER_PIECE;
  }
}
