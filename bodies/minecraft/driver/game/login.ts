import type { EventEmitter } from "node:events";
import mineflayer, { type Bot } from "mineflayer";
import { messageOf } from "../text.ts";
import { kickError } from "./kicks.ts";
import { type Address, isHangUp, LastingError, type Setup } from "./setup.ts";

const LOGIN_MS = 60_000;
// A server sends the time every second.
const SILENCE_MS = 30_000;

export interface Visit {
  bot: Bot;
  /** Why it ended, whether or not the bot ever spawned. */
  ended: Promise<Error>;
}

/** One connection to a server. */
export function logIn(
  setup: Setup,
  address: Address,
  version: string,
  notice: (text: string) => void,
): Visit {
  const bot = mineflayer.createBot({
    ...address,
    version,
    username: setup.username,
    auth: setup.auth,
    profilesFolder: setup.auth_folder,
    onMsaCode: ({ verification_uri: page, user_code: code }) =>
      notice(`To log in to Microsoft, open ${page} and enter the code ${code}.`),
    // Every chunk is parsed on the thread that reflexes wait for.
    viewDistance: "short",
    defaultChatPatterns: false,
    hideErrors: true,
    logErrors: false,
  });
  const { promise: ended, resolve: end } = Promise.withResolvers<Error>();
  let stage: "authenticating" | "logging in" | "playing" =
    setup.auth === "microsoft" ? "authenticating" : "logging in";
  let login: NodeJS.Timeout | undefined;
  let silence: NodeJS.Timeout | undefined;

  const client: EventEmitter = bot._client;
  client.once("session", () => (stage = "logging in"));
  client.once("connect", () => {
    login = setTimeout(end, LOGIN_MS, new Error("the login did not finish"));
    silence = setTimeout(end, SILENCE_MS, new Error("the server has gone silent"));
  });
  client.on("packet", () => silence?.refresh());
  bot.once("spawn", () => {
    stage = "playing";
    clearTimeout(login);
  });
  // Ahead of the library's own listener, and before mineflayer has loaded the one for "kicked".
  for (const packet of ["disconnect", "kick_disconnect"]) {
    client.prependListener(packet, ({ reason }) => end(kickError(bot, reason)));
  }
  const closed = () => end(new Error("the connection was closed"));
  bot.on("error", (error) => {
    if (stage === "authenticating") end(microsoftError(error));
    else if (isHangUp(error)) closed();
    else if (stage === "logging in" || "syscall" in error) end(error);
    else console.error(`The server sent what could not be read: ${messageOf(error)}`);
  });
  bot.once("end", closed);
  void ended.then(() => {
    clearTimeout(login);
    clearTimeout(silence);
    bot._client.socket?.destroy();
  });
  return { bot, ended };
}

function microsoftError(error: Error): Error {
  const cause = messageOf(error);
  return "syscall" in error || /fetch failed|\b(429|5\d\d)\b/.test(cause)
    ? new Error(`Microsoft's login could not be reached (${cause})`)
    : new LastingError(
        `Microsoft's login failed (${cause}). ` +
          "Use an account that owns Minecraft: Java Edition, and start again.",
      );
}
