import { ExternalLink, LogOut } from "lucide-react";
import { remove, useAction, useGet } from "../lib/api";
import { t } from "../lib/i18n";
import { language, theme } from "../lib/preferences";
import { useStore } from "../lib/store";
import type { BrainInfo } from "../lib/types";
import { Button, Choice } from "../ui/controls";
import { Loaded, Section } from "../ui/layout";

export function General() {
  const signOut = useAction(async (everywhere: boolean) => {
    await remove(`session?everywhere=${everywhere}`);
    sessionStorage.clear();
    location.assign("/");
  });
  return (
    <>
      <Section title={t("This browser")}>
        <ul className="card rows wrapping">
          <li>
            <div>
              <strong>{t("Appearance")}</strong>
            </div>
            <Choice
              label={t("Appearance")}
              value={useStore(theme)}
              onChange={theme.set}
              options={[
                ["system", t("System")],
                ["light", t("Light")],
                ["dark", t("Dark")],
              ]}
            />
          </li>
          <li>
            <div>
              <strong>{t("Language")}</strong>
            </div>
            <Choice
              label={t("Language")}
              value={useStore(language)}
              onChange={language.set}
              options={[
                ["en", "English"],
                ["zh", "中文"],
              ]}
            />
          </li>
          <li>
            <div>
              <strong>{t("Signed in as the owner")}</strong>
            </div>
            <span className="actions">
              <Button onClick={() => signOut.mutate(true)}>{t("Sign out everywhere")}</Button>
              <Button icon={LogOut} onClick={() => signOut.mutate(false)}>
                {t("Sign out")}
              </Button>
            </span>
          </li>
        </ul>
      </Section>
      <Section title={t("This brain")}>
        <Loaded query={useGet<BrainInfo>("brain")}>
          {({ version, database, workers, temporal_ui }) => (
            <div className="card padded filters">
              <dl className="facts">
                <div>
                  <dt>{t("Version")}</dt>
                  <dd>{version}</dd>
                </div>
                <div>
                  <dt>{t("Database")}</dt>
                  <dd>{database}</dd>
                </div>
                <div>
                  <dt>{t("Workers")}</dt>
                  <dd>{workers}</dd>
                </div>
              </dl>
              {temporal_ui && (
                <a className="button" href={temporal_ui} target="_blank" rel="noreferrer">
                  <ExternalLink />
                  {t("Open in Temporal")}
                </a>
              )}
            </div>
          )}
        </Loaded>
      </Section>
    </>
  );
}
