// The game takes chat in short lines, and kicks a player for a long or an illegal one.

export const LONGEST_PIECE = 256;
const MOST_PIECES = 40;
/** More lines than this are run together, since each piece costs about a second. */
const MOST_LINES = 6;
/** Servers trim white space before they look for a command, so a space would not do. */
const NOT_A_COMMAND = "> ";

const graphemes = new Intl.Segmenter();

/** Text as chat messages of at most `limit` UTF-16 units, none of which is a command. */
export function piecesOf(text: string, limit = LONGEST_PIECE): string[] {
  const lines = text
    .slice(0, 2 * MOST_PIECES * limit)
    .split(/[\r\n\u2028\u2029]/)
    .map(legal)
    .filter(Boolean);
  const pieces = (lines.length > MOST_LINES ? [lines.join(" ")] : lines).flatMap((line) =>
    wrap(line, limit),
  );
  return pieces.length > MOST_PIECES ? [...pieces.slice(0, MOST_PIECES - 1), "…"] : pieces;
}

export function legal(line: string): string {
  return line
    .replace(/§[0-9a-fk-or]?|\p{Cs}/giu, "")
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
}

function wrap(line: string, limit: number): string[] {
  const pieces = [];
  for (let rest = line; rest;) {
    if (rest.startsWith("/")) rest = NOT_A_COMMAND + rest;
    const end = rest.length <= limit ? rest.length : breakIn(rest, limit);
    pieces.push(rest.slice(0, end).trim());
    rest = rest.slice(end).trim();
  }
  return pieces;
}

function breakIn(text: string, limit: number): number {
  const space = text.lastIndexOf(" ", limit);
  if (space > limit / 2) return space;
  const start = graphemes.segment(text.slice(0, limit + 2)).containing(limit)!.index;
  if (start > NOT_A_COMMAND.length) return start;
  // One character with hundreds of marks on it can only be broken between them.
  return text.slice(0, limit).isWellFormed() ? limit : limit - 1;
}
