/** A dead player drops everything, and comes back at their bed or the spawn. */
import { data } from "../data.ts";
import { FLAG, FULL_AIR } from "../entity.ts";
import type { Game } from "../game.ts";
import { Player } from "../player.ts";
import { setHealth } from "./damage.ts";
import { scatter } from "./drops.ts";
import { closeWindow } from "./windows.ts";

export function death(game: Game): void {
  game.on("died", (player, message) => {
    if (!(player instanceof Player)) return;
    const obituary = { playerId: player.id, entityId: -1, message: JSON.stringify(message) };
    player.send("death_combat_event", obituary);
    game.tellAll(message);
    closeWindow(game, player, { tell: true });
    for (const stack of player.slots) if (stack) scatter(game, player.position, stack, 40);
    player.slots.fill(null);
  });
  game.on("arriving", (player) =>
    player.client.on("client_command", ({ actionId }: { actionId: string }) => {
      if (actionId === "perform_respawn" && player.health <= 0) respawn(game, player);
    }),
  );
}

export const homeOf = (game: Game, { bed }: Player) =>
  bed && game.blocks.at(bed).name.endsWith("_bed") ? bed.offset(0.5, 0.6, 0.5) : game.spawn;

function respawn(game: Game, player: Player): void {
  game.remove(player);
  player.send("respawn", {
    ...data.loginPacket,
    worldName: "minecraft:overworld",
    hashedSeed: [0, 0],
    gamemode: 0,
    previousGamemode: 255,
    isFlat: false,
    copyMetadata: false,
  });
  Object.assign(player, { food: 20, saturation: 5, exhaustion: 0, air: FULL_AIR, burningTicks: 0 });
  for (const flag of Object.values(FLAG)) player.setFlag(flag, false);
  player.teleport(homeOf(game, player));
  player.send("spawn_position", { location: game.spawn.floored(), angle: 0 });
  game.emit("entered", player);
  setHealth(player, 20);
  game.add(player);
}
