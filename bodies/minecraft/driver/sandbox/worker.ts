// Runs generated code in QuickJS, compiled to WebAssembly. The code has no way out but `callHost`,
// which blocks this thread until the main one has answered.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { parentPort, receiveMessageOnPort } from "node:worker_threads";
import release from "@jitl/quickjs-wasmfile-release-sync";
import {
  newQuickJSWASMModuleFromVariant,
  newVariant,
  type QuickJSContext,
  type QuickJSHandle,
  type QuickJSSyncVariant,
} from "quickjs-emscripten-core";
import { makeBot } from "./guest/bot.ts";
import { makeBridge } from "./guest/bridge.ts";
import { makeLibrary } from "./guest/library.ts";
import { makeRuntime } from "./guest/runtime.ts";
import { ANSWERED, type Ending, MEMORY_MB, type Report, type Start, STOPPED } from "./messages.ts";

const PAGES_PER_MB = 16;
const STACK_BYTES = 256 * 1024;
const LONGEST_CALL = 100_000;
const OUT_OF_MEMORY = `The code used more than ${MEMORY_MB} MB of memory. Keep arrays and strings small.`;

declare const WebAssembly: {
  Memory: new (pages: { initial: number; maximum: number }) => { grow(pages: number): number };
  compile(bytes: Uint8Array): Promise<object>;
};

const { resolve } = createRequire(import.meta.url);
const wasmModule = await WebAssembly.compile(
  readFileSync(resolve("@jitl/quickjs-wasmfile-release-sync/wasm")),
);

// The guest's parts are self-contained functions, and travel as their own source text.
const PRELUDE = `(callHost, functions, goals) => {
  const module = {};
  (() => { ${readFileSync(resolve("vec3"), "utf8")} })();
  const bridge = (${makeBridge})(callHost, module.exports);
  const library = (${makeLibrary})(bridge, JSON.parse(functions), JSON.parse(goals));
  Object.assign(globalThis, library, { bot: (${makeBot})(bridge, library) });
  return (${makeRuntime})(bridge);
}`;

/** A whole new instance for each run: nothing is left over, and nothing needs freeing. */
async function newMachine() {
  // QuickJS's own limit misses most of what it allocates, so the memory itself is capped.
  const wasmMemory = new WebAssembly.Memory({
    initial: 16 * PAGES_PER_MB,
    maximum: MEMORY_MB * PAGES_PER_MB,
  });
  const memory = { ranOut: false };
  const grow = wasmMemory.grow.bind(wasmMemory);
  wasmMemory.grow = (pages) => {
    memory.ranOut = true;
    const before = grow(pages);
    memory.ranOut = false;
    return before;
  };
  const variant = newVariant(release as unknown as QuickJSSyncVariant, { wasmModule, wasmMemory });
  const context = (await newQuickJSWASMModuleFromVariant(variant)).newContext();
  context.runtime.setMaxStackSize(STACK_BYTES);
  return { context, memory };
}

function callHost({ port, flags }: Start, call: string): string {
  if (call.length > LONGEST_CALL) return JSON.stringify({ error: "The arguments are too large." });
  Atomics.store(flags, ANSWERED, 0);
  if (!Atomics.load(flags, STOPPED)) {
    port.postMessage({ call } satisfies Report);
    Atomics.wait(flags, ANSWERED, 0);
  }
  return (receiveMessageOnPort(port)?.message as string) ?? JSON.stringify({ error: "Stopped." });
}

function execute(context: QuickJSContext, start: Start): Ending {
  const stopped = () => Atomics.load(start.flags, STOPPED) === 1;
  const call = (target: QuickJSHandle, ...args: QuickJSHandle[]) =>
    context.callFunction(target, context.undefined, args).unwrap();
  context.runtime.setInterruptHandler(stopped);
  const runtime = call(
    context.evalCode(PRELUDE, "prelude").unwrap(),
    context.newFunction("callHost", (text) =>
      context.newString(callHost(start, context.getString(text))),
    ),
    context.newString(JSON.stringify(start.functions)),
    context.newString(JSON.stringify(start.goals)),
  );
  const main = context.evalCode(`(async function () {${start.code}\n})`, "code.js").unwrap();
  call(context.getProp(runtime, "begin"), main);
  const advance = context.getProp(runtime, "advance");
  while (!stopped()) {
    context.runtime.executePendingJobs().unwrap();
    const ending = call(advance).consume((text) => context.getString(text));
    if (ending) return JSON.parse(ending) as Ending;
  }
  return {};
}

function run({ context, memory }: Awaited<ReturnType<typeof newMachine>>, start: Start): Ending {
  let ending: Ending;
  try {
    ending = execute(context, start);
  } catch (error) {
    ending = { error: String(error) };
  }
  if (!ending.error) return ending;
  if (memory.ranOut || /^InternalError: (out of memory|string too long)/.test(ending.error)) {
    return { ...ending, error: OUT_OF_MEMORY };
  }
  if (/^\w+Error: (stack overflow|Maximum call stack)/.test(ending.error)) {
    return { ...ending, error: "A function calls itself without end. Use a loop with a limit." };
  }
  return ending;
}

let machine = newMachine();
await machine;
parentPort!.on("message", async (start: Start) => {
  start.port.postMessage({ ending: run(await machine, start) } satisfies Report);
  parentPort!.postMessage("ready");
  machine = newMachine();
});
parentPort!.postMessage("ready");
