/** Sheep are born white, can be dyed and shorn, and have their wool again in a minute. */
import { between } from "../chance.ts";
import { COLOURS } from "../data.ts";
import type { Entity, Field } from "../entity.ts";
import type { Game } from "../game.ts";
import { Animal, onUse } from "./animals.ts";
import { scatter } from "./drops.ts";

const WOOL: Field = [17, 0];
const SHORN = 0x10;
const REGROWTH_TICKS = 1200;

interface Fleece {
  colour: number;
  shornAt: number | null;
}

export function sheep(game: Game): void {
  const fleeces = new WeakMap<Entity, Fleece>();

  function setFleece(animal: Entity, fleece: Fleece): void {
    fleeces.set(animal, fleece);
    animal.setField(WOOL, fleece.colour | (fleece.shornAt === null ? 0 : SHORN));
  }

  const dropWool = (animal: Entity, { colour }: Fleece, count: number) =>
    scatter(game, animal.position.offset(0, 1, 0), { name: `${COLOURS[colour]}_wool`, count });

  game.on("added", (entity) => {
    if (entity.kind === "sheep") setFleece(entity, { colour: 0, shornAt: null });
  });
  onUse(game, "sheep", (player, slot, animal) => {
    const [fleece, item] = [fleeces.get(animal), player.slots[slot]?.name];
    if (fleece?.shornAt !== null) return;
    const colour = COLOURS.findIndex((colour) => item === `${colour}_dye`);
    if (item === "shears") {
      setFleece(animal, { ...fleece, shornAt: game.ticks });
      dropWool(animal, fleece, between(game.random, 1, 3));
      player.wear(slot);
    } else if (colour >= 0 && colour !== fleece.colour) {
      setFleece(animal, { ...fleece, colour });
      player.spend(slot);
    }
  });
  game.on("died", (dead) => {
    const fleece = fleeces.get(dead);
    if (fleece?.shornAt === null) dropWool(dead, fleece, 1);
  });
  game.every(100, () => {
    for (const animal of game.all(Animal)) {
      const fleece = fleeces.get(animal);
      if (fleece && game.ticks - (fleece.shornAt ?? Infinity) >= REGROWTH_TICKS) {
        setFleece(animal, { ...fleece, shornAt: null });
      }
    }
  });
}
