/** A plain mineflayer client that stands in for a person in tests and benchmarks. */
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import mineflayer from "mineflayer";
import { Vec3 } from "vec3";
import { VERSION } from "./data.ts";

globalThis.console = new console.Console(process.stderr);
const say = (message: object) => process.stdout.write(`${JSON.stringify(message)}\n`);
const AsyncFunction = (async () => {}).constructor;

const [port, username] = process.argv.slice(2);
const bot = mineflayer.createBot({
  host: "127.0.0.1",
  port: Number(port),
  username,
  version: VERSION,
  auth: "offline",
});

let reason = "The connection closed.";
bot.on("kicked", (why) => void (reason = why));
bot.on("error", (error) => void (reason = error.message));
bot.on("end", () => void say({ event: "left", reason }));
bot.once("spawn", () => void say({ event: "joined" }));
bot._client.on("chat", ({ message, sender }: { message: string; sender: string }) => {
  const { translate, with: parts } = JSON.parse(message);
  const whisper = translate === "commands.message.display.incoming";
  if (sender === bot.player?.uuid || !(whisper || translate === "chat.type.text")) return;
  say({ event: "chat", player: parts[0].text, text: parts[1].text ?? parts[1], whisper });
});

async function until(holds: () => unknown): Promise<unknown> {
  const deadline = performance.now() + 20_000;
  while (!holds()) {
    if (performance.now() > deadline) throw new Error(`It never came true: ${holds}`);
    await sleep(10);
  }
  return holds();
}

async function answer(line: string): Promise<object> {
  const { id, op, text, code } = JSON.parse(line);
  const scope = { bot, Vec3, once, sleep, until };
  try {
    if (op === "say") bot.chat(text);
    const script = op === "script" && AsyncFunction(...Object.keys(scope), code);
    return { id, ok: script ? ((await script(...Object.values(scope))) ?? null) : null };
  } catch (error) {
    return { id, error: String(error) };
  }
}

createInterface({ input: process.stdin })
  .on("line", (line) => void answer(line).then(say))
  .on("close", () => process.exit(0));
