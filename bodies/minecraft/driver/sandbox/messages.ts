// What passes between the main thread and the sandbox's worker.

import type { MessagePort } from "node:worker_threads";

export const MEMORY_MB = 64;

/** Places in a run's shared flags. */
export const ANSWERED = 0;
export const STOPPED = 1;

export interface Start {
  /** The body of an async function. */
  code: string;
  /** Such as "skills.collectBlock". */
  functions: string[];
  goals: string[];
  /** Carries calls out and answers back, as JSON text. */
  port: MessagePort;
  flags: Int32Array;
}

export interface Ending {
  error?: string;
  line?: number;
  returnedFalse?: boolean;
}

/** Sent on the run's port: a call, then in the end how the code ended. */
export type Report = { call: string } | { ending: Ending };
