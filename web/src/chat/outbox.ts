// What has been said but not yet stored by the brain. Each has an id, so sending again is harmless.
import { mayPass, newId, path, post, Refusal } from "../lib/api";
import { keptStore } from "../lib/store";
import type { Message } from "../lib/types";

const RETRY_MS = 1_000;

export interface Outgoing {
  id: string;
  conversation: string;
  text: string;
  artifacts: string[];
  /** The serial of the last message that was in view when it was written. */
  after: number;
  refusal?: string;
}

export const outbox = keptStore<Outgoing[]>("sessionStorage", "outbox", []);
/** Told of each message once it is stored. */
export const onStored = new Set<(conversation: string, message: Message) => void>();
let delivering = false;

export function discard(id: string) {
  outbox.set(outbox.get().filter((each) => each.id !== id));
}

export function say(words: Omit<Outgoing, "id">) {
  outbox.set([...outbox.get(), { ...words, id: newId() }]);
  void deliver();
}

/** One at a time, so that they keep their order. */
export async function deliver() {
  if (delivering) return;
  delivering = true;
  for (let next; (next = outbox.get().find((each) => !each.refusal));) {
    const { id, conversation, text, artifacts } = next;
    try {
      const { message } = await post<"conversations/{conversation}/messages">(
        path`conversations/${conversation}/messages`,
        { id, text, artifacts },
      );
      onStored.forEach((listener) => listener(conversation, message));
      discard(id);
    } catch (error) {
      if (error instanceof Refusal && error.status === 401) break;
      if (mayPass(error)) await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      else
        outbox.set(
          outbox
            .get()
            .map((each) =>
              each.id === id ? { ...each, refusal: (error as Error).message } : each,
            ),
        );
    }
  }
  delivering = false;
}
