/** Plants, torches, doors and beds break when what holds them up is gone. */
import type { Block } from "prismarine-block";
import type { Vec3 } from "vec3";
import { DIRECTIONS, DOWN, isSolid, property, UP } from "../data.ts";
import type { Game } from "../game.ts";
import { FLOWERS } from "../terrain.ts";
import { breakBlock } from "./loot.ts";

export const CROPS: Record<string, string> = {
  wheat_seeds: "wheat",
  carrot: "carrots",
  potato: "potatoes",
};
const SOIL = ["grass_block", "dirt", "farmland"];

/** Where the other half of a door or a bed is. */
export function otherHalf(block: Block, place: Vec3): Vec3 | null {
  if (block.name.endsWith("_door"))
    return place.plus(property(block, "half") === "lower" ? UP : DOWN);
  if (!block.name.endsWith("_bed")) return null;
  const along = DIRECTIONS[property(block, "facing")];
  return property(block, "part") === "foot" ? place.plus(along) : place.minus(along);
}

export function isHeldUp(game: Game, block: Block, place: Vec3): boolean {
  const { name } = block;
  const below = game.blocks.at(place.plus(DOWN));
  if (name === "wall_torch" || name === "ladder") {
    return isSolid(game.blocks.at(place.minus(DIRECTIONS[property(block, "facing")])));
  }
  if (name === "torch") return isSolid(below);
  if (name.endsWith("_door")) return property(block, "half") === "upper" || isSolid(below);
  if (Object.values(CROPS).includes(name)) return below.name === "farmland";
  if (name === "cactus") return ["sand", name].includes(below.name);
  if (name === "sugar_cane") return [...SOIL, "sand", name].includes(below.name);
  const isPlant = name === "grass" || name.endsWith("_sapling") || FLOWERS.includes(name);
  return !isPlant || SOIL.includes(below.name);
}

export function support(game: Game): void {
  game.on("block", (place, before) => {
    const half = otherHalf(before, place);
    const gone = game.blocks.at(place).name !== before.name;
    if (gone && half && game.blocks.at(half).name === before.name) breakBlock(game, half);
    for (const direction of Object.values(DIRECTIONS)) {
      const beside = place.plus(direction);
      if (!isHeldUp(game, game.blocks.at(beside), beside)) breakBlock(game, beside);
    }
  });
}
