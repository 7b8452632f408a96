import { createStore } from "./store";

export interface Toast {
  id: number;
  text: string;
  tone: "ok" | "bad";
}

export const toasts = createStore<Toast[]>([]);
let count = 0;

export function dismiss(id: number) {
  toasts.set(toasts.get().filter((each) => each.id !== id));
}

export function toast(text: string, tone: Toast["tone"] = "ok") {
  const id = ++count;
  toasts.set([
    ...toasts
      .get()
      .filter((each) => each.text !== text)
      .slice(-2),
    { id, text, tone },
  ]);
  setTimeout(dismiss, tone === "bad" ? 10_000 : 3_500, id);
}

export function complain(error: unknown) {
  toast(error instanceof Error ? error.message : String(error), "bad");
}
