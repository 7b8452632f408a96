/** A bed sets where its player respawns. The night passes once everyone has slept five seconds. */
import type { Vec3 } from "vec3";
import { changed, property } from "../data.ts";
import type { Field } from "../entity.ts";
import type { Game } from "../game.ts";
import { Player } from "../player.ts";
import { POSE } from "./movement.ts";
import { otherHalf } from "./support.ts";

const SLEEPING_PLACE: Field = [14, 10];
const [STANDING, SLEEPING] = [0, 2];
const LEAVE_BED = 2;
const SLEEP_TICKS = 100;

export function beds(game: Game): void {
  const sleepers = new Map<Player, { head: Vec3; since: number }>();

  function occupy(head: Vec3, occupied: boolean): void {
    for (const at of [head, otherHalf(game.blocks.at(head), head)]) {
      if (at) game.setBlock(at, changed(game.blocks.at(at).stateId, { occupied }));
    }
  }

  function wake(player: Player): void {
    const head = sleepers.get(player)?.head;
    if (!head) return;
    sleepers.delete(player);
    occupy(head, false);
    player.announce("animation", { entityId: player.id, animation: LEAVE_BED });
    player.setField(POSE, STANDING);
    player.setField(SLEEPING_PLACE, undefined);
    player.teleport(head.offset(0.5, 0.6, 0.5));
  }

  game.blockUses.push(({ player, place, block }) => {
    if (!block.name.endsWith("_bed")) return false;
    const head = (property(block, "part") === "foot" && otherHalf(block, place)) || place;
    player.bed = head;
    if (!game.isNight) player.tell({ translate: "block.minecraft.bed.no_sleep" });
    else if (property(block, "occupied") === "true") {
      player.tell({ translate: "block.minecraft.bed.occupied" });
    } else {
      sleepers.set(player, { head, since: game.ticks });
      occupy(head, true);
      player.teleport(head.offset(0.5, 0.6875, 0.5));
      player.setField(POSE, SLEEPING);
      player.setField(SLEEPING_PLACE, head);
    }
    return true;
  });
  game.on("arriving", (player) =>
    player.on<{ actionId: string }>("entity_action", ({ actionId }) => {
      if (actionId === "stop_sleeping") wake(player);
    }),
  );
  game.on("hurt", (victim) => victim instanceof Player && wake(victim));
  game.on("left", wake);
  game.every(10, () => {
    const rested = [...sleepers.values()].filter(({ since }) => game.ticks - since >= SLEEP_TICKS);
    if (rested.length > 0 && rested.length === game.players.size) game.clock.setTime(0);
    for (const [player, { head }] of sleepers) {
      if (!game.isNight || !game.blocks.at(head).name.endsWith("_bed")) wake(player);
    }
  });
}
