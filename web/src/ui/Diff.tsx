import { useMemo, useState } from "react";
import { revealed } from "../lib/format";
import { t } from "../lib/i18n";
import { Button } from "./controls";

const LINES_AT_ONCE = 1_000;
const HUNK = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/;

interface FileDiff {
  name: string;
  lines: string[];
}

export const holdsDiff = (text: string) => text.split("\n").some((line) => HUNK.test(line));

export function DiffOfFile({ name, about, lines }: FileDiff & { about?: string }) {
  return (
    <figure className="diff">
      <figcaption>
        <code>{revealed(name)}</code>
        {about && <small>{about}</small>}
      </figcaption>
      {lines.length > 0 && (
        <pre tabIndex={0}>
          {lines.map((line, at) => {
            if (line.startsWith("@@")) {
              const first = Math.max(1, Number(/\d+/.exec(line)?.[0] ?? 1));
              return <small key={at}>{t("From line {line}", { line: String(first) })}</small>;
            }
            const Line = line.startsWith("+") ? "ins" : line.startsWith("-") ? "del" : "span";
            return (
              <Line key={at}>
                <b>{line[0]}</b>
                {revealed(line.slice(1))}
              </Line>
            );
          })}
        </pre>
      )}
    </figure>
  );
}

/** A hunk's lines are counted, so that a file's own text cannot pass for the start of another. */
function partsOf(lines: string[]): (FileDiff | string)[] {
  const parts: (FileDiff | string)[] = [];
  let left = 0;
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at]!,
      next = lines[at + 1],
      last = parts.at(-1),
      hunk = HUNK.exec(line);
    const file = typeof last === "object" ? last : undefined;
    if (file && (line.startsWith("\\") || (left > 0 && /^[ +-]/.test(line)))) {
      file.lines.push(line);
      left -= line.startsWith(" ") ? 2 : line.startsWith("\\") ? 0 : 1;
    } else if (file && hunk) {
      file.lines.push(line);
      left = Number(hunk[1] ?? 1) + Number(hunk[2] ?? 1);
    } else if (line.startsWith("--- ") && next?.startsWith("+++ ")) {
      parts.push({ name: (next === "+++ /dev/null" ? line : next).slice(4), lines: [] });
      left = 0;
      at++;
    } else if (line) parts.push(line);
  }
  return parts;
}

/** Unified diffs of any number of files. Whatever else the text holds is shown as it is. */
export function Diffs({ text }: { text: string }) {
  const [count, setCount] = useState(LINES_AT_ONCE);
  const lines = useMemo(() => text.trimEnd().split("\n"), [text]);
  const parts = useMemo(() => partsOf(lines.slice(0, count)), [lines, count]);
  return (
    <div className="diffs">
      {parts.map((part, at) =>
        typeof part === "string" ? (
          <p key={at} className="aside">
            {revealed(part)}
          </p>
        ) : (
          <DiffOfFile key={at} {...part} />
        ),
      )}
      {lines.length > count && (
        <Button onClick={() => setCount(count + LINES_AT_ONCE)}>
          {t("Show more ({count} left)", { count: lines.length - count })}
        </Button>
      )}
    </div>
  );
}
