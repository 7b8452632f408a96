/** Players are where their clients say, and a long fall hurts. */
import { toVec, type Point } from "../data.ts";
import { FLAG, type Field } from "../entity.ts";
import type { Game } from "../game.ts";
import type { Player } from "../player.ts";
import { hurt } from "./damage.ts";

export const POSE: Field = [6, 18];
const [STANDING, CROUCHING] = [0, 5];
const SAFE_FALL = 3;
const WORLD_EDGE = 3e7;

export type Move = Partial<Point> & { yaw?: number; pitch?: number; onGround: boolean };
export const MOVE_PACKETS = ["position", "position_look", "look", "flying"];

export function movement(game: Game): void {
  game.on("arriving", (player) => {
    for (const name of MOVE_PACKETS) player.on<Move>(name, (move) => follow(game, player, move));
    player.on<{ teleportId: number }>("teleport_confirm", ({ teleportId }) => {
      if (teleportId === player.awaitedTeleport) player.awaitedTeleport = null;
    });
    player.on<{ actionId: string }>("entity_action", ({ actionId }) => {
      const [change, gait] = String(actionId).split("_");
      if (gait === "sprinting" || gait === "sneaking")
        player.setFlag(FLAG[gait], change === "start");
      if (gait === "sneaking") player.setField(POSE, change === "start" ? CROUCHING : STANDING);
    });
    player.on<{ hand: number }>("arm_animation", ({ hand }) =>
      player.show("animation", { entityId: player.id, animation: hand === 0 ? 0 : 3 }),
    );
  });
}

function follow(game: Game, player: Player, move: Move): void {
  const { onGround, ...numbers } = move;
  if (!Object.values(numbers).every((value) => Math.abs(value) < WORLD_EDGE)) {
    return player.kick({ translate: "multiplayer.disconnect.invalid_player_movement" });
  }
  if (player.awaitedTeleport !== null) return;
  const from = player.position;
  player.position = toVec({ ...from, ...move });
  player.yaw = move.yaw ?? player.yaw;
  player.pitch = move.pitch ?? player.pitch;
  game.emit("moved", player, from);
  player.onGround = onGround;

  player.fallen += Math.max(0, from.y - player.position.y);
  if (["water", "ladder"].includes(game.blocks.at(player.position).name)) player.fallen = 0;
  if (!onGround) return;
  const damage = Math.ceil(player.fallen - SAFE_FALL - 0.001);
  player.fallen = 0;
  if (damage > 0) hurt(game, player, damage, "fall");
}
