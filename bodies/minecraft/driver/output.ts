// Standard output carries JSON lines and nothing else. Import this before any library.

import { Console } from "node:console";

globalThis.console = new Console(process.stderr);
process.stdout.on("error", () => process.exit(0));

export interface Event {
  event: string;
  [field: string]: unknown;
}

export type Emit = (event: Event) => void;

export function writeLine(message: object, then?: () => void): void {
  // Half a surrogate pair is valid JSON, but cannot be stored as UTF-8 further on.
  const line = JSON.stringify(message, (_key, value: unknown) =>
    typeof value === "string" ? value.toWellFormed() : value,
  );
  process.stdout.write(line + "\n", then);
}
