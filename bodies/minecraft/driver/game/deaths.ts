import type { Bot } from "mineflayer";
import { oneLine } from "../text.ts";
import { where } from "../world/terrain.ts";
import { plainText } from "./components.ts";

/** The server may word a death just after it has taken the last health. */
const WORDING_MS = 50;

export function reportDeaths(bot: Bot, report: (where: string, message: string) => void): void {
  let message = "";
  const note = (packet: { message?: unknown }) => {
    if (packet.message) message = oneLine(plainText(bot, packet.message));
  };
  bot._client.on("death_combat_event", note);
  bot._client.on("combat_event", note);
  bot.on("death", () => {
    const place = where(bot.entity.position);
    setTimeout(() => {
      report(place, message || `${bot.username} died`);
      message = "";
    }, WORDING_MS);
  });
}
