import { useGet } from "../lib/api";
import { language } from "../lib/preferences";
import type { BodyKind } from "../lib/types";

export const useKinds = () => useGet<BodyKind[]>("connections/kinds", { staleTime: Infinity });

/** A form's text. Each body brings its own translations. */
export function words(kind: BodyKind, text: string): string {
  return (language.get() === "zh" && kind.chinese[text]) || text;
}

export const OUTWARD = { target: "_blank", rel: "noopener noreferrer" };

/** Plain text, but for `code` and addresses of pages. */
export function Marked({ text, links = false }: { text: string; links?: boolean }) {
  return text.split(/(`[^`]+`|https:\/\/[\w./?=&#%~-]*[\w/])/).map((part, at) => {
    if (at % 2 === 0) return part;
    if (part.startsWith("`")) return <code key={at}>{part.slice(1, -1)}</code>;
    return links ? (
      <a key={at} href={part} {...OUTWARD}>
        {part}
      </a>
    ) : (
      part
    );
  });
}
