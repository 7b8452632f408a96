import minecraftData from "minecraft-data";
import protocol from "minecraft-protocol";
import mineflayer from "mineflayer";
import { oneLine } from "../text.ts";
import { type Address, isHangUp, LastingError } from "./setup.ts";

const PING_MS = 10_000;

// Before 1.13, blocks and items had other names than the ones that skills and models use.
const SUPPORTED = mineflayer.testedVersions.filter((name) => !/^1\.([89]|1[0-2])\b/.test(name));

/** Some releases share a protocol, so one that is not in the list may play as one that is. */
function supportedAs(number: number | undefined): string | undefined {
  return SUPPORTED.findLast((name) => protocolOf(name) === number);
}

function protocolOf(name: string): number | undefined {
  return minecraftData.versionsByMinecraftVersion.pc[name]?.version;
}

function unsupported(subject: string): LastingError {
  return new LastingError(`${subject} is not supported. These are: ${SUPPORTED.join(", ")}.`);
}

/** The supported name for a version that the owner gave. */
export function checkedVersion(given: string): string {
  const version = supportedAs(protocolOf(given));
  if (!version) throw unsupported(`Minecraft ${oneLine(given, 40)}`);
  return version;
}

/** The version to log in with. Throws if nothing listens at the address. */
export async function versionAt(address: Address, chosen: string | null): Promise<string> {
  let status;
  try {
    const version = chosen ?? undefined;
    status = await protocol.ping({
      ...address,
      version,
      closeTimeout: PING_MS,
      noPongTimeout: 500,
    });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code && !isHangUp(error)) throw error;
    // A server may keep its status to itself and still take logins.
    if (chosen) return chosen;
    throw new Error("it did not tell its version; if it is a Minecraft server, give the version", {
      cause: error,
    });
  }
  const runs = typeof status.version === "object" ? status.version : undefined;
  const name = oneLine(String(runs?.name), 40);
  // Hosting services answer so for a server that sleeps or is starting.
  if (!runs || !(runs.protocol > 0)) throw new Error(`it is not ready (${name})`);
  const version = supportedAs(runs.protocol);
  if (!version) throw unsupported(`The server's version, ${name},`);
  if (chosen && chosen !== version) {
    throw new LastingError(
      `The server runs ${name}, not ${chosen}. Set the version to ${version}, or to auto.`,
    );
  }
  return version;
}
