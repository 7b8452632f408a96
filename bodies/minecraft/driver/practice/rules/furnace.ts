/** A furnace smelts as much for its fuel as the game's does, five times as fast. */
import { changed, fromKey, keyOf, property } from "../data.ts";
import type { Game } from "../game.ts";
import { emptySlots, range, stackSize, withCount, type Held, type Stack } from "../items.ts";
import { acrossPack, packOf } from "../menu.ts";
import { openWindow } from "./windows.ts";

const WINDOW_TYPE = 13;
const [INPUT, FUEL, OUTPUT, SIZE] = [0, 1, 2, 3];
const TICKS_AN_ITEM = 40;

const PRODUCTS: [RegExp, string][] = [
  [/^raw_(iron|gold|copper)$/, "$1_ingot"],
  [/^(?:deepslate_)?(iron|gold|copper)_ore$/, "$1_ingot"],
  [/^(?:deepslate_)?(coal|diamond|emerald|redstone)_ore$/, "$1"],
  [/^(beef|porkchop|chicken|mutton|rabbit|cod|salmon)$/, "cooked_$1"],
  [/^\w+_(log|wood)$/, "charcoal"],
  [/^(red_)?sand$/, "glass"],
  [/^cobblestone$/, "stone"],
  [/^(stone|sandstone)$/, "smooth_$1"],
  [/^stone_bricks$/, "cracked_stone_bricks"],
  [/^clay_ball$/, "brick"],
  [/^clay$/, "terracotta"],
  [/^cactus$/, "green_dye"],
  [/^potato$/, "baked_potato"],
  [/^kelp$/, "dried_kelp"],
];

/** How many items each will smelt. */
const FUELS: [RegExp, number][] = [
  [/^lava_bucket$/, 100],
  [/^coal_block$/, 80],
  [/^blaze_rod$/, 12],
  [/^(char)?coal$/, 8],
  [
    /(oak|birch|spruce|jungle|acacia)_(log|wood|planks|stairs|fence)$|^(crafting_table|chest)$/,
    1.5,
  ],
  [/^wooden_/, 1],
  [/^(stick|bowl)$|_(sapling|wool)$/, 0.5],
];

function productOf({ name }: Stack): string | undefined {
  const found = PRODUCTS.find(([pattern]) => pattern.test(name));
  return found && name.replace(...found);
}

const burnTicks = ({ name }: Stack) =>
  TICKS_AN_ITEM * (FUELS.find(([pattern]) => pattern.test(name))?.[1] ?? 0);

class Fire {
  left = 0;
  total = 0;
  progress = 0;

  tick(items: Held[]): void {
    const [input, fuel, output] = items;
    const name = input && productOf(input);
    const room = !output || (output.name === name && output.count < stackSize(output));
    if (this.left > 0) this.left--;
    if (this.left === 0 && name && room && fuel && burnTicks(fuel) > 0) {
      this.left = this.total = burnTicks(fuel);
      const empty = fuel.name === "lava_bucket" ? { name: "bucket", count: 1 } : null;
      items[FUEL] = withCount(fuel, fuel.count - 1) ?? empty;
    }
    if (!(this.left > 0 && name && room)) this.progress = 0;
    else if (++this.progress === TICKS_AN_ITEM) {
      this.progress = 0;
      items[INPUT] = withCount(input, input.count - 1);
      items[OUTPUT] = { name, count: (output?.count ?? 0) + 1 };
    }
  }
}

export function furnace(game: Game): void {
  const fires = new WeakMap<Held[], Fire>();
  const fireOf = (items: Held[]) => {
    const fire = fires.get(items) ?? new Fire();
    fires.set(items, fire);
    return fire;
  };

  game.blockUses.push(({ player, place, block }) => {
    if (block.name !== "furnace") return false;
    const items = game.containers.get(keyOf(place)) ?? emptySlots(SIZE);
    game.containers.set(keyOf(place), items);
    const fire = fireOf(items);
    openWindow(game, player, WINDOW_TYPE, "furnace", {
      place: keyOf(place),
      slots: [
        { items, index: INPUT },
        { items, index: FUEL, accepts: (stack) => burnTicks(stack) > 0 },
        { items, index: OUTPUT, accepts: () => false },
        ...packOf(player),
      ],
      route(from, stack) {
        if (from === OUTPUT) return range(SIZE, SIZE + 36).reverse();
        if (from < SIZE) return range(SIZE, SIZE + 36);
        return productOf(stack) ? [INPUT] : burnTicks(stack) ? [FUEL] : acrossPack(SIZE, from);
      },
      gauges: () => [fire.left, fire.total, fire.progress, TICKS_AN_ITEM],
    });
    return true;
  });

  game.on("tick", () => {
    for (const [key, items] of game.containers) {
      if (items.length !== SIZE) continue;
      const [fire, place] = [fireOf(items), fromKey(key)];
      fire.tick(items);
      const [block, lit] = [game.blocks.at(place), fire.left > 0];
      if (property(block, "lit") !== `${lit}`)
        game.setBlock(place, changed(block.stateId, { lit }));
    }
  });
}
