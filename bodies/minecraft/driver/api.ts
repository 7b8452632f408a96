// The functions that generated code may call, as the skills and world modules declare them.

import { type FunctionDeclaration, parse } from "acorn";
import * as skills from "./skills/index.ts";
import * as world from "./world/index.ts";

export interface ApiFunction {
  /** Such as "skills.collectBlock". */
  name: string;
  isSkill: boolean;
  takesBot: boolean;
  /** The names of the parameters after `bot`. */
  parameters: string[];
  /** How a call is written, with defaults. */
  usage: string;
  call(...args: unknown[]): unknown;
}

function describe(group: "skills" | "world", key: string, call: ApiFunction["call"]): ApiFunction {
  // Node has blanked the types out of this text.
  const source = call.toString();
  const { params } = parse(source, { ecmaVersion: "latest" }).body[0] as FunctionDeclaration;
  const written = params.map(({ start, end }) =>
    source
      .slice(start, end)
      .replace(/\s*=\s*/, "=")
      .trim(),
  );
  const names = written.map((parameter) => parameter.split("=")[0]);
  const takesBot = /^_?bot$/.test(names[0] ?? "");
  if (takesBot) written[0] = "bot";
  // Block searches wait here, so as to share the thread, but look immediate to generated code.
  const awaited = group === "skills" ? key !== "log" : key === "isClearPath";
  const name = `${group}.${key}`;
  return {
    name,
    isSkill: group === "skills",
    takesBot,
    parameters: names.slice(takesBot ? 1 : 0),
    usage: `${awaited ? "await " : ""}${name}(${written.join(", ")})`,
    call,
  };
}

function functionsOf(group: "skills" | "world", exported: object): ApiFunction[] {
  return Object.entries(exported)
    .filter(([, value]) => typeof value === "function")
    .map(([key, call]) => describe(group, key, call as ApiFunction["call"]));
}

export const API: ReadonlyMap<string, ApiFunction> = new Map(
  [...functionsOf("skills", skills), ...functionsOf("world", world)].map((one) => [one.name, one]),
);
