// What every skill is made of: waits that end with the job, and failure as a logged `false`.

import { setTimeout as delay } from "node:timers/promises";
import type { Bot } from "mineflayer";
import { Vec3 } from "vec3";
import { currentJob } from "../../job.ts";
import { Failure } from "../../world/names.ts";

export const TICK_MS = 50;

/** Runs a skill's work, and logs either what it did or why it failed. */
export async function attempt(work: () => Promise<string>): Promise<boolean> {
  const job = currentJob();
  job.signal.throwIfAborted();
  const [done, text] = await outcome(work);
  job.log(text);
  return done;
}

export async function outcome(work: () => Promise<string>): Promise<[boolean, string]> {
  try {
    return [true, await work()];
  } catch (error) {
    checkAborted();
    if (error instanceof Failure) return [false, error.message];
    throw error;
  }
}

/** Whether a piece of work that may well fail succeeded. */
export async function managed(work: Promise<unknown>): Promise<boolean> {
  const [done] = await outcome(() => work.then(() => ""));
  return done;
}

export function checkAborted(): void {
  currentJob().signal.throwIfAborted();
}

export async function sleep(milliseconds: number): Promise<void> {
  const { signal } = currentJob();
  await delay(milliseconds, undefined, { signal }).catch(() => undefined);
  signal.throwIfAborted();
}

/** Waits for the world to show something, and says whether it did. */
export async function until(shown: () => boolean, seconds: number): Promise<boolean> {
  const deadline = performance.now() + seconds * 1000;
  while (!shown()) {
    if (performance.now() > deadline) return false;
    await sleep(TICK_MS / 2);
  }
  return true;
}

/** Awaits a call of mineflayer's for no longer than the job lasts, or than it should take. */
export async function awaited<T>(what: string, call: Promise<T>, seconds = 5): Promise<T> {
  const { signal } = currentJob();
  const cut = Promise.withResolvers<never>();
  const abort = () => cut.reject(signal.reason);
  const timer = setTimeout(() => cut.reject(new Error("no answer")), seconds * 1000);
  signal.addEventListener("abort", abort);
  if (signal.aborted) abort();
  const [result] = await Promise.allSettled([Promise.race([call, cut.promise])]);
  clearTimeout(timer);
  signal.removeEventListener("abort", abort);
  signal.throwIfAborted();
  if (result.status === "fulfilled") return result.value;
  throw new Failure(`Could not ${what}: ${(result.reason as Error).message}.`);
}

/** Turns at once. The server hears of it with the next tick. */
export function face(bot: Bot, point: Vec3): void {
  void bot.lookAt(point, true);
}

/** Turns, and waits until the server knows: it aims throws and buckets by the last look it heard. */
export async function aim(bot: Bot, point: Vec3): Promise<void> {
  face(bot, point);
  await sleep(2.5 * TICK_MS);
}

export function number(value: unknown, name: string, least = -Infinity): number {
  const parsed = typeof value === "string" && value.trim() ? Number(value) : value;
  if (typeof parsed !== "number" || !Number.isFinite(parsed) || parsed < least) {
    const bound = least > -Infinity ? ` of at least ${least}` : "";
    throw new Failure(`${name} must be a number${bound}, not ${String(value).slice(0, 40)}.`);
  }
  return parsed;
}

export function amount(value: unknown, name = "num"): number {
  return Math.ceil(number(value, name, 0));
}

/** Three coordinates, or a position or block in place of the first. */
export function point(x: unknown, y?: unknown, z?: unknown): Vec3 {
  if (typeof x === "object" && x !== null) {
    const at = ("position" in x ? x.position : x) as Partial<Vec3>;
    return point(number(at.x, "x"), at.y, at.z);
  }
  return new Vec3(number(x, "x"), number(y, "y"), number(z, "z"));
}
