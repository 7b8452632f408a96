/** Text from a server or from generated code, as one short line with no control characters. */
export function oneLine(text: string, limit = 200): string {
  const line = text
    .replace(/§[0-9a-fk-or]/gi, "")
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
  return line.length <= limit ? line : line.slice(0, limit - 1).replace(/\p{Cs}$/u, "") + "…";
}

export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return oneLine(String(error));
  return oneLine(error.message || (error as NodeJS.ErrnoException).code || error.name, 600);
}

/** The names that are most like a mistaken one, best first, by the letter pairs they share. */
export function nearestNames(mistaken: string, names: Iterable<string>, count: number): string[] {
  const wanted = letterPairs(mistaken);
  const likeness = (name: string) => {
    const pairs = letterPairs(name);
    return pairs.intersection(wanted).size / (pairs.size + wanted.size);
  };
  return [...names]
    .map((name) => ({ name, score: likeness(name) }))
    .sort((a, b) => b.score - a.score)
    .slice(0, count)
    .map(({ name }) => name);
}

function letterPairs(name: string): Set<string> {
  const letters = `^${name.toLowerCase().replace(/[_\s]/g, "")}$`;
  return new Set(Array.from(letters.slice(1), (letter, at) => letters[at] + letter));
}
