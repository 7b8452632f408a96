import { known, t } from "./i18n";
import { language } from "./preferences";

export const locale = () => (language.get() === "zh" ? "zh-CN" : "en");

const formats = new Map<string, Intl.DateTimeFormat>();

/** A format is slow to make, and a list asks for the same one a thousand times. */
export function date(time: string | Date, options: Intl.DateTimeFormatOptions): string {
  const key = locale() + JSON.stringify(options);
  if (!formats.has(key)) formats.set(key, new Intl.DateTimeFormat(locale(), options));
  return formats.get(key)!.format(new Date(time));
}

export function when(time: string): string {
  const moment = new Date(time),
    now = new Date();
  if (moment.toDateString() === now.toDateString()) return date(time, { timeStyle: "short" });
  const year = moment.getFullYear() === now.getFullYear() ? undefined : "numeric";
  return date(time, { year, month: "short", day: "numeric" });
}

export function money(dollars: number): string {
  const digits = dollars > 0 && dollars < 0.01 ? 4 : 2;
  return `$${dollars.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits })}`;
}

export const compact = (count: number) =>
  count.toLocaleString(locale(), { notation: "compact", maximumFractionDigits: 1 });

export function bytes(size: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(size, 1)) / 3), 3);
  return `${+(size / 1000 ** power).toFixed(1)} ${["B", "kB", "MB", "GB"][power]}`;
}

export const spaced = (name: string) => name.replaceAll("_", " ");

/** `desktop__read_files` is the tool "Read files" of the body `desktop`. */
export function toolName(tool: string): { body?: string; name: string } {
  const [, body, short = tool] = /^(.+?)__(.+)$/.exec(tool) ?? [];
  return { body, name: known(spaced(short).replace(/^./, (letter) => letter.toUpperCase())) };
}

export const asText = (value: unknown) =>
  typeof value === "string" ? value : JSON.stringify(value, null, 2);

/** Spells out the characters that hide or reorder text, so that what is approved is what is read. */
export function revealed(text: string): string {
  return text.replace(
    /(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu,
    (found) => `\\u${found.codePointAt(0)!.toString(16).padStart(4, "0")}`,
  );
}

/** The gateway's messages end with the command to type, for which this app has buttons. */
export function withoutCommand(text: string): string {
  return text.replace(/ (Go on with|Answer with|Reply with|For more|Then): vagus [^\n]*$/, "");
}

/** A call as the gateway sums it up, `desktop__wait(seconds=5)`, in plainer words. */
export function plainCall(text: string): string {
  const [, labelled, gist] = /^(run_script|delegate): (.*)$/.exec(text) ?? [];
  if (labelled) return `${toolName(labelled).name}: ${gist}`;
  const [, tool, given = ""] = /^([\w-]+__[\w-]+|[a-z]+_[a-z_]+)\((.*?)\)?$/.exec(text) ?? [];
  if (!tool) return text;
  // Each value is a Python literal, and the last may be cut short.
  const literals = given.matchAll(/'((?:\\.|[^'\\])*)'?|"((?:\\.|[^"\\])*)"?|=([\w.-]+)/g);
  const values = Array.from(literals, ([, one, two, bare]) => one ?? two ?? bare)
    .join(" · ")
    .replace(/\\(.)/g, (_, escaped: string) => ("nrt".includes(escaped) ? " " : escaped));
  return values ? `${toolName(tool).name}: ${values}` : toolName(tool).name;
}

export function doing(text: string): string {
  const step = /^Starting step (\d+)$/.exec(text)?.[1];
  const body = /^Waiting for (\S+) to come online$/.exec(text)?.[1];
  const [, number, call] = /^Running a script, at call ([\d,]+)(?:: (.*))?$/.exec(text) ?? [];
  const until = /^Sleeping until (.+)$/.exec(text)?.[1];
  if (number) {
    const reached = t("Running a script, at call {number}", { number });
    return call ? `${reached} · ${plainCall(call.replace(/ and \d+ more$/, ""))}` : reached;
  }
  if (until) return t("Sleeping until {time}", { time: until });
  if (text.startsWith("Waiting for its workers")) return t("Waiting for its workers");
  if (step) return t("Starting step {step}", { step });
  if (body) return t("Waiting for {body} to come online", { body });
  if (text.startsWith("Waiting for its sub-task")) return t("Waiting for its sub-task");
  return plainCall(known(withoutCommand(text).replace(/^Paused\.$/, "Paused")));
}

export const linesOf = (text: string) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
