/** A right click on a block uses the block, or else the item on it, or else places the item. */
import type { Vec3 } from "vec3";
import { inWorld } from "../blocks.ts";
import { changed, data, describe, DIRECTIONS, FACES, facing } from "../data.ts";
import { isReplaceable, stateOf, toVec, type Point } from "../data.ts";
import { Creature, FLAG } from "../entity.ts";
import type { Click, Game } from "../game.ts";
import { SLOT } from "../player.ts";
import { CROPS, isHeldUp, otherHalf } from "./support.ts";

const REACH = 8;

interface UseOnBlock {
  hand: number;
  location: Point;
  direction: number;
  cursorY: number;
}

export function placing(game: Game): void {
  game.on("arriving", (player) =>
    player.on<UseOnBlock>("block_place", ({ hand, location, direction, cursorY }) => {
      const [place, face, slot] = [toVec(location), FACES[direction], player.hand(hand)];
      if (!face || place.offset(0.5, 0.5, 0.5).distanceTo(player.position) >= REACH) return;
      const click = { player, slot, place, face, block: game.blocks.at(place), height: cursorY };
      const bypass = player.hasFlag(FLAG.sneaking) && (player.held || player.slots[SLOT.offHand]);
      const uses = [...(bypass ? [] : game.blockUses), ...game.itemUsesOnBlocks];
      if (!uses.some((use) => use(click))) placeItem(game, click);
      // Both blocks are sent whatever came of it, which is how a client learns of a refusal.
      for (const at of [place, place.plus(DIRECTIONS[face])]) {
        player.send("block_change", { location: at, type: game.blocks.at(at).stateId });
      }
    }),
  );
}

function placeItem(game: Game, click: Click): void {
  const item = click.player.slots[click.slot]?.name;
  const name = item && (CROPS[item] ?? (item === "wheat" ? undefined : item));
  if (!name || !(name in data.blocksByName)) return;
  const place = isReplaceable(click.block) ? click.place : click.place.plus(DIRECTIONS[click.face]);
  const state = statesFor(name, click).find((state) => isHeldUp(game, describe(state), place));
  if (state === undefined) return;

  const parts: [Vec3, number][] = [[place, state]];
  const half = otherHalf(describe(state), place);
  if (half) parts.push([half, changed(state, { half: "upper", part: "head" })]);
  if (!parts.every((part) => hasRoom(game, ...part))) return;
  for (const part of parts) game.setBlock(...part);
  click.player.spend(click.slot);
}

/** The ways in which it might stand, best first. */
function statesFor(name: string, { player, face, height }: Click): number[] {
  const onWall = DIRECTIONS[face].y === 0;
  if (name === "torch" || name === "ladder") {
    const hung = stateOf(name === "torch" ? "wall_torch" : name, {
      facing: onWall ? face : "north",
    });
    return [...(onWall ? [hung] : []), ...(name === "torch" ? [stateOf(name)] : [])];
  }
  const facesAway = /_(door|bed|stairs|fence_gate)$/.test(name);
  const level = face === "down" || (onWall && height > 0.5) ? "top" : "bottom";
  const axis = !onWall ? "y" : DIRECTIONS[face].x ? "x" : "z";
  const state = stateOf(name, {
    facing: facing(player.yaw + (facesAway ? 0 : 180)),
    ...(/_(log|wood)$/.test(name) && { axis }),
    ...(name === "lever" &&
      (onWall ? { facing: face } : { face: face === "up" ? "floor" : "ceiling" })),
    ...(name.endsWith("_slab") && { type: level }),
    ...(/_(stairs|trapdoor)$/.test(name) && { half: level }),
  });
  return [state];
}

function hasRoom(game: Game, place: Vec3, state: number): boolean {
  const touches = ({ position, width, height }: Creature, box: number[]) => {
    const { x, y, z } = position.minus(place);
    const [low, high] = [
      [x - width / 2, y, z - width / 2],
      [x + width / 2, y + height, z + width / 2],
    ];
    return [0, 1, 2].every(
      (axis) => high[axis] > box[axis] + 1e-6 && low[axis] < box[axis + 3] - 1e-6,
    );
  };
  const occupied = describe(state).shapes.some((box) =>
    game.all(Creature).some((creature) => creature.health > 0 && touches(creature, box)),
  );
  return inWorld(place) && isReplaceable(game.blocks.at(place)) && !occupied;
}
