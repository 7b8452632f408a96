/** Wooden doors, trapdoors and gates open by hand. A lever moves, but powers nothing. */
import { changed, property } from "../data.ts";
import type { Game } from "../game.ts";
import { otherHalf } from "./support.ts";

export function doors(game: Game): void {
  game.blockUses.push(({ place, block }) => {
    if (block.name === "lever") {
      game.setBlock(
        place,
        changed(block.stateId, { powered: property(block, "powered") === "false" }),
      );
      return true;
    }
    if (!/door$|_fence_gate$/.test(block.name) || block.name.startsWith("iron_")) return false;
    const open = property(block, "open") === "false";
    for (const at of [place, otherHalf(block, place)]) {
      if (at) game.setBlock(at, changed(game.blocks.at(at).stateId, { open }));
    }
    return true;
  });
}
