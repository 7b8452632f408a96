// A world that is opened to LAN gets a new port each time, and announces it every 1.5 seconds.

import { createSocket } from "node:dgram";
import { lookup } from "node:dns/promises";
import { EventEmitter } from "node:events";
import { networkInterfaces } from "node:os";
import { messageOf } from "../text.ts";
import type { Setup } from "./setup.ts";

const GROUP = "224.0.2.60";
const GROUP_PORT = 4445;
const USUAL_PORT = 25565;
const FRESH_MS = 6000;
const MOST_NOTICES = 5;

/** Emits "found" when a port is announced that was not known. */
export class PortFinder extends EventEmitter<{ found: [] }> {
  readonly #host: string;
  readonly #fallback: number | null;
  readonly #notice: (text: string) => void;
  readonly #heardAt = new Map<number, number>();
  readonly #strangers = new Set<string>();

  constructor(setup: Setup, notice: (text: string) => void) {
    super();
    const usual = setup.lan_port === undefined;
    this.#host = setup.host;
    this.#notice = notice;
    this.#fallback =
      setup.fallback_port === undefined && usual ? USUAL_PORT : (setup.fallback_port ?? null);
    this.#listen(setup.lan_address ?? (usual ? GROUP : "127.0.0.1"), setup.lan_port ?? GROUP_PORT);
  }

  /** The ports worth trying, the newest world's first. */
  ports(): number[] {
    this.#forgetSilentWorlds();
    const announced = [...this.#heardAt.keys()].reverse();
    return this.#fallback === null ? announced : [...new Set([...announced, this.#fallback])];
  }

  #listen(address: string, port: number): void {
    const isGroup = /^2(2[4-9]|3\d)\./.test(address);
    // The game's own server list, and other bots, listen on the same port.
    const socket = createSocket({ type: "udp4", reuseAddr: true });
    const complain = (error: unknown) =>
      this.#notice(
        `LAN worlds cannot be heard (${messageOf(error)}). Give the port that the game shows.`,
      );
    socket.on("error", complain);
    socket.on("message", (data, from) => void this.#hear(data.toString(), from.address));
    socket.bind(port, isGroup ? undefined : address, () => {
      if (!isGroup) return;
      // The game announces on one interface, which need not be the default one.
      const failures = ownAddresses().map((own) => {
        try {
          return socket.addMembership(address, own);
        } catch (error) {
          return error;
        }
      });
      if (failures.every(Boolean)) complain(failures[0]);
    });
  }

  async #hear(announcement: string, sender: string): Promise<void> {
    const port = Number(/\[\/MOTD\]\[AD\](?:[^[]*:)?(\d{1,5})\[\/AD\]\s*$/.exec(announcement)?.[1]);
    if (!(port >= 1 && port <= 65535)) return;
    if (!(await this.#isHost(sender))) return this.#mention(sender);
    this.#forgetSilentWorlds();
    const known = this.#heardAt.has(port);
    this.#heardAt.set(port, performance.now());
    if (!known) this.emit("found");
  }

  async #isHost(sender: string): Promise<boolean> {
    const found = await lookup(this.#host, { all: true }).catch(() => []);
    const own = ownAddresses();
    return found.some(
      ({ address }) =>
        address === sender || ([...own, "::1"].includes(address) && own.includes(sender)),
    );
  }

  // Anyone on the network can announce a world, so another computer's is never joined unasked.
  #mention(sender: string): void {
    if (this.#strangers.has(sender) || this.#strangers.size >= MOST_NOTICES) return;
    this.#strangers.add(sender);
    this.#notice(`A LAN world is open on ${sender}. To join it, give that as the host.`);
  }

  #forgetSilentWorlds(): void {
    for (const [port, at] of this.#heardAt) {
      if (performance.now() - at > FRESH_MS) this.#heardAt.delete(port);
    }
  }
}

function ownAddresses(): string[] {
  return Object.values(networkInterfaces())
    .flatMap((addresses) => addresses ?? [])
    .filter(({ family }) => family === "IPv4")
    .map(({ address }) => address);
}
