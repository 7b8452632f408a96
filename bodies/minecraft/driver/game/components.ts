// The game sends text as components: JSON, or NBT from 1.20.3 on.

import { createRequire } from "node:module";
import type { Bot } from "mineflayer";
import type { ChatMessage } from "prismarine-chat";

type Reader = { fromNotch(component: unknown): ChatMessage };

// Its types declare a default export that it does not have.
const readerFor = createRequire(import.meta.url)("prismarine-chat") as (
  registry: unknown,
) => Reader;
const readers = new WeakMap<Bot, Reader>();

export function readComponent(bot: Bot, component: unknown): ChatMessage {
  const reader = readers.get(bot) ?? readerFor(bot.registry);
  readers.set(bot, reader);
  return reader.fromNotch(component ?? "");
}

export function plainText(bot: Bot, component: unknown): string {
  return readComponent(bot, component).toString();
}
