import { oneLine } from "../text.ts";

const LONGEST_LINE = 400;
const FIRST_CHARACTERS = 1000;
const LAST_CHARACTERS = 2000;

/** Keeps how a run began and how it ended, within what a small model can read. */
export class Logbook {
  readonly #first: string[] = [];
  readonly #last: string[] = [];
  #leftOut = 0;
  #latest = "";
  #repeats = 0;

  add(text: string): void {
    for (const line of text.split("\n", 100).map((part) => oneLine(part, LONGEST_LINE))) {
      if (!line) continue;
      if (line !== this.#latest) this.#keepLatest();
      this.#latest = line;
      this.#repeats++;
    }
  }

  lines(): string[] {
    this.#keepLatest();
    const gap = this.#leftOut > 0 ? [`(${this.#leftOut} lines left out)`] : [];
    return [...this.#first, ...gap, ...this.#last];
  }

  #keepLatest(): void {
    if (this.#repeats === 0) return;
    const line = this.#repeats > 1 ? `${this.#latest} (${this.#repeats} times)` : this.#latest;
    this.#repeats = 0;
    const isEarly = this.#last.length === 0 && size([...this.#first, line]) <= FIRST_CHARACTERS;
    (isEarly ? this.#first : this.#last).push(line);
    while (size(this.#last) > LAST_CHARACTERS) {
      this.#last.shift();
      this.#leftOut++;
    }
  }
}

// A line costs more than its letters, so that a flood of short ones is cut too.
function size(lines: string[]): number {
  return lines.reduce((sum, line) => sum + Math.max(line.length, 50), 0);
}
