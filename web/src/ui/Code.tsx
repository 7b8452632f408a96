import { toJsxRuntime } from "hast-util-to-jsx-runtime";
import { useEffect, useMemo, type ReactNode } from "react";
import { Fragment, jsx, jsxs } from "react/jsx-runtime";
import { createStore, useStore } from "../lib/store";
import { CopyButton } from "./controls";

const LONGEST_COLOURED = 30_000;
const highlighter = createStore<typeof import("./highlighter").lowlight | null>(null);

export function Code({
  text,
  language,
  title = language,
}: {
  text: string;
  language?: string;
  title?: string;
}) {
  const lowlight = useStore(highlighter);
  useEffect(() => {
    if (language && !lowlight)
      import("./highlighter").then((loaded) => highlighter.set(loaded.lowlight), console.warn);
  }, [language, lowlight]);
  const shown = useMemo(
    () =>
      language && lowlight?.registered(language) && text.length < LONGEST_COLOURED
        ? (toJsxRuntime(lowlight.highlight(language, text), { Fragment, jsx, jsxs }) as ReactNode)
        : text,
    [lowlight, language, text],
  );
  return (
    <div className="code">
      <div className="code-head">
        <span>{title}</span>
        <CopyButton text={text} />
      </div>
      <pre tabIndex={0}>
        <code>{shown}</code>
      </pre>
    </div>
  );
}
