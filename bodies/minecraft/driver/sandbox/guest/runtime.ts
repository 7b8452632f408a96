// Runs inside QuickJS, from its source text: it may use nothing from outside its function.
// Timers, and the watch on promises that the code started and did not wait for.

import type { Ending } from "../messages.ts";
import type { Bridge } from "./bridge.ts";

export function makeRuntime({ call, show }: Bridge) {
  const timers = new Map<number, { due: number; fire: () => unknown }>();
  let timerCount = 0;
  let failure: Ending | undefined;
  let result: Ending | undefined;

  function fail(error: unknown): void {
    const line = /code\.js:(\d+)/.exec(String((error as Error | null)?.stack))?.[1];
    const text = show(error).replace(/^Error: /, "");
    failure ??= { error: text || "The code threw an error.", line: line ? +line : undefined };
  }

  // QuickJS drops a rejection that nobody handles, so ../check.ts passes loose calls to this.
  function watch(value: unknown): void {
    if (value instanceof Promise) value.catch(fail);
  }

  const { forEach } = Array.prototype;
  Array.prototype.forEach = function (visit, self) {
    forEach.call(this, (...args) => watch(visit.apply(self, args)));
  };

  Object.assign(globalThis, {
    __watch: watch,
    __later: (work: () => unknown) => work(),
    setTimeout(callback: (...args: unknown[]) => unknown, ms: unknown, ...args: unknown[]) {
      timers.set(++timerCount, {
        due: Date.now() + (Number(ms) || 0),
        fire: async () => callback(...args),
      });
      return timerCount;
    },
    clearTimeout: (id: number) => void timers.delete(id),
  });

  return {
    begin(main: () => Promise<unknown>): void {
      const finish = (value: unknown) => {
        if (value != null && typeof value !== "boolean") call("log", [show(value).slice(0, 2000)]);
        result = { returnedFalse: value === false };
      };
      watch(main().then(finish));
    },

    /** Called when nothing is ready to run. Fires the next timer, or says how the code ended. */
    advance(): string {
      if (failure) return JSON.stringify(failure);
      const [next] = [...timers].sort(([, a], [, b]) => a.due - b.due);
      if (!next) {
        return JSON.stringify(result ?? { error: "The code waits for what can never happen." });
      }
      timers.delete(next[0]);
      call("sleep", [Math.max(0, next[1].due - Date.now())]);
      watch(next[1].fire());
      return "";
    },
  };
}
