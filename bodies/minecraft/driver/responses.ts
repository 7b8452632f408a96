// What the bot does when a reflex fires. Deciding that one should is the reflex worker's job.
// Each urgent response sends a packet before it searches for anything.

import type { Bot } from "mineflayer";
import { Vec3 } from "vec3";
import { isAlight } from "./senses/body.ts";
import { attack, fightAll, flee } from "./skills/fighting.ts";
import { eat } from "./skills/items.ts";
import { leave } from "./skills/moving.ts";
import { aim, face, managed, outcome, sleep, until } from "./skills/support/acting.ts";
import { COMPASS, dash } from "./skills/support/combat.ts";
import { dropsNear, gather } from "./skills/support/drops.ts";
import { scramble } from "./skills/support/escape.ts";
import { awayFrom, type Cell, near } from "./skills/support/goals.ts";
import { dig, nearestOf, place } from "./skills/support/handwork.ts";
import { carriedItem, hold } from "./skills/support/tools.ts";
import { nameOf, travel } from "./skills/support/walk.ts";
import { shouldPlaceTorch } from "./world/blocks.ts";
import { chestOf, giveUpOn, isDrop, isHostile, isPrey } from "./world/creatures.ts";
import { getNearbyEntities, getNearbyPlayers } from "./world/entities.ts";
import { bestFood, changeSince, countOf, getInventoryCounts } from "./world/items.ts";
import {
  canFall,
  canStandAt,
  DOWN,
  eyes,
  isFire,
  isLava,
  isOpen,
  isSolid,
  isWater,
  UP,
  where,
} from "./world/terrain.ts";

const FULL_OXYGEN = 20;

function within(seconds: number): () => boolean {
  const deadline = performance.now() + seconds * 1000;
  return () => performance.now() > deadline;
}

function anyDirection(): Vec3 {
  return COMPASS[Math.floor(Math.random() * COMPASS.length)];
}

async function drowning(bot: Bot): Promise<string> {
  const breathable = (feet: Vec3) => isOpen(bot.blockAt(feet.plus(UP)));
  if (!(await scramble(bot, breathable))) {
    const ceiling = bot.blockAt(eyes(bot).plus(UP));
    if (!isSolid(ceiling) || !ceiling?.diggable) return "I am under water and found no air.";
    await dig(bot, ceiling.position);
    return "I dug upwards for air.";
  }
  // It sinks again as soon as it stops swimming, so it makes for dry ground.
  const isDry = ({ x, y, z }: Cell) => canStandAt(bot, new Vec3(x, y, z));
  const shore = { heuristic: () => 0, isEnd: isDry };
  if (!(await scramble(bot, isDry, 4))) {
    await managed(travel(bot, shore, "the shore", { dig: false, enough: within(15) }));
  }
  const ashore = () => bot.entity.onGround && !isWater(bot.blockAt(bot.entity.position));
  // Just after the climb it is still in the air, or the water's edge.
  if (await until(ashore, 0.5)) return "I swam up for air and got out of the water.";
  bot.setControlState("jump", true);
  await until(() => bot.oxygenLevel >= FULL_OXYGEN, 4);
  bot.setControlState("jump", false);
  return "I swam up for air.";
}

async function douse(bot: Bot): Promise<void> {
  await hold(bot, carriedItem(bot, "water_bucket"));
  await aim(bot, bot.entity.position);
  bot.activateItem();
  if (!(await until(() => bot.heldItem?.name === "bucket", 1))) return;
  await sleep(300);
  await aim(bot, bot.entity.position);
  bot.activateItem();
}

async function fire(bot: Bot): Promise<string> {
  const alight = (cell: Vec3) => isLava(bot.blockAt(cell)) || isFire(bot.blockAt(cell));
  const start = bot.entity.position.clone();
  const body = [-0.3, 0.3].flatMap((x) => [-0.3, 0.3].map((z) => start.offset(x, 0, z)));
  const inFlames = body.some((corner) => alight(corner) || alight(corner.plus(UP)));
  if (inFlames) {
    const safe = (feet: Vec3) => canStandAt(bot, feet) || isWater(bot.blockAt(feet));
    if (!(await scramble(bot, safe))) return "I am in the flames and found no way out.";
    if (!isAlight(bot)) return "I got out of the flames.";
  }
  // Water boils away in the Nether.
  if (countOf(bot, ["water_bucket"]) && !bot.game.dimension.includes("nether")) {
    await douse(bot);
    return "I put the fire out with my water bucket.";
  }
  await dash(bot, inFlames ? bot.entity.position.minus(start) : anyDirection());
  const water = await nearestOf(bot, ["water"], 20);
  const walk = { dig: false, enough: () => !isAlight(bot) };
  if (water && (await managed(travel(bot, near(water.position, 0), "water", walk)))) {
    return "I was on fire, and ran for water.";
  }
  await managed(travel(bot, awayFrom([start], 5), "safety", walk));
  return "I was on fire, and ran from the flames.";
}

async function fallingBlocks(bot: Bot): Promise<string> {
  const buried = () => [eyes(bot), bot.entity.position].find((at) => canFall(bot.blockAt(at)));
  const clear = (feet: Vec3) =>
    canStandAt(bot, feet) && !canFall(bot.blockAt(feet.offset(0, 2, 0)));
  const start = bot.entity.position.clone();
  if (await scramble(bot, clear, 2)) {
    await managed(travel(bot, awayFrom([start], 2), "safety", { dig: false, enough: within(2) }));
    return "I stepped out from under falling blocks.";
  }
  for (let dug = 0; dug < 16 && (await until(() => !!buried(), 0.5)); dug++) {
    await dig(bot, buried()!.floored());
  }
  return buried() ? "I am still buried." : "I dug myself out of fallen blocks.";
}

async function lowHealth(bot: Bot): Promise<string> {
  const start = bot.entity.position.clone();
  const foe = getNearbyEntities(bot, 16).find(isHostile);
  await dash(bot, foe ? start.minus(foe.position) : anyDirection());
  const goal = awayFrom([foe?.position ?? start], 20);
  await managed(travel(bot, goal, "safety", { dig: false, enough: within(10) }));
  const ran = `I was badly hurt, and ran ${Math.round(start.distanceTo(bot.entity.position))} blocks`;
  const food = bestFood(bot);
  // Health comes back only on a full stomach.
  const ate = food && bot.food < 20 && (await managed(eat(bot, food)));
  return `${ran}${foe ? ` from ${nameOf(foe)}` : ""}${ate ? ", then ate" : ""}.`;
}

async function eating(bot: Bot): Promise<string> {
  const food = bestFood(bot);
  return food ? eat(bot, food) : "I am hungry and have no food.";
}

async function unstuck(bot: Bot): Promise<string> {
  const start = bot.entity.position.clone();
  bot.setControlState("jump", true);
  await dash(bot, anyDirection());
  await leave(bot, 5);
  return `I was stuck at ${where(start)}, and moved away.`;
}

async function hunting(bot: Bot): Promise<string> {
  const prey = getNearbyEntities(bot, 10).find((entity) => isPrey(bot, entity));
  return prey ? attack(bot, prey, true) : "The animal had gone.";
}

async function itemCollecting(bot: Bot): Promise<string> {
  const here = bot.entity.position.clone();
  const before = getInventoryCounts(bot);
  const drops = dropsNear(bot, here, 8.5);
  await gather(bot, here, 8.5, { dig: false });
  drops.filter(isDrop).forEach(giveUpOn);
  return changeSince(bot, before) || "I could not pick the drops up.";
}

async function torches(bot: Bot): Promise<string> {
  if (!shouldPlaceTorch(bot)) return "No torch was needed.";
  const feet = bot.entity.position.floored();
  await place(bot, carriedItem(bot, "torch"), feet, DOWN);
  return `I placed a torch at ${where(feet)}.`;
}

async function elbowRoom(bot: Bot): Promise<string> {
  // Two bots that stepped at the same moment would keep meeting.
  await sleep(Math.random() * 1000);
  const [player] = getNearbyPlayers(bot, 1);
  if (!player) return "There was room enough.";
  await travel(bot, awayFrom([player.position], 1.5), "a free spot", { dig: false });
  return `I made room for ${nameOf(player)}.`;
}

async function idleLooking(bot: Bot): Promise<string> {
  // An enderman attacks whoever looks at it.
  const entity = getNearbyEntities(bot, 10).find(
    (each) => !isDrop(each) && each.name !== "enderman",
  );
  if (!entity) {
    face(bot, eyes(bot).plus(anyDirection()));
    return "I looked around.";
  }
  for (const over = within(4); !over() && entity.isValid; await sleep(100)) {
    face(bot, chestOf(entity));
  }
  return `I watched ${nameOf(entity)}.`;
}

type Response = (bot: Bot) => Promise<string>;

/** A response that fails has still answered: the sentence says why. */
function told(response: Response): Response {
  return async (bot) => (await outcome(() => response(bot)))[1];
}

export const RESPONSES: Record<string, Response> = {
  drowning: told(drowning),
  fire: told(fire),
  falling_blocks: told(fallingBlocks),
  low_health: told(lowHealth),
  eating: told(eating),
  self_defence: told((bot) => fightAll(bot, 8)),
  cowardice: told((bot) => flee(bot, 24)),
  unstuck: told(unstuck),
  hunting: told(hunting),
  item_collecting: told(itemCollecting),
  torches: told(torches),
  elbow_room: told(elbowRoom),
  idle_looking: told(idleLooking),
};
