// A job is one run of generated code, or one reflex response. Skills find theirs through
// AsyncLocalStorage, so that their signatures stay the ones that models already know.

import { AsyncLocalStorage } from "node:async_hooks";

export interface Job {
  /** Once this aborts, a skill throws its reason and does nothing further to the bot. */
  signal: AbortSignal;
  log(text: string): void;
  /** A counted skill reports the total that it has done, `alreadyDone` included. */
  progress(done: number): void;
  /** What a counted skill had done when its run was interrupted; otherwise 0. */
  alreadyDone: number;
}

const storage = new AsyncLocalStorage<Job>();

/** The job of the calling code. An event listener has none: take it before listening. */
export function currentJob(): Job {
  const job = storage.getStore();
  if (!job) throw new Error("A skill was called outside a job.");
  return job;
}

export function inJob<T>(job: Job, work: () => T): T {
  return storage.run(job, work);
}
