// What the bot's own body is in, read from the few blocks that it touches.

import type { Bot } from "mineflayer";
import { nameAt } from "../world/scan.ts";
import { canFall, EYE_HEIGHT, eyes, isFire, isLava, isWater } from "../world/terrain.ts";

// Places in an entity's metadata, the same in every version.
const FLAGS = 0;
const AIR = 1;
const ON_FIRE = 1;
const FULL_AIR = 300;
const HALF_WIDTH = 0.299;

const metadataOf = (bot: Bot) => bot.entity.metadata as unknown as (number | undefined)[];

/** From 0 to 20. */
export function oxygenOf(bot: Bot): number {
  return Math.min(20, Math.max(0, Math.round((metadataOf(bot)[AIR] ?? FULL_AIR) / 15)));
}

export function isAlight(bot: Bot): boolean {
  return ((metadataOf(bot)[FLAGS] ?? 0) & ON_FIRE) !== 0;
}

/** Mends two things that mineflayer gets wrong about the bot's own body. */
export function keepBodyTrue(bot: Bot): void {
  // From 1.19.4 it takes any creature's air for the bot's.
  const takeOwnAir = () => void (bot.oxygenLevel = oxygenOf(bot));
  takeOwnAir();
  bot.prependListener("breath", takeOwnAir);
  // A server does not tell a respawned player that it has stopped burning or drowning.
  bot.on("respawn", () => {
    metadataOf(bot)[FLAGS] = 0;
    metadataOf(bot)[AIR] = FULL_AIR;
    takeOwnAir();
  });
}

export function surroundingsOf(bot: Bot) {
  const head = bot.blockAt(eyes(bot), false);
  const touched = [-HALF_WIDTH, HALF_WIDTH].flatMap((dx) =>
    [-HALF_WIDTH, HALF_WIDTH].flatMap((dz) =>
      [0.1, EYE_HEIGHT].map((dy) => ({
        name: nameAt(bot, bot.entity.position.offset(dx, dy, dz).floor()),
      })),
    ),
  );
  return {
    head_in_water: isWater(head) || head?.isWaterlogged === true,
    burning: isAlight(bot) || touched.some(isFire),
    in_lava: touched.some(isLava),
    under_falling_block: canFall(head),
  };
}
