// One run of generated code: checked, run, and then judged by the state of the world.

import { setTimeout as sleep } from "node:timers/promises";
import type { Bot } from "mineflayer";
import { API } from "../api.ts";
import type { Voice } from "../game/voice.ts";
import { messageOf, nearestNames, oneLine } from "../text.ts";
import { Stopped } from "../turns.ts";
import { getInventoryCounts } from "../world/index.ts";
import { where } from "../world/terrain.ts";
import { Calls } from "./calls.ts";
import { atLine, check } from "./check.ts";
import { type Done, Ledger } from "./ledger.ts";
import type { Sandbox } from "./sandbox.ts";
import { GOALS } from "./values.ts";

/** The server's word of a pickup may come a little after the skill's. */
const INVENTORY_LAG_MS = 500;
/** How long a stopped skill may take to report what it had done. */
const UNWIND_MS = 200;
const POLL_MS = 50;

type Counts = Record<string, number>;

export interface RunRequest {
  code: string;
  holds?: Counts | null;
  done?: Done[] | null;
}

export interface RunResult {
  ok: boolean;
  stopped: Stopped["kind"] | null;
  error: string | null;
  /** Whether it has changed the world or the inventory, now or before an interruption. */
  touched: boolean;
  logs: string[];
  gained: Counts;
  inventory: Counts;
}

export interface Stage {
  bot: Bot;
  voice: Voice;
  sandbox: Sandbox;
  signal: AbortSignal;
  onProgress(done: Done[]): void;
}

export async function runCode(request: RunRequest, stage: Stage): Promise<RunResult> {
  const { bot, voice, signal } = stage;
  const ledger = new Ledger(request.done ?? [], stage.onProgress);
  const calls = new Calls(bot, voice, ledger, signal);
  let before = getInventoryCounts(bot);
  let stopped: RunResult["stopped"] = null;
  let error;
  try {
    await untilStanding(bot, signal);
    before = getInventoryCounts(bot);
    error = await faultOf(request, stage, calls);
  } catch (thrown) {
    if (signal.reason instanceof Stopped) {
      stopped = signal.reason.kind;
      const during = calls.running ? ` during ${calls.running.text}` : "";
      const place = where(bot.entity.position);
      error = `${signal.reason.message.slice(0, -1)}${during}, at ${place}.`;
      await Promise.race([Promise.allSettled([calls.running?.settled]), sleep(UNWIND_MS)]);
    } else {
      error = thrown instanceof Error ? oneLine(thrown.message, 1000) : messageOf(thrown);
    }
  }
  ledger.flush();
  const inventory = getInventoryCounts(bot);
  const logs = calls.logbook.lines();
  const gained = change(before, inventory);
  const touched = ledger.hasChanges || Object.keys(gained).length > 0;
  return { ok: !error, stopped, error, touched, logs, gained, inventory };
}

/** A bot that has just respawned has no ground under it yet. */
export async function untilStanding(bot: Bot, signal: AbortSignal): Promise<void> {
  while (!(bot.health > 0) || !bot.blockAt(bot.entity.position, false)) {
    await sleep(POLL_MS, undefined, { signal });
  }
}

async function faultOf(request: RunRequest, stage: Stage, calls: Calls): Promise<string | null> {
  const { bot, sandbox, signal } = stage;
  const { text, code } = check(request.code);
  const holds = checkedHolds(bot, request.holds ?? {});
  const serve = (call: string) => calls.serve(call);
  const ending = await sandbox.run(
    { code, functions: [...API.keys()], goals: [...GOALS], serve },
    signal,
  );
  if (ending.error) return atLine(text, ending.line, oneLine(ending.error, 600));
  if (calls.unmended.length > 0) return calls.unmended.slice(0, 3).join(" ");
  if (ending.returnedFalse) return "The code returned false.";
  for (let ms = 0; ms < INVENTORY_LAG_MS && shortOf(bot, holds).length > 0; ms += POLL_MS) {
    await sleep(POLL_MS, undefined, { signal });
  }
  const short = shortOf(bot, holds);
  return short.length > 0
    ? `The code ended, but the inventory holds ${short.join(", and ")}.`
    : null;
}

function checkedHolds(bot: Bot, holds: Counts): [string, number][] {
  const items = bot.registry.itemsByName;
  return Object.entries(holds).map(([given, count]) => {
    const name = oneLine(given, 60).toLowerCase().replace("minecraft:", "").replaceAll(" ", "_");
    if (Object.hasOwn(items, name)) return [name, count];
    const like = nearestNames(name, Object.keys(items), 2).join(" or ");
    throw new Error(
      `holds names ${name}, which is no item. Did you mean ${like}? Nothing was run.`,
    );
  });
}

function shortOf(bot: Bot, holds: [string, number][]): string[] {
  const held = getInventoryCounts(bot);
  return holds
    .filter(([item, count]) => (held[item] ?? 0) < count)
    .map(([item, count]) => `${held[item] ?? 0} ${item}, not ${count}`);
}

function change(before: Counts, after: Counts): Counts {
  const changes = Object.keys({ ...before, ...after }).map(
    (item) => [item, (after[item] ?? 0) - (before[item] ?? 0)] as const,
  );
  return Object.fromEntries(changes.filter(([, count]) => count !== 0));
}
