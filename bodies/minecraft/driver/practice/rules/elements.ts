/** Lava, fire, drowning and suffocation. */
import { isSolid } from "../data.ts";
import { Creature, FLAG, FULL_AIR, type Field } from "../entity.ts";
import type { Game } from "../game.ts";
import { Player } from "../player.ts";
import { FLOOR } from "../terrain.ts";
import { hurt } from "./damage.ts";

const AIR_SUPPLY: Field = [1, 1];
const BURN_TICKS = { lava: 300, fire: 160 };

export function elements(game: Game): void {
  game.on("tick", () => game.players.forEach((player) => expose(game, player)));
  game.every(10, () => {
    for (const mob of game.all(Creature)) {
      if (!(mob instanceof Player) && mob.viewers.size > 0) expose(game, mob, 10);
    }
  });
}

/** What its surroundings do to a creature in this many ticks. */
export function expose(game: Game, creature: Creature, ticks = 1): void {
  if (creature.health <= 0) return;
  const touching = new Set(creature.cells().map((cell) => game.blocks.at(cell).name));
  const atEyes = game.blocks.at(creature.eyes);

  if (touching.has("lava")) {
    creature.burningTicks = BURN_TICKS.lava;
    hurt(game, creature, 4, "lava");
  } else if (touching.has("fire")) {
    creature.burningTicks = Math.max(creature.burningTicks, BURN_TICKS.fire);
    hurt(game, creature, 1, "inFire");
  } else if (creature.burningTicks > 0) {
    creature.burningTicks = touching.has("water") ? 0 : Math.max(0, creature.burningTicks - ticks);
    if (creature.burningTicks % 20 === 10) hurt(game, creature, 1, "onFire");
  }
  creature.setFlag(FLAG.burning, creature.burningTicks > 0);

  if (isSolid(atEyes) && !atEyes.transparent) hurt(game, creature, 1, "inWall");
  if (creature.position.y < FLOOR - 32) hurt(game, creature, 4, "outOfWorld");
  if (creature instanceof Player) breathe(game, creature, atEyes.name === "water");
}

function breathe(game: Game, player: Player, underwater: boolean): void {
  player.air = underwater ? player.air - 1 : Math.min(FULL_AIR, player.air + 4);
  if (player.air <= -20) {
    player.air = 0;
    hurt(game, player, 2, "drown");
  }
  player.setField(AIR_SUPPLY, player.air);
}
