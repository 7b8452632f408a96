import { sessionKey } from "./session";

// The gateway sends something every few seconds, so a longer silence is a dead link.
const SILENCE_MS = 10_000;
const LONGEST_WAIT_MS = 3_000;

interface Listener<Frame> {
  /** Asked at each attempt, so that it can say where to catch up from. */
  route: () => string;
  onFrames: (frames: Frame[]) => void;
  onDrop?: () => void;
}

/** Listens to a socket of JSON Lines, through any drop, until the returned function is called. */
export function listen<Frame>({ route, onFrames, onDrop }: Listener<Frame>): () => void {
  let socket: WebSocket | undefined,
    timer: number | undefined,
    failures = 0;

  function after(milliseconds: number, act: () => void) {
    clearTimeout(timer);
    timer = window.setTimeout(act, milliseconds);
  }

  function hangUp() {
    clearTimeout(timer);
    if (!socket) return;
    socket.onmessage = socket.onclose = null;
    socket.close();
  }

  function dropped() {
    hangUp();
    onDrop?.();
    after(Math.min(250 * 2 ** failures++, LONGEST_WAIT_MS), connect);
  }

  function connect() {
    const address = `${location.origin.replace("http", "ws")}/api/${route()}`;
    // As its protocol, since an address ends up in logs.
    socket = new WebSocket(address, sessionKey() || []);
    socket.onclose = dropped;
    socket.onmessage = (event: MessageEvent<string>) => {
      failures = 0;
      after(SILENCE_MS, dropped);
      onFrames(
        event.data
          .split("\n")
          .filter(Boolean)
          .map((line) => JSON.parse(line) as Frame),
      );
    };
    after(SILENCE_MS, dropped);
  }

  connect();
  return hangUp;
}
