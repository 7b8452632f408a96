/** The first line that the driver is sent. */
export interface Setup {
  host: string;
  /** Null looks for a LAN world, and tries `fallback_port`. */
  port: number | null;
  /** Null asks the server. */
  version: string | null;
  auth: "offline" | "microsoft";
  username: string;
  auth_folder: string;
  /** Giving this keeps the search private: the next two then default to loopback, and to none. */
  lan_port?: number;
  lan_address?: string;
  fallback_port?: number | null;
}

export interface Address {
  host: string;
  port: number;
}

/** A reason not to be in the game that trying again would not fix. */
export class LastingError extends Error {}

/** A server that hangs up is seen as a plain end or as one of these, by timing alone. */
export function isHangUp(error: unknown): boolean {
  const { code } = error as NodeJS.ErrnoException;
  return code === "ECONNRESET" || code === "ECONNABORTED" || code === "EPIPE";
}
