/** Effort makes players hungry, food fills them, and the well fed heal: the game's normal difficulty. */
import { data } from "../data.ts";
import { FLAG } from "../entity.ts";
import type { Game } from "../game.ts";
import { Player } from "../player.ts";
import { exchange } from "./buckets.ts";
import { hurt, setHealth } from "./damage.ts";

const FULL = 20;
const EATING_TICKS = 32;
const FINISHED_EATING = 9;
const RELEASE_ITEM = 5;

export function hunger(game: Game): void {
  game.on("arriving", (player) => {
    player.on<{ hand: number }>("use_item", ({ hand }) => {
      const slot = player.hand(hand);
      const name = player.slots[slot]?.name ?? "";
      const wanted = player.food < FULL || name.endsWith("golden_apple");
      if (name in data.foodsByName && wanted)
        player.eating ??= { slot, name, ticksLeft: EATING_TICKS };
    });
    player.on<{ status: number }>("block_dig", ({ status }) => {
      if (status === RELEASE_ITEM) player.eating = null;
    });
  });
  game.on("moved", (player, from) => {
    const sprinting = player.hasFlag(FLAG.sprinting);
    const { x, y, z } = player.position.minus(from);
    if (sprinting && player.onGround) player.exhaustion += 0.1 * Math.hypot(x, z);
    if (player.onGround && y > 0.4) player.exhaustion += sprinting ? 0.2 : 0.05;
  });
  game.on("hurt", (victim) => {
    if (victim instanceof Player) victim.exhaustion += 0.1;
  });
  game.on("tick", () => {
    for (const player of game.players) {
      if (player.health <= 0) continue;
      chew(game, player);
      digest(game, player);
    }
  });
}

function chew(game: Game, player: Player): void {
  const { eating } = player;
  if (!eating) return;
  const inHand = [player.hand(0), player.hand(1)].includes(eating.slot);
  if (!inHand || player.slots[eating.slot]?.name !== eating.name) player.eating = null;
  else if (--eating.ticksLeft === 0) {
    const { foodPoints, saturation } = data.foodsByName[eating.name];
    player.eating = null;
    player.send("entity_status", { entityId: player.id, entityStatus: FINISHED_EATING });
    player.food = Math.min(FULL, player.food + foodPoints);
    player.saturation = Math.min(player.food, player.saturation + saturation);
    if (/_(stew|soup)$/.test(eating.name)) exchange(game, player, eating.slot, "bowl");
    else player.spend(eating.slot);
    player.sendHealth();
  }
}

function digest(game: Game, player: Player): void {
  if (player.exhaustion > 4) {
    player.exhaustion -= 4;
    if (player.saturation > 0) player.saturation = Math.max(0, player.saturation - 1);
    else player.food = Math.max(0, player.food - 1);
    player.sendHealth();
  }
  const sated = player.food === FULL && player.saturation > 0;
  if (player.age % (sated ? 10 : 80) !== 0) return;
  if (player.food >= 18 && player.health < FULL) {
    const cost = sated ? Math.min(player.saturation, 6) : 6;
    player.exhaustion += cost;
    setHealth(player, Math.min(FULL, player.health + cost / 6));
  } else if (player.food === 0 && player.health > 1) hurt(game, player, 1, "starve");
}
