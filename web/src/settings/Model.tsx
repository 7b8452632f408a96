import { useMutation } from "@tanstack/react-query";
import { List, PlugZap } from "lucide-react";
import { useState } from "react";
import { post, refresh, useAction, useGet } from "../lib/api";
import { t } from "../lib/i18n";
import type { BrainInfo, Settings, Trial } from "../lib/types";
import { Button, Choice, Form, TextField } from "../ui/controls";
import { Loaded, Notice, Section } from "../ui/layout";

const OLLAMA = "ollama_chat";
const SUBSCRIPTIONS = ["chatgpt", "github_copilot"];

const providerOf = (model: string) => model.split("/")[0] ?? "";

/** The tile that the saved model belongs to. */
function tileOf({ model, url, labels, regions }: Settings) {
  const provider = providerOf(model);
  if (!model) return "automatic";
  if (model === "local" || provider === OLLAMA) return provider;
  const isAtHome = !url || Object.values(regions[provider] ?? {}).includes(url);
  return provider in labels && isAtHome ? provider : "other";
}

export function Model({ settings }: { settings: Settings }) {
  const usual = new Map(settings.providers.map((model) => [providerOf(model), model]));
  const saved = tileOf(settings);
  const savedForm = { model: settings.model, url: settings.url, key: "" };
  const [provider, setProvider] = useState(saved),
    [form, setForm] = useState(savedForm);
  const trial = useMutation({ mutationFn: () => post("settings/try", form) });
  const offer = useMutation({
    mutationFn: () => {
      const anyModel = `${provider === "other" ? "openai" : provider}/`;
      return post("settings/models", {
        ...form,
        model: form.model.includes("/") ? form.model : anyModel,
      });
    },
  });
  const save = useAction(async () => {
    await post("settings/model", form);
    setForm({ ...form, key: "" });
    await refresh("brain");
  }, "settings");
  const isNamed = provider !== "automatic" && provider !== "local";
  const regions = Object.entries(settings.regions[provider] ?? {});
  const pinned = settings.pinned.find((variable) => variable.startsWith("VAGUS_MODEL"));
  const keepsKey =
    settings.has_key &&
    providerOf(form.model) === providerOf(settings.model) &&
    form.url === settings.url;

  function change(changes: Partial<typeof form>) {
    setForm({ ...form, ...changes });
    trial.reset();
    save.reset();
  }

  function choose(chosen: string) {
    setProvider(chosen);
    offer.reset();
    const model = chosen === "local" ? chosen : (usual.get(chosen) ?? "");
    change(chosen === saved ? savedForm : { model, url: "", key: "" });
  }

  const options: [string, string][] = [
    ["automatic", t("Automatic")],
    ...Object.entries(settings.labels),
    [OLLAMA, "Ollama"],
    ["other", t("Another server")],
    ["local", t("The local model")],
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
          ) : provider === "local" ? (
            <p className="muted">
              {t("A small, slow model that runs on this computer. It is a 6.2 GB download.")}
            </p>
          ) : (
            <div className="grid">
              <TextField
                label={t("Model")}
                hint={t("As litellm names it.")}
                placeholder={provider === OLLAMA ? "ollama_chat/qwen3:8b" : "openai/my-model"}
                required
                value={form.model}
                onChange={(model) => change({ model })}
              />
              {(provider === "other" || provider === OLLAMA) && (
                <TextField
                  label={t("Address")}
                  type="url"
                  placeholder={`http://127.0.0.1:${provider === OLLAMA ? "11434" : "8000/v1"}`}
                  value={form.url}
                  onChange={(url) => change({ url })}
                />
              )}
              {!SUBSCRIPTIONS.includes(provider) && (
                <TextField
                  label={t("API key")}
                  type="password"
                  autoComplete="new-password"
                  hint={
                    keepsKey
                      ? t("Leave it empty to keep the saved key.")
                      : settings.ready.includes(provider)
                        ? t("Leave it empty to use the provider's key that is already set.")
                        : t("It is kept in {file}.", { file: settings.file })
                  }
                  value={form.key}
                  onChange={(key) => change({ key })}
                />
              )}
            </div>
          )}
          {regions.length > 0 && (
            <Choice
              label={t("The key's region")}
              value={form.url || (regions[0]?.[1] ?? "")}
              onChange={(url) => change({ url })}
              options={regions.map(([name, url]) => [
                url,
                name === "China" ? t("China") : t("International"),
              ])}
            />
          )}
          {offer.error && <Notice tone="bad">{offer.error.message}</Notice>}
          {offer.data?.problem && <Notice tone="warn">{offer.data.problem}</Notice>}
          {offer.data && offer.data.models.length > 0 && (
            <select
              aria-label={t("Its models")}
              value={offer.data.models.includes(form.model) ? form.model : ""}
              onChange={(event) => change({ model: event.target.value })}
            >
              <option value="" disabled>
                {t("Its models")}
              </option>
              {offer.data.models.map((model) => (
                <option key={model} value={model}>
                  {offer.data.cloud.includes(model)
                    ? t("{model} (runs in Ollama's cloud)", { model })
                    : model}
                </option>
              ))}
            </select>
          )}
          {save.isSuccess && <Notice tone="ok">{t("Saved, and in use now.")}</Notice>}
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
          {provider === "automatic" && (
            <p className="muted">
              {t("To sign in to ChatGPT or GitHub Copilot, run vagus setup in a terminal.")}
            </p>
          )}
          <footer>
            {isNamed && (
              <Button
                icon={List}
                busy={offer.isPending}
                disabled={provider === "other" && !form.url}
                onClick={() => offer.mutate()}
              >
                {t("List models")}
              </Button>
            )}
            {isNamed && (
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
          {({ models, profiles }) => (
            <ul className="card rows">
              <li>
                <div>
                  <strong>{t("Plans and judges")}</strong>
                  <small>{models.high}</small>
                  <small>{profiles.high}</small>
                </div>
              </li>
              <li>
                <div>
                  <strong>{t("Works and chats")}</strong>
                  <small>{models.mid}</small>
                  <small>{profiles.mid}</small>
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
