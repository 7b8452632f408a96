/** Chat, with the limits of Mojang's server. Nobody is an operator, so few commands exist. */
import type { Game } from "../game.ts";
import type { Player } from "../player.ts";

const LONGEST = 256;
/** Each line adds to a score that falls by one a tick. */
const SPAM = { perLine: 20, limit: 200 };

const isForbidden = (character: string) => character < " " || "\x7f§".includes(character);

export function chat(game: Game): void {
  game.on("arriving", (player) => {
    let calmAt = 0;
    player.client.on("chat", ({ message }: { message: string }) => {
      const text = message.trim().replace(/[ \t\r\n]+/g, " ");
      if (message.length > LONGEST || [...text].some(isForbidden)) {
        return player.kick({ translate: "multiplayer.disconnect.illegal_characters" });
      }
      game.emit("chat", player, text);
      if (text.startsWith("/")) command(game, player, text.slice(1).split(" "));
      else game.tellAll({ translate: "chat.type.text", with: [nameOf(player), text] }, player.uuid);
      calmAt = Math.max(calmAt, game.ticks) + SPAM.perLine;
      if (calmAt - game.ticks > SPAM.limit) player.kick({ translate: "disconnect.spam" });
    });
  });
}

const nameOf = (player: Player) => ({ text: player.name });

function command(game: Game, player: Player, [name, target, ...words]: string[]): void {
  const players = [...game.players];
  if (name === "list") {
    const names = players.map(({ name }) => name).join(", ");
    player.tell({ translate: "commands.list.players", with: [`${players.length}`, "20", names] });
  } else if (["msg", "tell", "w"].includes(name) && words.length > 0) {
    const hearer = players.find(({ name }) => name.toLowerCase() === target.toLowerCase());
    if (!hearer) return player.tell({ translate: "argument.entity.notfound.player", color: "red" });
    const whisper = (way: string, other: Player) => ({
      translate: `commands.message.display.${way}`,
      with: [nameOf(other), { text: words.join(" ") }],
      color: "gray",
    });
    player.tell(whisper("outgoing", hearer), player.uuid);
    hearer.tell(whisper("incoming", player), player.uuid);
  } else {
    player.tell({ translate: "command.unknown.command", color: "red" });
  }
}
