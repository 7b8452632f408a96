/** Being hurt, for players and mobs alike. */
import { data } from "../data.ts";
import type { Creature, Field } from "../entity.ts";
import type { Game } from "../game.ts";
import { Player, SLOT } from "../player.ts";

const HEALTH: Field = [9, 2];
const STATUS = { hurt: 2, dead: 3, drowning: 36, burning: 37 };
const SHIELDED_TICKS = 10;

/** Named as in the game's death messages. */
type Cause =
  | ("mob" | "player" | "lava" | "inFire")
  | ("onFire" | "drown" | "inWall" | "fall" | "starve" | "outOfWorld" | "generic");
const ARMOUR_HELPS: Cause[] = ["mob", "player", "lava", "inFire"];

/** From helmet to boots. */
const ARMOUR_POINTS: Record<string, number[]> = {
  leather: [1, 3, 2, 1],
  golden: [2, 5, 3, 1],
  chainmail: [2, 5, 4, 1],
  iron: [2, 6, 5, 2],
  diamond: [3, 8, 6, 3],
  netherite: [3, 8, 6, 3],
};

function throughArmour(player: Player, damage: number): number {
  const points = player.slots
    .slice(SLOT.head, SLOT.pack)
    .reduce(
      (sum, piece, at) => sum + (ARMOUR_POINTS[piece?.name.split("_")[0] ?? ""]?.[at] ?? 0),
      0,
    );
  return damage * (1 - Math.max(points / 5, points - damage / 2) / 25);
}

export function hurt(
  game: Game,
  victim: Creature,
  damage: number,
  cause: Cause,
  by?: Creature,
): void {
  const shielded = game.ticks - victim.lastBlow.tick < SHIELDED_TICKS;
  let taken = shielded ? damage - victim.lastBlow.damage : damage;
  if (victim.health <= 0 || taken <= 0) return;
  victim.lastBlow = { tick: shielded ? victim.lastBlow.tick : game.ticks, damage };
  if (victim instanceof Player && ARMOUR_HELPS.includes(cause))
    taken = throughArmour(victim, taken);
  const status = (entityStatus: number) =>
    victim.announce("entity_status", { entityId: victim.id, entityStatus });

  if (!shielded) {
    const burnt = cause === "lava" || cause.endsWith("Fire");
    status(burnt ? STATUS.burning : cause === "drown" ? STATUS.drowning : STATUS.hurt);
    if (by) knockBack(victim, by);
  }
  setHealth(victim, Math.max(0, victim.health - taken));
  game.emit("hurt", victim);
  if (victim.health > 0) return;
  status(STATUS.dead);
  const names = (by ? [victim, by] : [victim]).map((creature) =>
    creature instanceof Player ? creature.name : data.entitiesByName[creature.kind].displayName,
  );
  game.emit("died", victim, { translate: `death.attack.${cause}`, with: names });
}

export function setHealth(creature: Creature, health: number): void {
  creature.health = health;
  if (creature instanceof Player) creature.sendHealth();
  creature.setField(HEALTH, health);
}

function knockBack(victim: Creature, by: Creature): void {
  const away = victim.position.minus(by.position);
  const length = Math.hypot(away.x, away.z) || 1;
  victim.velocity.set((0.4 * away.x) / length, 0.36, (0.4 * away.z) / length);
  victim.onGround = false;
  victim.announce("entity_velocity", { entityId: victim.id, velocity: victim.wireVelocity() });
}
