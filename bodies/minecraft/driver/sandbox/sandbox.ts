// The main thread's side of the sandbox: one warm worker, which is replaced if it will not stop.

import { once } from "node:events";
import { MessageChannel, Worker } from "node:worker_threads";
import { ANSWERED, type Ending, type Report, type Start, STOPPED } from "./messages.ts";

/** QuickJS looks at the stop flag every few thousand steps, but not inside a built-in. */
const STOP_MS = 500;

/** How long code may keep the processor without the bot doing anything. */
const BUSY_MS = 3000;
/** A skill that takes this long has let the game move on. */
const GAME_TICK_MS = 45;
const ENDLESS =
  `The code ran for ${BUSY_MS / 1000} s without the bot doing anything, so it was stopped. ` +
  "A loop must await a skill, and must have a limit.";

/** The answer to a call, or the end of the run. `acted` is false of a mere look at the world. */
export type Served = { answer: string; acted: boolean } | { ending: Ending };

export interface Program extends Pick<Start, "code" | "functions" | "goals"> {
  serve(call: string): Promise<Served>;
}

export class Sandbox {
  #next: Promise<Worker> = startWorker();

  /** Rejects with the signal's reason as soon as it aborts, whatever the code is doing. */
  async run(program: Program, signal: AbortSignal): Promise<Ending> {
    const mine = this.#next;
    const handBack = Promise.withResolvers<Worker>();
    this.#next = handBack.promise;
    const worker = await mine;
    if (signal.aborted) {
      handBack.resolve(worker);
      throw signal.reason;
    }
    const ended = once(worker, "message");
    try {
      return await converse(worker, program, signal, ended);
    } finally {
      handBack.resolve(recover(worker, ended));
    }
  }
}

async function startWorker(): Promise<Worker> {
  const worker = new Worker(new URL("./worker.ts", import.meta.url), { stdout: true });
  await once(worker, "message");
  return worker;
}

async function recover(worker: Worker, ended: Promise<unknown>): Promise<Worker> {
  const { promise, resolve } = Promise.withResolvers<boolean>();
  const timer = setTimeout(resolve, STOP_MS, false);
  ended.then(
    () => resolve(true),
    () => resolve(false),
  );
  const stopped = await promise;
  clearTimeout(timer);
  if (stopped) return worker;
  void worker.terminate();
  return startWorker();
}

function converse(
  worker: Worker,
  program: Program,
  signal: AbortSignal,
  ended: Promise<unknown>,
): Promise<Ending> {
  const { promise, resolve, reject } = Promise.withResolvers<Ending>();
  const { port1: port, port2 } = new MessageChannel();
  const flags = new Int32Array(new SharedArrayBuffer(8));
  const wake = () => {
    Atomics.store(flags, ANSWERED, 1);
    Atomics.notify(flags, ANSWERED);
  };
  const clock = new BusyClock(() => resolve({ error: ENDLESS }));
  const stop = () => reject(signal.reason);
  const answer = async (call: string) => {
    clock.pause();
    const served = await program.serve(call);
    if (Atomics.load(flags, STOPPED)) return;
    if ("ending" in served) return resolve(served.ending);
    clock.resume(served.acted);
    port.postMessage(served.answer);
    wake();
  };

  signal.addEventListener("abort", stop);
  ended.catch(reject);
  port.on("message", (report: Report) => {
    if ("ending" in report) resolve(report.ending);
    else if (!signal.aborted) answer(report.call).catch(reject);
  });
  const { code, functions, goals } = program;
  worker.postMessage({ code, functions, goals, port: port2, flags } satisfies Start, [port2]);
  clock.resume(false);

  return promise.finally(() => {
    signal.removeEventListener("abort", stop);
    clock.pause();
    Atomics.store(flags, STOPPED, 1);
    wake();
    port.close();
  });
}

/**
 * Tells an endless loop from long work, well before the run's deadline would. It counts processor
 * time, since a local model may leave little of that, and sound code is then slow too.
 */
class BusyClock {
  readonly #expire: () => void;
  #spent = 0;
  #since = performance.now();
  #usage = process.cpuUsage();
  #timer: NodeJS.Timeout | undefined;

  constructor(expire: () => void) {
    this.#expire = expire;
  }

  pause(): void {
    clearTimeout(this.#timer);
    this.#spent += this.#lap().busy;
  }

  resume(acted: boolean): void {
    const { passed, busy } = this.#lap();
    // A slow search is not the code's fault, but a loop of them still adds up.
    if (!acted) this.#spent += Math.min(busy, GAME_TICK_MS);
    else if (passed >= GAME_TICK_MS) this.#spent = 0;
    if (this.#spent >= BUSY_MS) return this.#expire();
    this.#timer = setTimeout(() => {
      this.pause();
      this.resume(false);
    }, BUSY_MS - this.#spent);
  }

  #lap(): { passed: number; busy: number } {
    const passed = performance.now() - this.#since;
    const { user, system } = process.cpuUsage(this.#usage);
    [this.#since, this.#usage] = [performance.now(), process.cpuUsage()];
    return { passed, busy: Math.min(passed, (user + system) / 1000) };
  }
}
