import { CalendarClock, Plus, Zap } from "lucide-react";
import { useState } from "react";
import { t } from "../lib/i18n";
import { Button } from "../ui/controls";
import { Empty, Page, Tabs } from "../ui/layout";
import { Triggers } from "./Triggers";
import { Events } from "./Events";
import { NewRule, NewSchedule } from "./NewTrigger";
import { Routines } from "./Routines";
import { NewWebhook, Webhooks } from "./Webhooks";

const TABS = ["schedules", "rules", "routines", "events"] as const;

export function LaterPage({ tab }: { tab?: string }) {
  const current = TABS.find((name) => name === tab) ?? "schedules";
  const [adding, setAdding] = useState(false);
  const [label, Adding] = (
    {
      schedules: [t("New schedule"), NewSchedule],
      rules: [t("New rule"), NewRule],
      routines: [],
      events: [t("New webhook"), NewWebhook],
    } as const
  )[current];
  return (
    <Page
      title={t("Later")}
      about={t("What Vagus does at a set time, or when something happens.")}
      actions={
        label && (
          <Button look="primary" icon={Plus} onClick={() => setAdding(true)}>
            {label}
          </Button>
        )
      }
    >
      <Tabs
        label={t("Later")}
        base="/later"
        current={current}
        tabs={[
          ["schedules", t("Schedules")],
          ["rules", t("Event rules")],
          ["routines", t("Routines")],
          ["events", t("Events")],
        ]}
      />
      {current === "schedules" && (
        <Triggers route="schedules">
          <Empty icon={CalendarClock} title={t("Nothing is scheduled")}>
            {t("Add a schedule here, or say in a chat: every weekday at 8, tell me the weather.")}
          </Empty>
        </Triggers>
      )}
      {current === "rules" && (
        <Triggers route="event-rules">
          <Empty icon={Zap} title={t("There are no rules yet")}>
            {t("A rule gives an order each time a device or a webhook reports an event.")}
          </Empty>
        </Triggers>
      )}
      {current === "routines" && <Routines />}
      {current === "events" && (
        <>
          <Webhooks />
          <Events />
        </>
      )}
      {adding && Adding && <Adding onClose={() => setAdding(false)} />}
    </Page>
  );
}
