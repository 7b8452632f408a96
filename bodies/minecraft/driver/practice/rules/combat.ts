/** A player's blow, which is weaker until the weapon has recovered. Dead mobs are cleared away. */
import { Creature } from "../entity.ts";
import type { Game } from "../game.ts";
import { Player } from "../player.ts";
import { hurt } from "./damage.ts";
import { Drop } from "./drops.ts";

export const USE = { interact: 0, attack: 1 };
export const ENTITY_REACH = 6;
const DYING_TICKS = 20;

export interface UseEntity {
  target: number;
  mouse: number;
  hand?: number;
}

const MATERIALS = ["wooden", "golden", "stone", "iron", "diamond", "netherite"];
/** Damage by material, and blows a second. */
const WEAPONS: Record<string, { damage: number[]; speed: number }> = {
  sword: { damage: [4, 4, 5, 6, 7, 8], speed: 1.6 },
  axe: { damage: [7, 7, 9, 9, 9, 10], speed: 0.9 },
  pickaxe: { damage: [2, 2, 3, 4, 5, 6], speed: 1.2 },
  shovel: { damage: [2.5, 2.5, 3.5, 4.5, 5.5, 6.5], speed: 1 },
};

export function combat(game: Game): void {
  game.on("arriving", (player) => {
    let lastSwing = -Infinity;
    player.on<UseEntity>("use_entity", ({ target, mouse }) => {
      const victim = game.entities.get(target);
      if (mouse !== USE.attack || !victim) return;
      if (victim.position.distanceTo(player.position) >= ENTITY_REACH) return;
      if (victim === player || victim instanceof Drop) {
        return player.kick({ translate: "multiplayer.disconnect.invalid_entity_attacked" });
      }
      if (!(victim instanceof Creature)) return;
      const [material, kind] = player.held?.name.split("_") ?? [];
      const weapon = MATERIALS.includes(material) ? WEAPONS[kind] : undefined;
      const recovered = Math.min(1, ((game.ticks - lastSwing + 0.5) * (weapon?.speed ?? 4)) / 20);
      lastSwing = game.ticks;
      const damage = weapon?.damage[MATERIALS.indexOf(material)] ?? 1;
      hurt(game, victim, damage * (0.2 + 0.8 * recovered ** 2), "player", player);
      if (weapon) player.wear(player.hand(), kind === "sword" ? 1 : 2);
      player.exhaustion += 0.1;
    });
  });
  game.every(5, () => {
    for (const mob of game.all(Creature)) {
      const dead = mob.health <= 0 && game.ticks - mob.lastBlow.tick >= DYING_TICKS;
      if (dead && !(mob instanceof Player)) game.remove(mob);
    }
  });
}
