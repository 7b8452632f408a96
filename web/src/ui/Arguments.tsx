import { asText, revealed } from "../lib/format";
import { Code } from "./Code";
import { Verbatim } from "./layout";

/** A text of several lines gets a field of its own, however deep it lies, and so needs no escapes. */
function fields(name: string, value: unknown): [string, unknown][] {
  if (typeof value !== "object" || !value || !JSON.stringify(value).includes("\\n"))
    return [[name, value]];
  return Object.entries(value).flatMap(([key, inner]) =>
    fields(`${name}.${Array.isArray(value) ? Number(key) + 1 : key}`, inner),
  );
}

/** Whole, as it may be approved: nothing is hidden, or left to a sideways scroll. */
export const Python = ({ code }: { code: string }) => (
  <div className="python">
    <Code
      text={revealed(code.replaceAll("\r\n", "\n")).replace(/^\n+|\n+$/g, "")}
      language="python"
    />
  </div>
);

export function Arguments({ tool, values }: { tool: string; values: Record<string, unknown> }) {
  const shown = Object.entries(values).flatMap(([name, value]) => fields(name, value));
  const isScript = tool === "run_script" || tool === "save_routine";
  return (
    <dl className="arguments">
      {shown.map(([name, value], at) => (
        <div key={at}>
          <dt>{revealed(name)}</dt>
          <dd>
            {isScript && name === "code" && typeof value === "string" ? (
              <Python code={value} />
            ) : (
              <Verbatim>{revealed(asText(value))}</Verbatim>
            )}
          </dd>
        </div>
      ))}
    </dl>
  );
}
