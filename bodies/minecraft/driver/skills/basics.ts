// Skills that leave the world as it is.

import type { Bot } from "mineflayer";
import { currentJob } from "../job.ts";
import { attempt, number, sleep } from "./support/acting.ts";
import { stopWalking } from "./support/walk.ts";

/** The longest that a timer can run, which is far beyond any job's deadline. */
const FOREVER_MS = 2 ** 31 - 1;

/** Note something in the result. */
export function log(bot: Bot, message: string): void {
  void bot;
  currentJob().log(typeof message === "string" ? message : JSON.stringify(message));
}

/** Pause. */
export async function wait(bot: Bot, milliseconds: number): Promise<boolean> {
  void bot;
  return attempt(async () => {
    await sleep(Math.min(number(milliseconds, "milliseconds", 0), FOREVER_MS));
    return `Waited ${milliseconds} ms.`;
  });
}

/** Stand still; -1: until stopped. */
export async function stay(bot: Bot, seconds = 30): Promise<boolean> {
  return attempt(async () => {
    const milliseconds = number(seconds, "seconds", -1) * 1000;
    stopWalking(bot);
    await sleep(milliseconds < 0 ? FOREVER_MS : Math.min(milliseconds, FOREVER_MS));
    return `Stayed for ${seconds} s.`;
  });
}
