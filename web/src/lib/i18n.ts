import { chinese } from "./chinese";
import { language } from "./preferences";

/** The English text is the key, so the compiler refuses a phrase that has no translation. */
export type Phrase = keyof typeof chinese;

export function t(phrase: Phrase, values: Record<string, string | number> = {}): string {
  const text = language.get() === "zh" ? chinese[phrase] : phrase;
  return text.replace(
    /\{(\w+)\}/g,
    (whole, name: string) => values[name]?.toLocaleString() ?? whole,
  );
}

/** For the gateway's words: those that are always the same are translated, and the rest stand. */
export function known(text: string): string {
  return Object.hasOwn(chinese, text) ? t(text as Phrase) : text;
}
