// A cookie goes to every port of its host, so it counts only with this key, which only this origin
// can read. Temporal's Web UI takes it from the same place.
const NAME = "session";
export const KEY_HEADER = "Vagus-Key";

// For a browser that keeps nothing, as in some private windows.
let remembered = "";

/** Read at each use, as another tab may have signed in afresh. */
export function sessionKey(): string {
  try {
    return localStorage.getItem(NAME) ?? remembered;
  } catch {
    return remembered;
  }
}

export function keepKey(key: string) {
  remembered = key;
  try {
    localStorage.setItem(NAME, key);
  } catch (error) {
    console.warn(error);
  }
}

/** An image or a download can send no header. Its address may be copied, so it opens only files. */
export const fileAddress = (id: string) =>
  `/api/artifacts/${encodeURIComponent(id)}?key=${sessionKey().split(".").at(-1)}`;
