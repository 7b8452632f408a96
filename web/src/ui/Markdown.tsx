import { ImageOff } from "lucide-react";
import { memo } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkBreaks from "remark-breaks";
import remarkGfm from "remark-gfm";
import { t } from "../lib/i18n";
import { Boundary } from "./Boundary";
import { Code } from "./Code";

// Some texts take the parser quadratic time.
const LONGEST_PARSED = 60_000;
const OUTWARD = { target: "_blank", rel: "noopener noreferrer" };
const PLUGINS = [remarkGfm, remarkBreaks];

const isOutward = (address?: string) => /^(https?|mailto):/i.test(address ?? "");

const components: Components = {
  a: ({ href, children }) =>
    isOutward(href) ? (
      <a href={href} title={href} {...OUTWARD}>
        {children}
      </a>
    ) : (
      children
    ),
  // Fetching it would tell its host whatever a model was talked into putting in the address.
  img: ({ src, alt }) =>
    isOutward(src) ? (
      <a className="unfetched" href={src} title={src} {...OUTWARD}>
        <ImageOff />
        {alt || t("Image")}
        <small>
          {t("Open on {host}", { host: /\/\/([^/?#]*@)?([^/?#]*)/.exec(src!)?.[2] ?? "" })}
        </small>
      </a>
    ) : (
      alt
    ),
  pre({ node }) {
    const code = node?.children[0];
    if (code?.type !== "element") return null;
    const text = code.children.map((child) => (child.type === "text" ? child.value : "")).join("");
    return (
      <Code
        text={text.replace(/\n$/, "")}
        language={/language-(\S+)/.exec(String(code.properties.className))?.[1]}
      />
    );
  },
  table: ({ children }) => (
    <div className="table" tabIndex={0}>
      <table>{children}</table>
    </div>
  ),
  input: ({ checked }) => (
    <input type="checkbox" checked={checked} disabled aria-label={t("Done")} />
  ),
  h1: "h2",
};

/** Markup in the text is shown as text: nothing here parses HTML. */
export const Markdown = memo(function Markdown({ text }: { text: string }) {
  if (text.length > LONGEST_PARSED) return <div className="prose plain">{text}</div>;
  return (
    <div className="prose">
      <Boundary instead={() => <p className="plain">{text}</p>}>
        <ReactMarkdown remarkPlugins={PLUGINS} components={components}>
          {text}
        </ReactMarkdown>
      </Boundary>
    </div>
  );
});
