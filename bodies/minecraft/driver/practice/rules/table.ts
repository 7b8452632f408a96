/** A crafting table opens a grid of three by three. */
import { keyOf } from "../data.ts";
import type { Game } from "../game.ts";
import { emptySlots, range } from "../items.ts";
import { packOf } from "../menu.ts";
import { craftingSlots, emptyGrid } from "./crafting.ts";
import { openWindow } from "./windows.ts";

const WINDOW_TYPE = 11;
const PACK = range(10, 46);

export function table(game: Game): void {
  game.blockUses.push(({ player, place, block }) => {
    if (block.name !== "crafting_table") return false;
    openWindow(game, player, WINDOW_TYPE, "crafting", {
      place: keyOf(place),
      slots: [...craftingSlots(game, emptySlots(10), 3), ...packOf(player)],
      route: (from) => (from === 0 ? PACK.toReversed() : from < 10 ? PACK : range(1, 10)),
      onClose: (menu) => emptyGrid(game, menu, 3),
    });
    return true;
  });
}
