/** Mojang's client learns from the server's tags what it can swim in, climb, and dig faster. */
import { data } from "../data.ts";
import type { Game } from "../game.ts";

const tag = (name: string, entries: number[]) => ({ tagName: `minecraft:${name}`, entries });

const blocksWhere = (test: (block: (typeof data.blocksArray)[number]) => boolean) =>
  data.blocksArray.filter(test).map(({ id }) => id);

export function tags(game: Game): void {
  const mineable = ["axe", "hoe", "pickaxe", "shovel"].map((tool) => `mineable/${tool}`);
  const blocks = [
    ...mineable.map((name) =>
      tag(
        name,
        blocksWhere(({ material }) => material?.split(";").includes(name) ?? false),
      ),
    ),
    tag("climbable", [data.blocksByName.ladder.id]),
  ];
  const tags = [
    { tagType: "minecraft:block", tags: blocks },
    { tagType: "minecraft:fluid", tags: [tag("water", [1, 2]), tag("lava", [3, 4])] },
  ];
  game.on("arriving", (player) => player.send("tags", { tags }));
}
