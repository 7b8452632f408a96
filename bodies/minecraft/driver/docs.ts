// The model's API text, made from the functions' real signatures and their one-line summaries.

import { readdirSync, readFileSync } from "node:fs";
import { API } from "./api.ts";

const SUMMARY = /^\/\*\* (.+) \*\/\r?\nexport (?:async )?function (\w+)/gm;

function summariesIn(group: string): [string, string][] {
  const folder = new URL(`./${group}/`, import.meta.url);
  return readdirSync(folder)
    .filter((file) => file.endsWith(".ts"))
    .sort()
    .flatMap((file) => [...readFileSync(new URL(file, folder), "utf8").matchAll(SUMMARY)])
    .map(([, summary, name]) => [`${group}.${name}`, summary]);
}

/** In the order of the source, where like functions stand together. */
export function apiDocs(): string {
  const summaries = new Map([...summariesIn("skills"), ...summariesIn("world")]);
  const lacking = [...API.keys()].find((name) => !summaries.has(name));
  if (lacking) throw new Error(`${lacking} has no one-line summary.`);
  return [...summaries]
    .filter(([name]) => API.has(name))
    .map(([name, summary]) => `${API.get(name)!.usage} // ${summary}`)
    .join("\n");
}
