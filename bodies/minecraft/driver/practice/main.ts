/** The practice world's server. It listens on loopback, and stops when its input closes. */
import { join } from "node:path";
import { createInterface } from "node:readline";
import { parseArgs } from "node:util";
import { control } from "./control.ts";
import { VERSION } from "./data.ts";
import { stock } from "./rules/animals.ts";
import { RULES } from "./rules/index.ts";
import { nightfall } from "./rules/zombies.ts";
import { readSaved, remember } from "./save.ts";
import { host } from "./squid.ts";

const RESTOCK_TICKS = 6000;

// Standard output is for JSON lines alone.
globalThis.console = new console.Console(process.stderr);
const say = (message: object) => process.stdout.write(`${JSON.stringify(message)}\n`);

function whole(text: string, option: string): number {
  if (!/^-?\d+$/.test(text)) throw new Error(`--${option} must be a whole number, not "${text}".`);
  return Number(text);
}

async function main(): Promise<void> {
  const { values: options } = parseArgs({
    options: {
      port: { type: "string", default: "0" },
      seed: { type: "string", default: "1" },
      folder: { type: "string" },
      control: { type: "boolean", default: false },
    },
  });
  const file = options.folder && join(options.folder, "world.json");
  const saved = file ? readSaved(file) : null;
  const server = host(whole(options.port, "port"), saved?.seed ?? whole(options.seed, "seed"));
  const port = await server.ready;

  const { game } = server;
  for (const rule of RULES) rule(game);
  remember(game, saved, file);
  stock(game);
  const input = createInterface({ input: process.stdin });
  if (options.control) {
    const answer = control(server);
    input.on("line", (line) => void answer(line).then(say));
  } else {
    nightfall(game);
    game.every(RESTOCK_TICKS, () => stock(game));
  }
  input.on("close", () => process.exit(0));
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(0));
  say({ event: "ready", port, version: VERSION });
}

main().catch((error: NodeJS.ErrnoException & { port?: number }) => {
  const taken = `Port ${error.port} is in use. Stop what is using it, or choose another.`;
  say({ event: "fatal", reason: error.code === "EADDRINUSE" ? taken : error.message });
  process.exit(1);
});
