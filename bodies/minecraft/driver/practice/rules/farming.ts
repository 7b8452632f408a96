/** A hoe makes farmland, on which crops ripen in under three minutes, watered or not. */
import { changed, describe, fromKey, property, stateOf, UP } from "../data.ts";
import type { Game } from "../game.ts";
import { CROPS } from "./support.ts";

const TICKS_A_STAGE = 400;
const RIPE = 7;

export function farming(game: Game): void {
  game.itemUsesOnBlocks.push(({ player, slot, place, block, face }) => {
    const tillable = ["dirt", "grass_block"].includes(block.name) && face !== "down";
    const bare = game.blocks.at(place.plus(UP)).name === "air";
    if (!tillable || !bare || !player.slots[slot]?.name.endsWith("_hoe")) return false;
    game.setBlock(place, stateOf("farmland"));
    player.wear(slot);
    return true;
  });
  game.every(TICKS_A_STAGE, () => {
    for (const [key, state] of game.blocks.changes()) {
      if (!Object.values(CROPS).includes(describe(state).name)) continue;
      const age = Number(property(describe(state), "age"));
      if (age < RIPE) game.setBlock(fromKey(key), changed(state, { age: age + 1 }));
    }
  });
}
