import { Check, Copy, LoaderCircle, Search, type LucideIcon } from "lucide-react";
import { useId, useState, type ComponentProps, type ReactNode } from "react";
import { t } from "../lib/i18n";
import { complain } from "../lib/toasts";

export type Tone = "plain" | "ok" | "warn" | "bad" | "info";

interface ButtonProps extends ComponentProps<"button"> {
  icon?: LucideIcon;
  look?: "primary" | "danger" | "quiet";
  busy?: boolean;
}

export const Spinner = () => <LoaderCircle className="spin" />;

export function Button({ icon: Icon, look, busy, children, className = "", ...rest }: ButtonProps) {
  return (
    <button
      type="button"
      className={`button ${look ?? ""} ${className}`}
      {...rest}
      disabled={busy || rest.disabled}
    >
      {busy ? <Spinner /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({ label, className = "", ...rest }: ButtonProps & { label: string }) {
  return (
    <Button
      look="quiet"
      className={`square ${className}`}
      aria-label={label}
      title={label}
      {...rest}
    />
  );
}

async function copy(text: string, beside: HTMLElement) {
  if (window.isSecureContext) return navigator.clipboard.writeText(text);
  // A phone on the home network has plain HTTP, where only the old way works.
  const field = Object.assign(document.createElement("textarea"), {
    value: text,
    readOnly: true,
    className: "unseen",
  });
  beside.after(field);
  field.select();
  document.execCommand("copy");
  field.remove();
  beside.focus();
}

export function CopyButton({ text }: { text: string }) {
  const [copied, setCopied] = useState(false);
  function done() {
    setCopied(true);
    setTimeout(() => setCopied(false), 1_500);
  }
  return (
    <IconButton
      className="small"
      icon={copied ? Check : Copy}
      label={copied ? t("Copied") : t("Copy")}
      onClick={(event) => void copy(text, event.currentTarget).then(done, complain)}
    />
  );
}

export function Badge({ tone = "plain", children }: { tone?: Tone; children: ReactNode }) {
  return <span className={`badge ${tone}`}>{children}</span>;
}

interface FieldProps {
  label: string;
  hint?: ReactNode;
  children: (link: { id: string; "aria-describedby"?: string }) => ReactNode;
}

export function Field({ label, hint, children }: FieldProps) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, "aria-describedby": hint ? `${id}-hint` : undefined })}
      {hint && (
        <p id={`${id}-hint`} className="hint">
          {hint}
        </p>
      )}
    </div>
  );
}

interface TextFieldProps extends Omit<ComponentProps<"input">, "onChange"> {
  label: string;
  hint?: ReactNode;
  onChange: (value: string) => void;
}

export function TextField({ label, hint, onChange, ...rest }: TextFieldProps) {
  return (
    <Field label={label} hint={hint}>
      {(link) => (
        <input
          autoComplete="off"
          autoCapitalize="off"
          spellCheck={false}
          {...link}
          {...rest}
          onChange={(event) => onChange(event.target.value)}
        />
      )}
    </Field>
  );
}

export function Checkbox({
  label,
  checked,
  onChange,
}: {
  label: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
}) {
  return (
    <label className="check">
      <input
        type="checkbox"
        checked={checked}
        onChange={(event) => onChange(event.target.checked)}
      />
      {label}
    </label>
  );
}

export function SearchBox({
  label,
  value,
  onChange,
}: {
  label: string;
  value: string;
  onChange: (value: string) => void;
}) {
  return (
    <div className="search">
      <Search />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        maxLength={2_000}
        value={value}
        onChange={(event) => onChange(event.target.value)}
      />
    </div>
  );
}

interface ChoiceProps<T> {
  label: string;
  value: T;
  options: [value: T, label: string, about?: string][];
  onChange: (value: T) => void;
  look?: "segments" | "tiles" | "pills" | "options";
}

export function Choice<T extends string>({
  label,
  value,
  options,
  onChange,
  look = "segments",
}: ChoiceProps<T>) {
  const name = useId();
  return (
    <div role="radiogroup" aria-label={label} className={look}>
      {options.map(([option, text, about]) => (
        <label key={option}>
          <input
            type="radio"
            name={name}
            checked={option === value}
            onChange={() => onChange(option)}
          />
          <span>
            {text}
            {about && <small>{about}</small>}
          </span>
        </label>
      ))}
    </div>
  );
}

export function Form({
  onSubmit,
  className = "form",
  children,
}: {
  onSubmit: () => void;
  className?: string;
  children: ReactNode;
}) {
  return (
    <form
      className={className}
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
    >
      {children}
    </form>
  );
}

export function Meter({
  label,
  value,
  most,
  tone = "ok",
}: {
  label: string;
  value: number;
  most: number;
  tone?: Tone;
}) {
  const held = Math.max(0, Math.min(value, most));
  return (
    <div
      role="meter"
      className={`meter ${tone}`}
      aria-label={label}
      aria-valuenow={held}
      aria-valuemin={0}
      aria-valuemax={most}
    >
      <i style={{ width: `${(100 * held) / (most || 1)}%` }} />
    </div>
  );
}
