// What single blocks are, and what can be seen from where.

import type { Bot } from "mineflayer";
import type { Block } from "prismarine-block";
import { Vec3 } from "vec3";

type Named = Pick<Block, "name"> | null;

export const UP = new Vec3(0, 1, 0);
export const DOWN = new Vec3(0, -1, 0);
export const SIDES = [new Vec3(0, 0, -1), new Vec3(0, 0, 1), new Vec3(1, 0, 0), new Vec3(-1, 0, 0)];
export const FACES = [DOWN, ...SIDES, UP];
export const EYE_HEIGHT = 1.62;

const named = (pattern: RegExp) => (block: Named) => block !== null && pattern.test(block.name);

export const isAir = named(/^(cave_|void_)?air$/);
export const isWater = named(/^((flowing_)?water|bubble_column|kelp(_plant)?|(tall_)?seagrass)$/);
export const isLava = named(/^(flowing_)?lava$/);
export const isFire = named(/^(soul_)?fire$/);
export const canFall = named(/^((red_|suspicious_)?(sand|gravel)|.*concrete_powder)$/);
export const hurts = named(
  /^((flowing_)?lava|(soul_)?(camp)?fire|cactus|magma_block|sweet_berry_bush|wither_rose|powder_snow|cobweb|web)$/,
);
/** A door or gate that opens by hand. */
export const isDoor = named(/^(?!iron_).*(_door|fence_gate)$/);
/** A placed block takes its place. */
export const isReplaceable = named(
  /^((cave_|void_)?air|(flowing_)?(water|lava)|(short_|tall_?)?grass|(large_)?fern|dead_?bush|snow|vine|(tall_)?seagrass|fire|leaf_litter)$/,
);
/** Ground and growth that nobody built, and so may be dug through on the way. */
export const isNatural = named(
  /^(stone|deepslate|granite|diorite|andesite|tuff|calcite|dirt|(coarse|rooted)_dirt|grass(_block)?|podzol|mycelium|mud|clay|(red_)?sand(stone)?|gravel|snow(_block)?|netherrack|blackstone|basalt|end_stone|soul_(sand|soil)|moss_block|dripstone_block|terracotta|bamboo|.*_ore|.*leaves2?)$/,
);

export function isSolid(block: Block | null): boolean {
  return block?.boundingBox === "block";
}

/** A body fits in it, dry and unhurt. */
export function isOpen(block: Block | null): boolean {
  return block?.boundingBox === "empty" && !isWater(block) && !hurts(block);
}

export function canStandAt(bot: Bot, feet: Vec3): boolean {
  const floor = bot.blockAt(feet.plus(DOWN));
  return (
    isSolid(floor) &&
    !hurts(floor) &&
    isOpen(bot.blockAt(feet)) &&
    isOpen(bot.blockAt(feet.plus(UP)))
  );
}

export function middle(cell: Vec3): Vec3 {
  return cell.offset(0.5, 0.5, 0.5);
}

export function eyes(bot: Bot): Vec3 {
  return bot.entity.position.offset(0, EYE_HEIGHT, 0);
}

export function where(position: Vec3): string {
  const { x, y, z } = position.floored();
  return `${x}, ${y}, ${z}`;
}

function obstacle(bot: Bot, from: Vec3, to: Vec3): Block | null {
  const line = to.minus(from);
  const length = line.norm();
  if (length < 0.01) return null;
  // Its declared type is the iterator's; it returns the block, with the point that was hit.
  const hit = bot.world.raycast(from, line.normalize(), length) as unknown as
    (Block & { intersect: Vec3 }) | null;
  return hit && hit.intersect.distanceTo(from) < length ? hit : null;
}

export function clearLine(bot: Bot, from: Vec3, to: Vec3): boolean {
  return obstacle(bot, from, to) === null;
}

/** A face of the cell that these eyes can see, if there is one. */
export function visibleFace(bot: Bot, from: Vec3, cell: Vec3): Vec3 | undefined {
  if (from.floored().equals(cell)) return UP;
  const centre = middle(cell);
  const towardsEyes = from.minus(centre);
  return FACES.find((face) => {
    if (face.dot(towardsEyes) <= 0.5) return false;
    const hit = obstacle(bot, from, centre.plus(face.scaled(0.49)));
    return hit === null || hit.position.equals(cell);
  });
}
