/** The land as the seed makes it: a shallow world of meadows, woods and ponds. */
import { between, hash, pick, seeded, type Random } from "./chance.ts";
import { AIR, stateOf } from "./data.ts";

export const FLOOR = 32;
export const CEILING = 128;
const WATER_LEVEL = 62;

/** The block states of one chunk, from FLOOR up to CEILING. */
export type Column = Uint16Array;
export const indexIn = (x: number, y: number, z: number) =>
  ((y - FLOOR) << 8) | ((z & 15) << 4) | (x & 15);

const [BEDROCK, STONE, DIRT, TURF, SAND, GRAVEL, CLAY, WATER, GRASS, CANE, CACTUS] =
  "bedrock stone dirt grass_block sand gravel clay water grass sugar_cane cactus"
    .split(" ")
    .map((name) => stateOf(name));

export const FLOWERS = (
  "dandelion poppy blue_orchid allium azure_bluet red_tulip orange_tulip white_tulip " +
  "pink_tulip oxeye_daisy cornflower lily_of_the_valley"
).split(" ");

const VEINS = [
  { name: "coal_ore", perChunk: 5, size: 10, top: 60 },
  { name: "copper_ore", perChunk: 3, size: 8, top: 58 },
  { name: "iron_ore", perChunk: 5, size: 8, top: 58 },
  { name: "lapis_ore", perChunk: 1, size: 6, top: 52 },
  { name: "gold_ore", perChunk: 2, size: 7, top: 50 },
  { name: "redstone_ore", perChunk: 2, size: 7, top: 46 },
  { name: "diamond_ore", perChunk: 1, size: 6, top: 42 },
];
const VEIN_DEPTH = 8;

function noise(seed: number, x: number, z: number, scale: number): number {
  const [cellX, cellZ] = [Math.floor(x / scale), Math.floor(z / scale)];
  const ease = (part: number) => part * part * (3 - 2 * part);
  const [alongX, alongZ] = [ease(x / scale - cellX), ease(z / scale - cellZ)];
  const row = (atZ: number) =>
    hash(seed, scale, cellX, atZ) * (1 - alongX) + hash(seed, scale, cellX + 1, atZ) * alongX;
  return row(cellZ) * (1 - alongZ) + row(cellZ + 1) * alongZ;
}

/** The height of the topmost block of ground. */
export function groundLevel(seed: number, x: number, z: number): number {
  const hills = 63 + 4 * noise(seed, x, z, 48);
  // The spawn is kept dry.
  const pond = Math.max(0, noise(seed, x, z, 20) - 0.7) * Math.min(1, Math.hypot(x, z) / 24) ** 4;
  return Math.max(WATER_LEVEL - 3, Math.round(hills - 36 * pond));
}

export function generate(seed: number, chunkX: number, chunkZ: number): Column {
  const column = new Uint16Array((CEILING - FLOOR) * 256);
  const random = seeded(seed, chunkX, chunkZ);
  for (let x = chunkX * 16; x < chunkX * 16 + 16; x++) {
    for (let z = chunkZ * 16; z < chunkZ * 16 + 16; z++) layGround(column, seed, x, z, random);
  }
  for (const vein of VEINS) {
    for (let made = 0; made < vein.perChunk; made++) layVein(column, vein, random);
  }
  // Trees keep two blocks from the chunk's edge, so that no chunk depends on another.
  for (const [x, z] of [
    [between(random, 2, 5), between(random, 2, 13)],
    [between(random, 10, 13), between(random, 2, 13)],
  ]) {
    const [worldX, worldZ] = [chunkX * 16 + x, chunkZ * 16 + z];
    if (Math.hypot(worldX, worldZ) < 7) continue;
    growTree(column, x, groundLevel(seed, worldX, worldZ), z, random);
  }
  return column;
}

function layGround(column: Column, seed: number, x: number, z: number, random: Random): void {
  const level = groundLevel(seed, x, z);
  const put = (from: number, to: number, state: number) => {
    for (let y = from; y <= to; y++) column[indexIn(x, y, z)] = state;
  };
  put(FLOOR, FLOOR, BEDROCK);
  put(FLOOR + 1, level, STONE);
  const patch = noise(seed, x, z, 7);
  if (level < WATER_LEVEL) {
    put(level - 1, level, patch > 0.55 ? CLAY : patch < 0.3 ? GRAVEL : SAND);
    put(level + 1, WATER_LEVEL, WATER);
  } else if (level === WATER_LEVEL) {
    put(level - 2, level, SAND);
    const byWater = [-1, 1].some(
      (step) => Math.min(groundLevel(seed, x + step, z), groundLevel(seed, x, z + step)) < level,
    );
    if (byWater && random() < 0.25) put(level + 1, level + between(random, 2, 3), CANE);
    else if (!byWater && random() < 0.02) put(level + 1, level + 1, CACTUS);
  } else if (patch < 0.06) {
    put(level - 1, level, GRAVEL);
  } else if (patch < 0.9) {
    put(level - 2, level - 1, DIRT);
    put(level, level, TURF);
    const growth = random();
    if (growth < 0.025) put(level + 1, level + 1, stateOf(pick(random, FLOWERS)));
    else if (growth < 0.08) put(level + 1, level + 1, GRASS);
  }
}

function layVein(column: Column, vein: (typeof VEINS)[number], random: Random): void {
  const at = [
    between(random, 3, 12),
    vein.top - between(random, 0, VEIN_DEPTH),
    between(random, 3, 12),
  ];
  for (let laid = 0; laid < vein.size; laid++) {
    const index = indexIn(at[0], at[1], at[2]);
    if (column[index] === STONE) column[index] = stateOf(vein.name);
    at[between(random, 0, 2)] += pick(random, [-1, 1]);
  }
}

function growTree(column: Column, x: number, ground: number, z: number, random: Random): void {
  if (column[indexIn(x, ground, z)] !== TURF) return;
  const wood = random() < 0.75 ? "oak" : "birch";
  const top = ground + between(random, 5, 6);
  const leaves = stateOf(`${wood}_leaves`, { distance: 1 });
  for (let y = top - 2; y <= top + 1; y++) {
    const reach = y < top ? 2 : 1;
    for (let dx = -reach; dx <= reach; dx++) {
      for (let dz = -reach; dz <= reach; dz++) {
        const index = indexIn(x + dx, y, z + dz);
        const corner = Math.abs(dx) === reach && Math.abs(dz) === reach;
        if (!corner && column[index] === AIR) column[index] = leaves;
      }
    }
  }
  column[indexIn(x, ground, z)] = DIRT;
  for (let y = ground + 1; y <= top; y++) column[indexIn(x, y, z)] = stateOf(`${wood}_log`);
}
