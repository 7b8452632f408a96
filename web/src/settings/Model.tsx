import { useMutation } from "@tanstack/react-query";
import { PlugZap } from "lucide-react";
import { useState } from "react";
import { post, useAction, useGet } from "../lib/api";
import { t } from "../lib/i18n";
import type { BrainInfo, Settings, Trial } from "../lib/types";
import { Button, Choice, Form, TextField } from "../ui/controls";
import { Loaded, Notice, Section } from "../ui/layout";

const NAMES: Record<string, string> = {
  anthropic: "Anthropic",
  openai: "OpenAI",
  gemini: "Gemini",
  deepseek: "DeepSeek",
  dashscope: "Qwen",
  openrouter: "OpenRouter",
  xai: "xAI",
  groq: "Groq",
};

const providerOf = (model: string) => model.split("/")[0] ?? "";

export function Model({ settings }: { settings: Settings }) {
  const usual = new Map(settings.providers.map((model) => [providerOf(model), model]));
  const saved = !settings.model
    ? "automatic"
    : !settings.url && usual.has(providerOf(settings.model))
      ? providerOf(settings.model)
      : "other";
  const savedForm = { model: settings.model, url: settings.url, key: "" };
  const [provider, setProvider] = useState(saved),
    [form, setForm] = useState(savedForm);
  const trial = useMutation({ mutationFn: () => post<Trial>("settings/try", form) });
  const save = useAction(
    () => post("settings/model", form).then(() => setForm({ ...form, key: "" })),
    "settings",
  );
  const pinned = settings.pinned.find((variable) => variable.startsWith("VAGUS_MODEL"));
  const keepsKey =
    settings.has_key &&
    providerOf(form.model) === providerOf(settings.model) &&
    form.url === settings.url;

  function change(changes: Partial<typeof form>) {
    setForm({ ...form, ...changes });
    trial.reset();
  }

  function choose(chosen: string) {
    setProvider(chosen);
    change(chosen === saved ? savedForm : { model: usual.get(chosen) ?? "", url: "", key: "" });
  }

  const options: [string, string][] = [
    ["automatic", t("Automatic")],
    ...[...usual.keys()].map((name): [string, string] => [name, NAMES[name] ?? name]),
    ["other", t("Another server")],
  ];
  return (
    <>
      <Section title={t("Provider")}>
        <Form className="card padded form" onSubmit={save.mutate}>
          <Choice
            look="tiles"
            label={t("Provider")}
            value={provider}
            onChange={choose}
            options={options}
          />
          {provider === "automatic" ? (
            <p className="muted">
              {t(
                "Vagus uses a provider whose key it finds, else a running Ollama, else a small model that it downloads and runs on this computer.",
              )}
            </p>
          ) : (
            <div className="grid">
              <TextField
                label={t("Model")}
                hint={t("As litellm names it.")}
                placeholder="openai/my-model"
                required
                value={form.model}
                onChange={(model) => change({ model })}
              />
              {provider === "other" && (
                <TextField
                  label={t("Address")}
                  type="url"
                  placeholder="http://127.0.0.1:8000/v1"
                  value={form.url}
                  onChange={(url) => change({ url })}
                />
              )}
              <TextField
                label={t("API key")}
                type="password"
                autoComplete="new-password"
                hint={
                  keepsKey
                    ? t("Leave it empty to keep the saved key.")
                    : t("It is kept in {file}.", { file: settings.file })
                }
                value={form.key}
                onChange={(key) => change({ key })}
              />
            </div>
          )}
          {trial.error && <Notice tone="bad">{trial.error.message}</Notice>}
          {trial.data && <Verdict trial={trial.data} />}
          {pinned && (
            <Notice>
              {t("{variable} is set in Vagus's environment, so it cannot be changed here.", {
                variable: pinned,
              })}
            </Notice>
          )}
          {settings.own_layers.map((layer) => (
            <Notice key={layer}>
              {t("{variable} is set, so that layer keeps its own model.", {
                variable: `VAGUS_${layer.toUpperCase()}_MODEL`,
              })}
            </Notice>
          ))}
          <footer>
            {provider !== "automatic" && (
              <Button
                icon={PlugZap}
                busy={trial.isPending}
                disabled={!form.model}
                onClick={() => trial.mutate()}
              >
                {t("Try it")}
              </Button>
            )}
            <Button type="submit" look="primary" busy={save.isPending} disabled={Boolean(pinned)}>
              {t("Save")}
            </Button>
          </footer>
        </Form>
      </Section>
      <Section title={t("In use now")}>
        <Loaded query={useGet<BrainInfo>("brain")}>
          {({ models }) => (
            <ul className="card rows">
              <li>
                <div>
                  <strong>{t("Plans and judges")}</strong>
                  <small>{models.high}</small>
                </div>
              </li>
              <li>
                <div>
                  <strong>{t("Works and chats")}</strong>
                  <small>{models.mid}</small>
                </div>
              </li>
            </ul>
          )}
        </Loaded>
      </Section>
    </>
  );
}

function Verdict({ trial }: { trial: Trial }) {
  if (trial.problem)
    return (
      <Notice tone="bad">
        {t("It did not work:")} {trial.problem}
      </Notice>
    );
  if (!trial.calls_tools)
    return (
      <Notice tone="warn">
        {t("It answers, but it called no tool. Tasks need a model that does.")}
      </Notice>
    );
  return (
    <Notice tone="ok">
      {t("It works, and answered in {seconds} s.", { seconds: trial.seconds.toFixed(1) })}
    </Notice>
  );
}
