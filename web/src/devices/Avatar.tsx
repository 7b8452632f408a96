import { Drumstick, Heart, MapPin } from "lucide-react";
import { path, useGet } from "../lib/api";
import { spaced } from "../lib/format";
import { t } from "../lib/i18n";
import type { Sight } from "../lib/types";
import { Meter } from "../ui/controls";

const FULL = 20;

export function Avatar({ name }: { name: string }) {
  const { data: sight, error } = useGet<Sight>(path`bodies/${name}/sight`, {
    refetchInterval: 2_000,
  });
  if (!sight) return error && <p className="hint">{error.message}</p>;
  const gauges = [
    [Heart, t("Health"), sight.health, "bad"],
    [Drumstick, t("Food"), sight.food, "warn"],
  ] as const;
  const items = Object.entries(sight.items),
    { position } = sight;
  return (
    <div className="avatar">
      <div className="gauges">
        {gauges.map(
          ([Icon, label, value, tone]) =>
            typeof value === "number" && (
              <div key={label}>
                <span>
                  <Icon />
                  {label}
                  <b>
                    {Math.ceil(value)} / {FULL}
                  </b>
                </span>
                <Meter label={label} value={value} most={FULL} tone={tone} />
              </div>
            ),
        )}
        {position && (
          <div>
            <span>
              <MapPin />
              {t("Position")}
            </span>
            <code>{[position.x, position.y, position.z].map(Math.floor).join(", ")}</code>
          </div>
        )}
      </div>
      {items.length ? (
        <ul className="inventory" aria-label={t("Inventory")}>
          {items.map(([item, count]) => (
            <li key={item}>
              <b>{count}</b>
              {spaced(item)}
            </li>
          ))}
        </ul>
      ) : (
        <p className="hint">{t("It carries nothing.")}</p>
      )}
    </div>
  );
}
