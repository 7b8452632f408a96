/** Animals stroll about their home, bolt when hurt, and leave meat. Cows give milk. */
import type { Vec3 } from "vec3";
import { between, seeded } from "../chance.ts";
import { DOWN } from "../data.ts";
import { Creature } from "../entity.ts";
import type { Game } from "../game.ts";
import type { Player } from "../player.ts";
import { exchange } from "./buckets.ts";
import { ENTITY_REACH, USE, type UseEntity } from "./combat.ts";
import { scatter } from "./drops.ts";

type Loot = Record<string, [least: number, most: number]>;

export const SPECIES: Record<string, { health: number; herd: number; loot: Loot }> = {
  sheep: { health: 8, herd: 8, loot: { mutton: [1, 2] } },
  cow: { health: 10, herd: 4, loot: { beef: [1, 3], leather: [0, 2] } },
  pig: { health: 10, herd: 3, loot: { porkchop: [1, 3] } },
  chicken: { health: 4, herd: 4, loot: { chicken: [1, 1], feather: [0, 2] } },
};
const PASTURE = { nearest: 12, farthest: 32 };
const ROAMING = 5;

export class Animal extends Creature {
  readonly home: Vec3;
  stroll: { to: Vec3; speed: number; until: number } | null = null;

  constructor(kind: string, position: Vec3) {
    super(kind, position);
    this.home = position.clone();
    this.health = SPECIES[kind].health;
  }
}

/** Hears players' right clicks on animals of one kind. */
export function onUse(
  game: Game,
  kind: string,
  use: (player: Player, slot: number, animal: Animal) => void,
) {
  game.on("arriving", (player) =>
    player.on<UseEntity>("use_entity", ({ target, mouse, hand }) => {
      const animal = game.entities.get(target);
      if (mouse !== USE.interact || !(animal instanceof Animal) || animal.kind !== kind) return;
      const near = animal.position.distanceTo(player.position) < ENTITY_REACH;
      if (near && animal.health > 0) use(player, player.hand(hand), animal);
    }),
  );
}

export function animals(game: Game): void {
  function setOff(animal: Animal, speed: number): void {
    const [x, z] = [0, 0].map(() => between(game.random, -ROAMING, ROAMING));
    const to = game.blocks.surface(animal.home.x + x, animal.home.z + z);
    const isLevel = Math.abs(to.y - animal.position.y) <= ROAMING;
    if (isLevel && isPasture(game, to)) animal.stroll = { to, speed, until: game.ticks + 60 };
  }

  game.on("tick", () => {
    for (const animal of game.all(Animal)) {
      if (animal.viewers.size === 0 || animal.health <= 0) continue;
      const { stroll } = animal;
      if (stroll) {
        animal.walk(game.blocks, stroll.to, stroll.speed);
        const there = animal.position.xzDistanceTo(stroll.to) < 0.3;
        if (there || game.ticks > stroll.until) animal.stroll = null;
      } else if (game.random() < 1 / 300) setOff(animal, 0.06);
      else if (!animal.onGround || animal.age % 10 === 0) animal.move(game.blocks, 0.08);
    }
  });
  game.on("hurt", (victim) => victim instanceof Animal && setOff(victim, 0.12));
  game.on("died", (dead) => {
    if (!(dead instanceof Animal)) return;
    for (const [name, [least, most]] of Object.entries(SPECIES[dead.kind].loot)) {
      const count = between(game.random, least, most);
      if (count > 0) scatter(game, dead.position, { name, count });
    }
  });
  onUse(game, "cow", (player, slot) => {
    if (player.slots[slot]?.name === "bucket") exchange(game, player, slot, "milk_bucket");
  });
}

const isPasture = (game: Game, spot: Vec3) =>
  game.blocks.at(spot.plus(DOWN)).name === "grass_block";

/** Brings the herds around the spawn up to their full size. */
export function stock(game: Game): void {
  const random = seeded(game.blocks.seed, game.ticks);
  for (const [kind, { herd }] of Object.entries(SPECIES)) {
    let lacking = herd - game.all(Animal).filter((animal) => animal.kind === kind).length;
    for (let tries = 0; lacking > 0 && tries < 100; tries++) {
      const [angle, distance] = [
        random() * 2 * Math.PI,
        between(random, PASTURE.nearest, PASTURE.farthest),
      ];
      const spot = game.blocks.surface(distance * Math.cos(angle), distance * Math.sin(angle));
      if (!isPasture(game, spot)) continue;
      game.add(new Animal(kind, spot));
      lacking--;
    }
  }
}
