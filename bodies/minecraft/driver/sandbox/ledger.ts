// What a run has changed, so that taking it up again does not give or dig anything twice.

/** Each report is the whole list, so a long one is sent only now and then. */
const SHORT_LIST = 100;
const LONG_LIST_MS = 250;
const MOST_NOTES = 50;

export interface Done {
  /** The skill and its arguments, as the code gave them. */
  call: string;
  count: number;
  outcome?: Outcome;
}

export interface Outcome {
  answer: unknown;
  /** Why it failed, if it did. */
  why?: string;
}

export class Ledger {
  readonly done: Done[];
  readonly #unclaimed: Done[];
  readonly #report: (done: Done[]) => void;
  #notes = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(earlier: Done[], report: (done: Done[]) => void) {
    this.done = [...earlier];
    this.#unclaimed = [...earlier];
    this.#report = report;
  }

  /** A note's answer is an object, and a skill's is true or false. */
  get hasChanges(): boolean {
    return this.done.some(({ count, outcome }) => count > 0 || outcome?.answer === true);
  }

  /** The earlier run's record of this call, or a new one. Each is handed out once. */
  claim(call: string): Done {
    const at = this.#unclaimed.findIndex((entry) => entry.call === call);
    return at >= 0 ? this.#unclaimed.splice(at, 1)[0] : { call, count: 0 };
  }

  /** Keeps an answer that changed nothing. It is reported only with the next change. */
  note(entry: Done, answer: unknown): void {
    if (++this.#notes <= MOST_NOTES) this.done.push({ ...entry, outcome: { answer } });
  }

  update(entry: Done, change: Partial<Done>): void {
    Object.assign(entry, change);
    if (!this.done.includes(entry)) this.done.push(entry);
    if (this.done.length <= SHORT_LIST) this.#report(this.done);
    else this.#timer ??= setTimeout(() => this.flush(), LONG_LIST_MS);
  }

  flush(): void {
    if (!this.#timer) return;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#report(this.done);
  }
}
