/** A zombie walks straight at the nearest player and hits. */
import type { Vec3 } from "vec3";
import { between } from "../chance.ts";
import { DOWN, isSolid } from "../data.ts";
import { Creature } from "../entity.ts";
import type { Game } from "../game.ts";
import { hurt } from "./damage.ts";
import { scatter } from "./drops.ts";

const SIGHT = 35;
const SPEED = 0.115;
const REACH = 1.45;
const DAMAGE = 3;
const TICKS_A_BLOW = 20;
const MOST_AT_NIGHT = 2;

export class Zombie extends Creature {
  nextBlow = 0;

  constructor(position: Vec3) {
    super("zombie", position);
  }
}

export function zombies(game: Game): void {
  game.on("tick", () => {
    for (const zombie of game.all(Zombie)) if (zombie.health > 0) hunt(game, zombie);
  });
  game.on("died", (dead) => {
    const count = dead instanceof Zombie ? between(game.random, 0, 2) : 0;
    if (count > 0) scatter(game, dead.position, { name: "rotten_flesh", count });
  });
}

function hunt(game: Game, zombie: Zombie): void {
  const prey = game.nearestPlayer(zombie.position, SIGHT);
  if (!prey && zombie.onGround) return;
  const distance = prey?.position.distanceTo(zombie.position) ?? 0;
  if (prey && distance > 1) zombie.walk(game.blocks, prey.position, SPEED);
  else zombie.move(game.blocks, 0.08);
  if (!prey || distance > REACH || game.ticks < zombie.nextBlow) return;
  if (isSolid(game.blocks.at(zombie.eyes.plus(prey.eyes).scaled(0.5)))) return;
  zombie.nextBlow = game.ticks + TICKS_A_BLOW;
  zombie.show("animation", { entityId: zombie.id, animation: 0 });
  hurt(game, prey, DAMAGE, "mob", zombie);
}

/** A few come by night, and burn in the morning. */
export function nightfall(game: Game): void {
  game.every(200, () => {
    const abroad = game.all(Zombie);
    for (const zombie of abroad) {
      if (!game.nearestPlayer(zombie.position, 96)) game.remove(zombie);
      else if (!game.isNight) zombie.burningTicks = 300;
    }
    for (const { position } of game.players) {
      if (!game.isNight || abroad.length >= MOST_AT_NIGHT || game.random() > 0.1) continue;
      const angle = game.random() * 2 * Math.PI;
      const spot = game.blocks.surface(
        position.x + 24 * Math.cos(angle),
        position.z + 24 * Math.sin(angle),
      );
      if (game.blocks.at(spot.plus(DOWN)).name === "grass_block")
        abroad.push(game.add(new Zombie(spot)));
    }
  });
}
