import { QueryClient, useMutation, useQuery, type UseQueryOptions } from "@tanstack/react-query";
import { t } from "./i18n";
import { KEY_HEADER, sessionKey } from "./session";
import { createStore } from "./store";
import { complain } from "./toasts";
import type { Posted, Route, Sent } from "./types";

export class Refusal extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }

  /** The same request may well work in a moment. */
  get passes() {
    return [0, 502, 503, 504].includes(this.status);
  }
}

export const mayPass = (error: unknown) => error instanceof Refusal && error.passes;

export const signedOut = createStore(false);

export const queries = new QueryClient({
  defaultOptions: {
    // The brain is often on this very computer, so the browser's word on being offline means little.
    queries: { networkMode: "always", retry: (tries, error) => tries < 2 && mayPass(error) },
    mutations: { networkMode: "always" },
  },
});

/** A path under /api, with each value escaped. */
export function path(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

export async function request(route: string, init: RequestInit = {}): Promise<Response> {
  const headers = new Headers(init.headers);
  headers.set(KEY_HEADER, sessionKey());
  let response: Response;
  try {
    response = await fetch(`/api/${route}`, { ...init, headers });
  } catch {
    throw new Refusal(t("Vagus is not answering. Is it running?"), 0);
  }
  if (response.ok) return response;
  if (response.status === 401 && !headers.has("Authorization")) signedOut.set(true);
  const { detail } = (await response.json().catch(() => ({}))) as { detail?: string };
  throw new Refusal(
    detail ?? t("Vagus answered with error {status}.", { status: response.status }),
    response.status,
  );
}

async function read<T>(response: Response): Promise<T> {
  const text = await response.text().catch(() => {
    throw new Refusal(t("Vagus is not answering. Is it running?"), 0);
  });
  return (text ? JSON.parse(text) : null) as T;
}

export const json = (body: unknown): RequestInit => ({
  method: "POST",
  headers: { "Content-Type": "application/json" },
  body: JSON.stringify(body),
});

export const get = <T>(route: string) => request(route).then(read<T>);

export function post<To extends Route>(route: To, body?: Sent<To>): Promise<Posted<To>>;
/** For a route with values in it, name its pattern: `post<"tasks/{task}/reply">(…)`. */
export function post<To extends Route = never>(
  route: string,
  body?: NoInfer<Sent<To>>,
): Promise<Posted<To>>;
export function post(route: string, body?: unknown) {
  return request(route, body === undefined ? { method: "POST" } : json(body)).then(read<unknown>);
}

export const postBytes = <T>(route: string, body: Blob, signal?: AbortSignal) =>
  request(route, { method: "POST", body, signal }).then(read<T>);
export const remove = (route: string) => request(route, { method: "DELETE" });

/** The key is the route's parts, so `refresh("tasks")` reaches every query under /api/tasks. */
export const keyOf = (route: string) => route.split(/[/?]/);

export function useGet<T>(
  route: string,
  options: Omit<UseQueryOptions<T>, "queryKey" | "queryFn"> = {},
) {
  return useQuery<T>({ queryKey: keyOf(route), queryFn: () => get<T>(route), ...options });
}

/** A fetch that is under way is left to finish, or a busy task would never be seen. */
export async function refresh(route: string) {
  const filter = { queryKey: keyOf(route) };
  if (queries.isFetching(filter))
    await queries.refetchQueries({ ...filter, type: "active" }, { cancelRefetch: false });
  await queries.invalidateQueries(filter, { cancelRefetch: false });
}

const resting = new Map<string, { again: boolean }>();

/** At once, unless it was less than that long ago. Then it is once more, when the time is up. */
export function refreshSoon(route: string, milliseconds: number) {
  const rest = resting.get(route);
  if (rest) return void (rest.again = true);
  const mine = { again: false };
  resting.set(route, mine);
  void refresh(route).finally(() =>
    setTimeout(() => {
      resting.delete(route);
      if (mine.again) refreshSoon(route, milliseconds);
    }, milliseconds),
  );
}

/** Something that the user asks for. A refusal is shown, and `changes` is then fetched again. */
export function useAction<Given = void, Result = unknown>(
  act: (given: Given) => Promise<Result>,
  changes?: string,
) {
  return useMutation({
    mutationFn: act,
    onError: complain,
    onSuccess: () => (changes ? refresh(changes) : undefined),
  });
}

// randomUUID needs HTTPS, which a phone on the home network lacks.
export function newId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(6)), (byte) =>
    byte.toString(16).padStart(2, "0"),
  ).join("");
}
