export type Random = () => number;

/** A number from 0 up to 1 that depends on these integers alone. */
export function hash(...parts: number[]): number {
  let mixed = 0x2545f491;
  for (const part of parts) {
    mixed = Math.imul(mixed ^ part, 0x85ebca6b);
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    mixed ^= mixed >>> 16;
  }
  return (mixed >>> 0) / 2 ** 32;
}

export function seeded(...parts: number[]): Random {
  let drawn = 0;
  return () => hash(...parts, drawn++);
}

/** A whole number, both ends included. */
export const between = (random: Random, least: number, most: number) =>
  least + Math.floor(random() * (most - least + 1));

export const pick = <T>(random: Random, choices: readonly T[]) =>
  choices[between(random, 0, choices.length - 1)];
