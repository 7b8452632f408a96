// Runs inside QuickJS, from its source text: it may use nothing from outside its function.
// `skills`, `world`, `goals`, `Vec3`, `log` and `console`, as generated code sees them.

import type { Bridge } from "./bridge.ts";

type Functions = Record<string, (...args: unknown[]) => unknown>;
export type Library = ReturnType<typeof makeLibrary>;

export function makeLibrary(bridge: Bridge, functions: string[], goalNames: string[]) {
  type Block = InstanceType<Bridge["Block"]>;
  const { call, show } = bridge;
  const groups: Record<string, Functions> = { skills: {}, world: {} };
  const { skills, world } = groups;

  const withoutBot = (args: unknown[]) =>
    args[0] === (globalThis as { bot?: unknown }).bot ? args.slice(1) : args;

  // A skill has finished when it returns, so one that lacks its `await` still runs in order.
  for (const name of functions) {
    const [group, key] = name.split(".");
    groups[group][key] = (...args) => call(name, withoutBot(args));
  }

  function predicateIn(args: unknown[]) {
    const [predicate, ...rest] = withoutBot(args);
    if (typeof predicate !== "function") {
      throw new TypeError('the predicate must be a function, such as (it) => it.name === "cow"');
    }
    return [predicate as (it: unknown) => unknown, ...rest] as const;
  }

  world.getNearestEntityWhere = (...args) => {
    const [predicate, maxDistance = 16] = predicateIn(args);
    return (call("entities", [maxDistance]) as unknown[]).find((it) => predicate(it)) ?? null;
  };

  // Most predicates look only at a block's name. Each kind of block is tried first, and only the
  // kinds that pass, or of which more was asked, are fetched.
  world.getNearestBlocksWhere = (...args) => {
    const [predicate, distance = 8, count = 10000] = predicateIn(args);
    const tooLittle = new Error();
    let asksMore = false;
    const mayPass = (kind: object) => {
      const get = (_: object, key: string) => {
        if (key in kind) return kind[key as keyof object];
        throw tooLittle;
      };
      try {
        return predicate(new Proxy(kind, { get }));
      } catch (error) {
        if (error !== tooLittle) throw error;
        return (asksMore = true);
      }
    };
    const names = (call("blockKinds", [distance]) as Block[]).filter(mayPass).map((it) => it.name);
    const blocks = call("blocksOfKinds", [names, distance, asksMore ? Infinity : count]) as Block[];
    return asksMore ? blocks.filter((it) => predicate(it)).slice(0, count as number) : blocks;
  };

  const log = (...args: unknown[]) => {
    const parts = withoutBot(args).slice(0, 20);
    call("log", [
      parts
        .map((part) => show(part))
        .join(" ")
        .slice(0, 2000),
    ]);
  };
  skills.log = log;

  const goals = Object.fromEntries(
    goalNames.map((name) => [
      name,
      function (...args: unknown[]) {
        return new bridge.Goal(name, args);
      },
    ]),
  );

  const console = { log, info: log, warn: log, error: log, debug: log };
  return { skills, world, goals, log, console, Vec3: bridge.vectors };
}
