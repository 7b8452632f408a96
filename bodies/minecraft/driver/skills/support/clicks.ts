// Knowing when the server has dealt with every click in a window.
//
// From 1.17.1 a server answers a click only if its state number is out of date, and then with the
// whole window as it was after that click. A late answer undoes what mineflayer has predicted for
// later clicks. So every click is sent as out of date, and the answers are counted.

import type { Bot } from "mineflayer";
import { awaited, until } from "./acting.ts";

const OUT_OF_DATE = -1;
const unanswered = new WeakMap<Bot, number>();

export function countClicks(bot: Bot): void {
  if (!bot.supportFeature("stateIdUsed")) return;
  const client = bot._client;
  const add = (change: number) =>
    unanswered.set(bot, Math.max(0, (unanswered.get(bot) ?? 0) + change));
  const write = client.write.bind(client);
  client.write = (name, fields) => {
    if (name !== "window_click") return write(name, fields);
    add(1);
    write(name, { ...fields, stateId: OUT_OF_DATE });
  };
  client.on("window_items", () => void add(-1));
}

/** A server ignores clicks in a window that it has closed, so this does not wait long. */
export async function settle(bot: Bot): Promise<void> {
  if (!(await until(() => !unanswered.get(bot), 2))) unanswered.delete(bot);
}

/** Awaits one of mineflayer's series of clicks, and then the server's own account of the window. */
export async function clicked(bot: Bot, what: string, clicks: Promise<unknown>): Promise<void> {
  await awaited(what, clicks, 15);
  await settle(bot);
}
