// Skills that right-click on blocks and creatures.

import type { Bot } from "mineflayer";
import type { Block } from "prismarine-block";
import type { Entity } from "prismarine-entity";
import type { Vec3 } from "vec3";
import { chestOf, isBaby, isShorn } from "../world/creatures.ts";
import { getNearbyEntities } from "../world/entities.ts";
import { changeSince, getInventoryCounts } from "../world/items.ts";
import { blockNames, Failure, namesFor, plain } from "../world/names.ts";
import { findCells, nameAt } from "../world/scan.ts";
import { canStandAt, DOWN, isAir, isDoor, middle, SIDES, UP, where } from "../world/terrain.ts";
import { aim, attempt, awaited, face, point, sleep, until } from "./support/acting.ts";
import { canStrike } from "./support/combat.ts";
import { dropsNear, gather } from "./support/drops.ts";
import { near } from "./support/goals.ts";
import { blockAt, nearestOf, reach, use } from "./support/handwork.ts";
import { carriedItem, emptyHand, hold } from "./support/tools.ts";
import { approach, creepTo, nameOf, travel } from "./support/walk.ts";
import { closeWindows } from "./support/windows.ts";

const RANGE = 64;

/** The carried tool's name, or undefined for the bare hand. */
function toolNamed(bot: Bot, word: unknown): string | undefined {
  return plain(word) === "hand" ? undefined : carriedItem(bot, word).name;
}

async function take(bot: Bot, tool: string | undefined): Promise<void> {
  await (tool ? hold(bot, carriedItem(bot, tool)) : emptyHand(bot));
}

async function nearestBlock(bot: Bot, word: unknown): Promise<Block> {
  const names = blockNames(bot, word);
  // A bucket fills only from a still block, and the bot cannot stand beside a sunken one.
  const usable = (cell: Vec3) =>
    !/^(water|lava)$/.test(nameAt(bot, cell)) ||
    (bot.blockAt(cell)!.metadata === 0 && isAir(bot.blockAt(cell.plus(UP))));
  const [cell] = await findCells(bot, (name) => names.includes(name), RANGE, 1, usable);
  if (!cell) throw new Failure(`There is no ${String(word)} within ${RANGE} blocks.`);
  return blockAt(bot, cell);
}

async function useOnBlock(bot: Bot, tool: string | undefined, cell: Vec3): Promise<string> {
  await reach(bot, cell);
  await take(bot, tool);
  const block = blockAt(bot, cell);
  const inventory = getInventoryCounts(bot);
  const states = () => [cell, cell.plus(UP)].map((at) => bot.world.getBlockStateId(at)).join();
  const before = states();
  // The server aims a bucket or bottle itself, along the bot's look.
  if (/bucket$|^glass_bottle$/.test(tool ?? "") && !block.name.includes("cauldron")) {
    await aim(bot, cell.offset(0.5, 0.8, 0.5));
    bot.activateItem();
  } else {
    await use(bot, block);
  }
  const changed = () => states() !== before || !!changeSince(bot, inventory) || !!bot.currentWindow;
  const worked = await until(changed, 1.5);
  await sleep(100);
  closeWindows(bot);
  const what = `${tool ?? "my hand"} on the ${block.name} at ${where(cell)}`;
  if (!worked && tool) throw new Failure(`Using ${what} changed nothing.`);
  return `Used ${what}. ${changeSince(bot, inventory)}`.trim();
}

async function useOnEntity(bot: Bot, tool: string | undefined, entity: Entity): Promise<string> {
  await approach(bot, entity, 2, { enough: () => canStrike(bot, entity) });
  await take(bot, tool);
  const inventory = getInventoryCounts(bot);
  const looks = () => JSON.stringify(entity.metadata);
  const before = looks();
  face(bot, entity.position.offset(0, 1, 0));
  await awaited(`use ${tool} on ${nameOf(entity)}`, bot.activateEntity(entity));
  const dropped = () => dropsNear(bot, chestOf(entity), 2).length > 0;
  const changed = () => looks() !== before || !!changeSince(bot, inventory) || !!bot.currentWindow;
  const worked = await until(() => changed() || dropped(), 1.5);
  closeWindows(bot);
  const what = `${tool ?? "my hand"} on ${nameOf(entity)}`;
  if (!worked && tool) throw new Failure(`Using ${what} changed nothing.`);
  if (tool === "shears") {
    await until(dropped, 0.5);
    await gather(bot, entity.position.clone(), 5);
  }
  return `Used ${what}. ${changeSince(bot, inventory)}`.trim();
}

/** On the nearest creature or block, e.g. "shears", "sheep" or "bucket", "water". */
export async function useToolOn(bot: Bot, toolName: string, targetName: string): Promise<boolean> {
  return attempt(async () => {
    const tool = toolNamed(bot, toolName);
    if (plain(targetName) === "nothing") {
      await take(bot, tool);
      bot.activateItem();
      return `Used ${tool ?? "my hand"}.`;
    }
    const { entitiesByName, blocksByName } = bot.registry;
    const names = namesFor(targetName, { ...blocksByName, ...entitiesByName }, "creature or block");
    if (names[0] in blocksByName) {
      return useOnBlock(bot, tool, (await nearestBlock(bot, targetName)).position);
    }
    const shearing = tool === "shears" && names[0] === "sheep";
    const entity = getNearbyEntities(bot, RANGE)
      .filter(({ name = "" }) => names.includes(name))
      .find((each) => !shearing || !(isShorn(bot, each) || isBaby(bot, each)));
    if (!entity) {
      const sought = shearing ? "sheep with wool" : targetName;
      throw new Failure(`I see no ${sought}. Use moveAway(bot, 48) to look elsewhere.`);
    }
    return useOnEntity(bot, tool, entity);
  });
}

/** On that block. */
export async function useToolOnBlock(bot: Bot, toolName: string, block: Block): Promise<boolean> {
  return attempt(async () => {
    if (!block) throw new Failure("No block was given: world.getNearestBlock found none.");
    return useOnBlock(bot, toolNamed(bot, toolName), point(block).floored());
  });
}

/** Press a lever, button or the like. */
export async function activateNearestBlock(bot: Bot, type: string): Promise<boolean> {
  return attempt(async () => useOnBlock(bot, undefined, (await nearestBlock(bot, type)).position));
}

async function setDoor(bot: Bot, cell: Vec3, open: boolean): Promise<void> {
  const isSet = () => blockAt(bot, cell).getProperties().open === open;
  if (isSet()) return;
  await use(bot, blockAt(bot, cell));
  if (!(await until(isSet, 2))) throw new Failure(`The door at ${where(cell)} does not move.`);
}

/** Go through a door and close it. */
export async function useDoor(bot: Bot, door_pos: Vec3 | null = null): Promise<boolean> {
  return attempt(async () => {
    const doors = bot.registry.blocksArray.filter(isDoor).map(({ name }) => name);
    const door = door_pos ? blockAt(bot, point(door_pos)) : await nearestOf(bot, doors, 16);
    if (!door || !isDoor(door)) throw new Failure("I found no door that opens by hand.");
    const { half, facing } = door.getProperties();
    const cell = half === "upper" ? door.position.plus(DOWN) : door.position;
    const [front, far] = (/north|south/.test(String(facing)) ? SIDES.slice(0, 2) : SIDES.slice(2))
      .map((side) => cell.plus(side))
      .sort(
        (a, b) =>
          middle(a).distanceTo(bot.entity.position) - middle(b).distanceTo(bot.entity.position),
      );
    const blocked = new Failure(`The way through the door at ${where(cell)} is blocked.`);
    if (!canStandAt(bot, far) && !canStandAt(bot, far.plus(DOWN))) throw blocked;
    await travel(bot, near(front, canStandAt(bot, front) ? 0 : 1), "the door", { dig: false });
    await creepTo(bot, middle(front));
    await setDoor(bot, cell, true);
    if (!(await creepTo(bot, middle(far)))) throw blocked;
    await setDoor(bot, cell, false);
    return `Went through the door at ${where(cell)}.`;
  });
}
