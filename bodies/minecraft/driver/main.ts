// The driver: a mineflayer bot that the Python body works through JSON lines on standard input
// and output. The first line in is a Setup, and each later one a Request.

import { writeLine } from "./output.ts";
import { createInterface } from "node:readline";
import { Driver, type Request } from "./driver.ts";
import { Presence } from "./game/presence.ts";
import { LastingError, type Setup } from "./game/setup.ts";
import { messageOf } from "./text.ts";

const driver = new Driver(writeLine);

function join(setup: Setup): void {
  new Presence(setup, driver, writeLine).keep().catch((error: unknown) => {
    if (error instanceof LastingError) {
      writeLine({ event: "fatal", reason: error.message }, () => process.exit(1));
    } else {
      console.error(error);
      process.exit(1);
    }
  });
}

function serve(request: Request): void {
  driver.answer(request).then(
    (ok) => writeLine({ id: request.id, ok: ok ?? null }),
    (error: unknown) => writeLine({ id: request.id, error: messageOf(error) }),
  );
}

// The libraries throw from their packet handlers and timers. One odd packet must not end the game;
// if it has broken the connection, the silence that follows is noticed.
process.on("uncaughtException", (error) => console.error(`Error: ${messageOf(error)}`));
// Ctrl-C reaches the body too, which then closes this process's input.
process.on("SIGINT", () => {});

let isFirst = true;
createInterface({ input: process.stdin })
  .on("line", (line) => {
    const message: unknown = JSON.parse(line);
    if (isFirst) join(message as Setup);
    else serve(message as Request);
    isFirst = false;
  })
  .on("close", () => process.exit(0));
