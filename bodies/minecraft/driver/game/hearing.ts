// mineflayer's own "chat" event guesses the speaker from any line, and so takes the server's
// "[Alex: Gave 2 [stick] to andy]" for Alex's words. This goes by the packets instead.

import type { Bot } from "mineflayer";
import type { ChatMessage } from "prismarine-chat";
import { oneLine } from "../text.ts";
import { plainText, readComponent } from "./components.ts";

const SAID = "chat.type.text";
const WHISPERED = "commands.message.display.incoming";

export interface Heard {
  player: string;
  text: string;
  whisper: boolean;
}

/** What minecraft-protocol makes of every version's chat packets. */
interface ChatPacket {
  sender?: string;
  senderName?: string;
  plainMessage?: string;
  formattedMessage?: string;
  type?: number | { chatType?: number };
}

interface Tables {
  uuidToUsername: Record<string, string | undefined>;
  registry: { chatFormattingByName?: Record<string, { id: number; name: string }> };
}

export function listen(bot: Bot, onHeard: (heard: Heard) => void): void {
  const pass = (heard: Heard | null) => {
    if (!heard || heard.player === bot.username) return;
    const text = oneLine(heard.text, 1000);
    if (text && Object.hasOwn(bot.players, heard.player)) onHeard({ ...heard, text });
  };
  bot._client.on("playerChat", (packet: ChatPacket) =>
    pass(
      packet.type === undefined
        ? (fromTranslation(bot, packet) ?? fromLine(bot, packet))
        : fromFields(bot, packet),
    ),
  );
  // Up to 1.18, whispers come as the system's.
  bot._client.on("systemChat", (packet: ChatPacket) => pass(fromTranslation(bot, packet)));
}

function senderOf(bot: Bot, packet: ChatPacket): string | undefined {
  return (bot as unknown as Tables).uuidToUsername[packet.sender ?? ""];
}

/** From 1.19 on, the speaker, the words and the kind of message come apart. */
function fromFields(bot: Bot, packet: ChatPacket): Heard | null {
  const id = typeof packet.type === "number" ? packet.type : packet.type?.chatType;
  const kinds = Object.values((bot as unknown as Tables).registry.chatFormattingByName ?? {});
  const kind = kinds.find((it) => it.id === id)?.name ?? "";
  const whisper = /:msg_command(_incoming)?$/.test(kind);
  const sender = senderOf(bot, packet);
  if (!sender && !whisper && kind !== "minecraft:chat") return null;
  if (/emote|outgoing/.test(kind)) return null;
  return {
    player: sender ?? plainText(bot, packet.senderName),
    text: packet.plainMessage ?? plainText(bot, packet.formattedMessage),
    whisper,
  };
}

function fromTranslation(bot: Bot, packet: ChatPacket): Heard | null {
  const message: ChatMessage & { with?: ChatMessage[] } = readComponent(
    bot,
    packet.formattedMessage,
  );
  const [name, words] = message.with ?? [];
  if (!words || (message.translate !== SAID && message.translate !== WHISPERED)) return null;
  return {
    // A team decorates the name, but not what a click on it inserts.
    player: senderOf(bot, packet) ?? (name.json.insertion as string | undefined) ?? name.toString(),
    text: words.toString(),
    whisper: message.translate === WHISPERED,
  };
}

/** Other servers send a player's line ready made, and may not say whose it is. */
function fromLine(bot: Bot, packet: ChatPacket): Heard | null {
  const message = readComponent(bot, packet.formattedMessage);
  if (message.translate) return null;
  const line = message.toString();
  const player = senderOf(bot, packet) ?? /^<(\S+)> /.exec(line)?.[1];
  if (!player || !line.includes(player)) return null;
  const text = /^\s?[>:»\]]+\s(.*)$/s.exec(line.slice(line.indexOf(player) + player.length))?.[1];
  return text ? { player, text, whisper: false } : null;
}
