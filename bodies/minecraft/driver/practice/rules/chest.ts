/** A chest holds 27 stacks. Two side by side stay two. */
import { keyOf, UP } from "../data.ts";
import type { Game } from "../game.ts";
import { emptySlots, range } from "../items.ts";
import { packOf, slotsOf } from "../menu.ts";
import { openWindow } from "./windows.ts";

const WINDOW_TYPE = 2;
const SIZE = 27;

export function chest(game: Game): void {
  game.blockUses.push(({ player, place, block }) => {
    if (block.name !== "chest") return false;
    if (!game.blocks.at(place.plus(UP)).transparent) return true;
    const items = game.containers.get(keyOf(place)) ?? emptySlots(SIZE);
    game.containers.set(keyOf(place), items);
    openWindow(game, player, WINDOW_TYPE, "chest", {
      place: keyOf(place),
      slots: [...slotsOf(items), ...packOf(player)],
      route: (from) => (from < SIZE ? range(SIZE, SIZE + 36).reverse() : range(0, SIZE)),
    });
    return true;
  });
}
