import { useSyncExternalStore } from "react";

export interface Store<T> {
  get: () => T;
  set: (value: T) => void;
  subscribe: (listener: () => void) => () => void;
}

export function createStore<T>(value: T): Store<T> {
  const listeners = new Set<() => void>();
  return {
    get: () => value,
    set(next) {
      value = next;
      listeners.forEach((listener) => listener());
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

/** Where the browser keeps nothing, as in some private windows, it lasts as long as the page. */
export function keptStore<T>(area: "localStorage" | "sessionStorage", key: string, usual: T) {
  const store = createStore(usual);
  try {
    store.set((JSON.parse(window[area].getItem(key) ?? "null") as T | null) ?? usual);
  } catch (error) {
    console.warn(error);
  }
  store.subscribe(() => {
    try {
      window[area].setItem(key, JSON.stringify(store.get()));
    } catch (error) {
      console.warn(error);
    }
  });
  return store;
}

export function useStore<T>(store: Store<T>): T {
  return useSyncExternalStore(store.subscribe, store.get);
}
