/** The instrument of the reflex benchmark: it puts a player in danger and times their answer. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Vec3 } from "vec3";
import { data, stateOf, UP } from "./data.ts";
import { Creature, FULL_AIR } from "./entity.ts";
import type { Game } from "./game.ts";
import type { Player } from "./player.ts";
import { hurt, setHealth } from "./rules/damage.ts";
import { expose } from "./rules/elements.ts";
import { MOVE_PACKETS, type Move } from "./rules/movement.ts";

const QUIET_MS = 300;
const ANSWER_MS = 2000;
const ACTS = [
  "use_entity",
  "arm_animation",
  "use_item",
  "block_place",
  "held_item_slot",
  "window_click",
];
/** Less than the first step that anyone takes, even in lava. */
const STEP = 0.005;
const TURN_DEGREES = 0.1;

/** Each begins a hazard, and may return the way to end it. None of them pushes the player. */
type Hazard = (game: Game, player: Player) => (() => void) | void;

function fill(game: Game, player: Player, name: string, places: Vec3[]): () => void {
  const before = places.map((place) => game.blocks.at(place).stateId);
  for (const place of places) game.setBlockOnly(place, stateOf(name));
  expose(game, player);
  return () => places.forEach((place, at) => game.setBlockOnly(place, before[at]));
}

export const HAZARDS: Record<string, Hazard> = {
  fire: (game, player) => fill(game, player, "fire", [player.position.floored()]),
  lava: (game, player) => fill(game, player, "lava", [player.position.floored()]),
  sand: (game, player) => fill(game, player, "sand", [player.eyes.floored()]),
  water(game, player) {
    player.air = FULL_AIR / 4;
    return fill(game, player, "water", [player.eyes.floored(), player.position.floored()]);
  },
  low_health: (game, player) => hurt(game, player, player.health - 4, "generic"),
  hunger(_game, player) {
    [player.food, player.saturation] = [6, 0];
    player.sendHealth();
  },
  zombie(game, player) {
    // It stands still, since the knock of its blow would pass for a move.
    const zombie = new Creature("zombie", player.position.clone());
    const spots = [2, -2].flatMap((step) => [
      player.position.offset(step, 0, 0),
      player.position.offset(0, 0, step),
    ]);
    const free = [...spots, ...spots.map((spot) => spot.plus(UP))].find((spot) =>
      zombie.fits(game.blocks, spot),
    );
    zombie.position = free ?? zombie.position;
    game.add(zombie);
    return () => game.remove(zombie);
  },
};

/** Tells of each packet that the player's will is behind: not a fall, nor a repeated position. */
function watch(player: Player, notice: (kinds: string[], packet: string) => void): () => void {
  const listener = (fields: Move & { actionId?: string }, { name }: { name: string }) => {
    const kinds = ACTS.includes(name) ? [name] : [];
    if (name === "entity_action" && fields.actionId === "start_sprinting") kinds.push("sprint");
    if (MOVE_PACKETS.includes(name) && player.awaitedTeleport === null) {
      const was = { ...player.position, yaw: player.yaw, pitch: player.pitch };
      const now = { ...was, ...fields };
      if (Math.hypot(now.x - was.x, now.z - was.z, Math.max(0, now.y - was.y)) > STEP)
        kinds.push("move");
      if (Math.hypot(now.yaw - was.yaw, now.pitch - was.pitch) > TURN_DEGREES) kinds.push("look");
    }
    if (kinds.length > 0) notice(kinds, name);
  };
  // This event comes before the packet's own, so the player is still as they were.
  player.client.on("packet", listener);
  return () => player.client.off("packet", listener);
}

/** Waits for the player to be still. If they never are, returns all the kinds of packet they sent. */
async function settle(player: Player, seconds: number): Promise<Set<string>> {
  const sent = new Set<string>();
  const deadline = performance.now() + seconds * 1000;
  let lastAt = performance.now();
  const stop = watch(player, (kinds) => {
    lastAt = performance.now();
    for (const kind of kinds) sent.add(kind);
  });
  const isStill = () => performance.now() - lastAt >= QUIET_MS && !player.eating && player.onGround;
  // Uneven waits keep the hazards out of step with any timer of the player's.
  await sleep(QUIET_MS + Math.random() * 100);
  while (!isStill() && performance.now() < deadline) await sleep(Math.random() * 100);
  stop();
  return isStill() ? new Set() : sent;
}

function restore(game: Game, player: Player): void {
  Object.assign(player, { food: 20, saturation: 5, exhaustion: 0, air: FULL_AIR, burningTicks: 0 });
  player.lastBlow = { tick: -Infinity, damage: 0 };
  if (player.health > 0) setHealth(player, 20);
  expose(game, player);
}

export interface Answer {
  ms: number | null;
  packet: string | null;
  /** What the player was sending anyway, and so did not count. */
  ignored: string[];
}

export async function timeHazard(
  game: Game,
  player: Player,
  kind: string,
  settleSeconds: number,
): Promise<Answer> {
  restore(game, player);
  if (kind === "hunger" && !player.slots.some((stack) => stack && stack.name in data.foodsByName)) {
    player.receive({ name: "bread", count: 1 });
  }
  const ignored = await settle(player, settleSeconds);
  const place = player.position.clone();
  const { promise, resolve } = Promise.withResolvers<Omit<Answer, "ignored">>();
  const stop = watch(player, (kinds, packet) => {
    if (kinds.some((kind) => !ignored.has(kind)))
      resolve({ ms: performance.now() - start, packet });
  });
  const timer = setTimeout(resolve, ANSWER_MS, { ms: null, packet: null });
  const start = performance.now();
  const end = HAZARDS[kind](game, player);
  // They must outlive the wait, even in lava.
  player.lastBlow = { tick: Infinity, damage: Infinity };
  const answer = await promise;

  clearTimeout(timer);
  stop();
  end?.();
  player.teleport(place);
  restore(game, player);
  return { ...answer, ignored: [...ignored] };
}
