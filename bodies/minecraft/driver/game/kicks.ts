import type { Bot } from "mineflayer";
import { oneLine } from "../text.ts";
import { plainText } from "./components.ts";
import { LastingError } from "./setup.ts";

// Mojang's servers send a key, which reads as these words. Others send like words of their own.
const LASTING: [RegExp, string][] = [
  [
    /\b(you are|you have been|address is) (\w+ )?banned/i,
    "Ask the server's owner to lift the ban.",
  ],
  [/not (on the )?white-?list/i, "Ask the server's owner to add the bot to the whitelist."],
  [/failed to verify username/i, "This server needs a Microsoft account: set auth to microsoft."],
  [/(incompatible|outdated) (client|server)/i, "Set the version to that one, or to auto."],
  [/logged in from another location/i, "Give each bot a name or an account of its own."],
  [/invalid characters in username/i, "Use up to 16 letters, digits and underscores."],
];

/** Why the server sent the bot away, and whether it would do so again. */
export function kickError(bot: Bot, reason: unknown): Error {
  const words = oneLine(plainText(bot, reason)).replace(/\.$/, "");
  const fix = LASTING.find(([pattern]) => pattern.test(words))?.[1];
  return fix
    ? new LastingError(`The server refuses the bot ("${words}"). ${fix}`)
    : new Error(`the server said "${words}"`);
}
