/** Each player is sent the land around them, nearest first, and again after a respawn. */
import { chunkAt, chunkKey } from "../blocks.ts";
import { AIR, data, describe, require, VERSION } from "../data.ts";
import type { Game } from "../game.ts";
import { range } from "../items.ts";
import type { Player } from "../player.ts";
import { CEILING, FLOOR, type Column } from "../terrain.ts";

export const VIEW_DISTANCE = 4;
const CHUNKS_A_TICK = 4;
const GAME_FLOOR = -64;

const Chunk = require("prismarine-chunk")(VERSION);
const PLAINS = data.biomesByName.plains.id;

const steps = range(-VIEW_DISTANCE, VIEW_DISTANCE + 1);
const NEAREST_FIRST = steps
  .flatMap((x) => steps.map((z) => [x, z]))
  .sort((one, other) => Math.hypot(...one) - Math.hypot(...other));

export function chunks(game: Game): void {
  /** The chunk on which each client's view is centred, and those that it still lacks. */
  const views = new WeakMap<Player, { centre: string; lacking: number[][] }>();

  function send(player: Player, most: number): void {
    for (const [x, z] of views.get(player)?.lacking.splice(0, most) ?? []) {
      player.chunks.add(chunkKey(x, z));
      player.send("map_chunk", { x, z, ...encode(game.blocks.column(x, z)) });
    }
  }

  function recentre(player: Player): void {
    const centre = chunkAt(player.position);
    const [chunkX, chunkZ] = centre.split(",").map(Number);
    player.send("update_view_position", { chunkX, chunkZ });
    for (const key of player.chunks) {
      const [x, z] = key.split(",").map(Number);
      if (Math.max(Math.abs(x - chunkX), Math.abs(z - chunkZ)) <= VIEW_DISTANCE + 1) continue;
      player.chunks.delete(key);
      player.send("unload_chunk", { chunkX: x, chunkZ: z });
    }
    const wanted = NEAREST_FIRST.map(([x, z]) => [chunkX + x, chunkZ + z]);
    const lacking = wanted.filter(([x, z]) => !player.chunks.has(chunkKey(x, z)));
    views.set(player, { centre, lacking });
  }

  game.on("entered", (player) => {
    player.chunks.clear();
    recentre(player);
    send(player, 25);
  });
  game.on("tick", () => {
    for (const player of game.players) {
      if (views.get(player)?.centre !== chunkAt(player.position)) recentre(player);
      send(player, CHUNKS_A_TICK);
    }
  });
  game.every(1200, () =>
    game.blocks.keepOnly((key) => [...game.players].some((player) => player.chunks.has(key))),
  );
}

function encode(column: Column): object {
  const chunk = new Chunk();
  for (const biomes of chunk.biomes) biomes.data.value = PLAINS;
  column.forEach((state, index) => {
    if (state === AIR) return;
    chunk.setBlockStateId({ x: index & 15, y: FLOOR + (index >> 8), z: (index >> 4) & 15 }, state);
  });
  const sections = (CEILING - FLOOR) / 16;
  const light = daylight(column);
  // Light sections are numbered from the one below the game's floor.
  const lit = (2 ** sections - 1) << ((FLOOR - GAME_FLOOR) / 16 + 1);
  return {
    heightmaps: { type: "compound", name: "", value: {} },
    chunkData: chunk.dump(),
    blockEntities: [],
    trustEdges: true,
    skyLightMask: [[0, lit]],
    blockLightMask: [],
    emptySkyLightMask: [],
    emptyBlockLightMask: [[0, lit]],
    skyLight: range(0, sections).map((at) => light.subarray(at * 2048, (at + 1) * 2048)),
    blockLight: [],
  };
}

/** Half a byte a block: full light straight down, as far as the first opaque block. */
function daylight(column: Column): Uint8Array {
  const light = new Uint8Array(column.length / 2);
  for (let top = column.length - 256; top < column.length; top++) {
    for (let index = top; index >= 0; index -= 256) {
      if (column[index] !== AIR && !describe(column[index]).transparent) break;
      light[index >> 1] |= index & 1 ? 0xf0 : 0x0f;
    }
  }
  return light;
}
