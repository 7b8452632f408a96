/** A bucket scoops or pours where the player looks. Water and lava stay where they are put. */
import type { Vec3 } from "vec3";
import { AIR, isSolid, stateOf } from "../data.ts";
import type { Game } from "../game.ts";
import type { Player } from "../player.ts";
import { giveOrToss } from "./drops.ts";

const REACH = 5;
const FLUIDS = ["water", "lava"];

/** Exchanges one item in a hand for another. */
export function exchange(game: Game, player: Player, slot: number, name: string): void {
  player.spend(slot);
  if (player.slots[slot]) giveOrToss(game, player, { name, count: 1 });
  else player.slots[slot] = { name, count: 1 };
}

function lineOfSight({ eyes, gaze }: Player): Vec3[] {
  const cells = [eyes.floored()];
  for (let distance = 0; distance <= REACH; distance += 0.02) {
    const cell = eyes.plus(gaze.scaled(distance)).floored();
    if (!cell.equals(cells[cells.length - 1])) cells.push(cell);
  }
  return cells;
}

export function buckets(game: Game): void {
  const nameAt = (cell: Vec3) => game.blocks.at(cell).name;

  function scoop(player: Player, slot: number): void {
    const met = lineOfSight(player).find(
      (cell) => FLUIDS.includes(nameAt(cell)) || isSolid(game.blocks.at(cell)),
    );
    if (!met || !FLUIDS.includes(nameAt(met))) return;
    exchange(game, player, slot, `${nameAt(met)}_bucket`);
    // Between two others, water fills again.
    const sources = [-1, 1].flatMap((step) => [met.offset(step, 0, 0), met.offset(0, 0, step)]);
    const endless = sources.filter((cell) => nameAt(cell) === "water").length >= 2;
    if (nameAt(met) === "lava" || !endless) game.setBlock(met, AIR);
  }

  function pour(player: Player, slot: number, fluid: string): void {
    const cells = lineOfSight(player);
    const place = cells[cells.findIndex((cell) => isSolid(game.blocks.at(cell))) - 1];
    if (!place) return;
    game.setBlock(place, stateOf(fluid));
    exchange(game, player, slot, "bucket");
  }

  game.on("arriving", (player) =>
    player.on<{ hand: number }>("use_item", ({ hand }) => {
      const slot = player.hand(hand);
      const name = player.slots[slot]?.name;
      const fluid = FLUIDS.find((fluid) => name === `${fluid}_bucket`);
      if (fluid) pour(player, slot, fluid);
      else if (name === "bucket") scoop(player, slot);
    }),
  );
}
