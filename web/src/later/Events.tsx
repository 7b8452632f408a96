import { useGet } from "../lib/api";
import { revealed, when } from "../lib/format";
import { t } from "../lib/i18n";
import type { Happening } from "../lib/types";
import { Loaded, Section } from "../ui/layout";

const CHARACTERS_SHOWN = 300;

export function Events() {
  const events = useGet<Happening[]>("events", { refetchInterval: 3_000 });
  return (
    <Section title={t("Latest events")}>
      <Loaded query={events}>
        {(found) =>
          found.length ? (
            <ul className="card rows">
              {found.map(({ source, id, name, data, time }) => (
                <li key={`${source} ${id}`}>
                  <div>
                    <strong>
                      {source} · {name}
                    </strong>
                    {Object.keys(data).length > 0 && (
                      <small>{revealed(JSON.stringify(data).slice(0, CHARACTERS_SHOWN))}</small>
                    )}
                  </div>
                  <time className="muted" dateTime={time}>
                    {when(time)}
                  </time>
                </li>
              ))}
            </ul>
          ) : (
            <p className="muted">{t("None has come yet.")}</p>
          )
        }
      </Loaded>
    </Section>
  );
}
