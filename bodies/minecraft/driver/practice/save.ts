/** What outlasts a logout and, given a folder, a restart. Mobs and dropped items do not. */
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { fromKey, toVec, type Point } from "./data.ts";
import type { Game } from "./game.ts";
import type { Held } from "./items.ts";
import type { Player } from "./player.ts";
import { homeOf } from "./rules/death.ts";

const SAVE_TICKS = 100;

interface SavedPlayer {
  position: Point;
  bed: Point | null;
  health: number;
  food: number;
  saturation: number;
  slots: Held[];
}

export interface Saved {
  seed: number;
  time: number;
  blocks: [place: string, state: number][];
  containers: [place: string, items: Held[]][];
  players: [name: string, player: SavedPlayer][];
}

export function readSaved(file: string): Saved | null {
  mkdirSync(dirname(file), { recursive: true });
  if (!existsSync(file)) return null;
  const damaged = new Error(`${file} is damaged. Move it away to begin a new world.`);
  let saved: Saved | null;
  try {
    saved = JSON.parse(new TextDecoder().decode(readFileSync(file)));
  } catch (error) {
    throw error instanceof SyntaxError ? damaged : error;
  }
  if (!saved || ![saved.blocks, saved.containers, saved.players].every(Array.isArray))
    throw damaged;
  return saved;
}

export function remember(game: Game, saved: Saved | null, file: string | undefined): void {
  const players = new Map(saved?.players);
  for (const [place, state] of saved?.blocks ?? []) game.blocks.set(fromKey(place), state);
  for (const [place, items] of saved?.containers ?? []) game.containers.set(place, items);
  if (saved) game.clock.setTime(saved.time);

  function note(player: Player): void {
    const { position, bed, health, food, saturation, slots } = player;
    // One who leaves while dead comes back as after a respawn.
    const revived = health <= 0 && { position: homeOf(game, player), health: 20, food: 20 };
    players.set(player.name, { position, bed, health, food, saturation, slots, ...revived });
  }

  function write(): void {
    if (!file) return;
    game.players.forEach(note);
    const world: Saved = {
      seed: game.blocks.seed,
      time: game.clock.time,
      blocks: game.blocks.changes(),
      containers: [...game.containers],
      players: [...players],
    };
    writeFileSync(`${file}.new`, JSON.stringify(world), { flush: true });
    renameSync(`${file}.new`, file);
  }

  game.on("arriving", (player) => {
    const known = players.get(player.name);
    if (!known) return;
    const { position, bed, slots, ...vitals } = known;
    Object.assign(player, vitals, { position: toVec(position), bed: bed && toVec(bed) });
    Object.assign(player.slots, slots);
  });
  game.on("left", (player) => {
    note(player);
    write();
  });
  game.every(SAVE_TICKS, () => game.players.size > 0 && write());
  process.on("exit", () => {
    // What is on a cursor or in a crafting grid goes back to the pack first.
    for (const player of game.players) game.emit("left", player);
    write();
  });
}
