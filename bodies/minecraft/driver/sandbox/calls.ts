// Answers the calls of one run, and keeps the score of its skills.

import type { Bot } from "mineflayer";
import { API, type ApiFunction } from "../api.ts";
import type { Voice } from "../game/voice.ts";
import { inJob, type Job } from "../job.ts";
import { ONCE } from "../skills/index.ts";
import { messageOf, oneLine } from "../text.ts";
import type { Ledger, Outcome } from "./ledger.ts";
import { Logbook } from "./logbook.ts";
import type { Served } from "./sandbox.ts";
import { isBlock, isEntity, isVec3, position, Values } from "./values.ts";
import { viewsOf } from "./views.ts";

const MOST_FAILURES_IN_A_ROW = 10;
/** Code works out places and amounts from these. Taken up again, it must get the same ones. */
const ANCHORS = new Set([
  "world.getPosition",
  "world.getNearestFreeSpace",
  "world.getInventoryCounts",
]);
/** A block placed here does not fix one that is missing there. */
const AIMS = new Set(["x", "y", "z", "username"]);
const TAKES_TIME = new Set(["sleep", "chat"]);

export class Calls {
  readonly logbook = new Logbook();
  /** The skill that is running, for the report of a run that was stopped. */
  running: { text: string; settled: Promise<unknown> } | undefined;
  readonly #bot: Bot;
  readonly #ledger: Ledger;
  readonly #signal: AbortSignal;
  readonly #values: Values;
  readonly #views: Map<string, (...args: never[]) => unknown>;
  /** By skill, first argument and aim, so that a later success can fix one. */
  readonly #failures = new Map<string, string>();
  #failuresInARow = 0;

  constructor(bot: Bot, voice: Voice, ledger: Ledger, signal: AbortSignal) {
    this.#bot = bot;
    this.#ledger = ledger;
    this.#signal = signal;
    this.#values = new Values(bot);
    this.#views = new Map(Object.entries(viewsOf(bot, voice)));
  }

  get unmended(): string[] {
    return [...this.#failures.values()];
  }

  async serve(call: string): Promise<Served> {
    let acted = false;
    let answer;
    try {
      const [name, packed] = JSON.parse(call) as [string, unknown[]];
      const args = this.#values.unpack(packed) as unknown[];
      const target = API.get(name);
      acted = target?.isSkill ?? TAKES_TIME.has(name);
      const value = await inJob(this.#job(), () => {
        if (!target) return this.#views.get(name)?.(...(args as never[]));
        if (target.isSkill) return this.#useSkill(target, args, call);
        return ANCHORS.has(name) ? this.#anchor(target, args, call) : this.#invoke(target, args);
      });
      answer = JSON.stringify({ ...this.#values.pack(value), acted });
    } catch (error) {
      answer = JSON.stringify({ error: messageOf(error), acted });
    }
    if (this.#failuresInARow < MOST_FAILURES_IN_A_ROW) return { answer, acted };
    const error = `${MOST_FAILURES_IN_A_ROW} calls in a row failed, so the code was stopped.`;
    return { ending: { error: `${error} ${this.unmended.at(-1)}` } };
  }

  #job(changes: Partial<Job> = {}): Job {
    const log = (text: string) => this.logbook.add(text);
    return { signal: this.#signal, log, progress: () => {}, alreadyDone: 0, ...changes };
  }

  async #invoke(target: ApiFunction, given: unknown[]): Promise<unknown> {
    const args = asMeant(target, given);
    try {
      return await target.call(...(target.takesBot ? [this.#bot, ...args] : args));
    } catch (error) {
      if (!(error instanceof TypeError)) throw error;
      throw new Error(`Check the arguments. It is written ${target.usage}. (${error.message})`, {
        cause: error,
      });
    }
  }

  async #anchor(target: ApiFunction, args: unknown[], call: string): Promise<unknown> {
    const entry = this.#ledger.claim(call);
    if (entry.outcome) return this.#values.unpack(entry.outcome.answer);
    const answer = await this.#invoke(target, args);
    this.#ledger.note(entry, answer);
    return answer;
  }

  async #useSkill(skill: ApiFunction, args: unknown[], call: string): Promise<unknown> {
    const text = `${skill.name}(${args.slice(0, 6).map(brief).join(", ")})`;
    const score = (why: string | undefined) => {
      const aim = asMeant(skill, args).filter((_, at) => !at || AIMS.has(skill.parameters[at]));
      const key = [skill.name, ...aim.map(brief)].join(" ");
      this.#failures.delete(key);
      if (why !== undefined) this.#failures.set(key, `${text} failed: ${why}`);
      this.#failuresInARow = why === undefined ? 0 : this.#failuresInARow + 1;
    };
    const settled = this.#perform(skill, args, call, text);
    this.running = { text, settled };
    try {
      const { answer, why } = await settled;
      score(why);
      return answer;
    } catch (error) {
      score(messageOf(error));
      throw error;
    } finally {
      if (!this.#signal.aborted) this.running = undefined;
    }
  }

  async #perform(
    skill: ApiFunction,
    args: unknown[],
    call: string,
    text: string,
  ): Promise<Outcome> {
    const entry = ONCE.has(skill.name.split(".")[1]) ? this.#ledger.claim(call) : undefined;
    if (entry?.outcome) {
      this.logbook.add(entry.outcome.why ?? `${text} was done before the interruption.`);
      return entry.outcome;
    }
    let lastWords = "it gave no reason.";
    const job = this.#job({
      alreadyDone: entry?.count ?? 0,
      progress: (count) => entry && this.#ledger.update(entry, { count }),
      log: (line) => {
        lastWords = oneLine(line, 400);
        this.logbook.add(line);
      },
    });
    const answer = await inJob(job, () => this.#invoke(skill, args));
    const outcome = { answer, why: answer === false ? lastWords : undefined };
    // A false that the halt itself caused must not stand as the skill's answer.
    if (answer === false) this.#signal.throwIfAborted();
    if (entry) this.#ledger.update(entry, { outcome });
    return outcome;
  }
}

/** Models pass a thing where its coordinates or its name are asked for. */
function asMeant({ parameters }: ApiFunction, given: unknown[]): unknown[] {
  const args: unknown[] = [];
  for (const arg of given) {
    const wanted = parameters[args.length] ?? "";
    const isThing = isBlock(arg) || isEntity(arg);
    if (wanted === "x" && (isThing || isVec3(arg))) args.push(...position(arg).toArray());
    else if (isThing && /(name|type)$/i.test(wanted)) args.push(nameOf(arg));
    else args.push(arg);
  }
  return args;
}

function nameOf(thing: { name?: string; username?: string }): string | undefined {
  return thing.username ?? thing.name;
}

function brief(arg: unknown): string {
  if (isBlock(arg) || isEntity(arg)) return String(nameOf(arg));
  if (isVec3(arg)) return String(arg.floored());
  if (typeof arg === "number") return String(Math.round(arg * 10) / 10);
  if (typeof arg === "string") return JSON.stringify(oneLine(arg, 40));
  return typeof arg === "object" && arg !== null ? "…" : String(arg);
}
