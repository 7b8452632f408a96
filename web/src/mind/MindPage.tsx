import { useState } from "react";
import { useGet } from "../lib/api";
import { t } from "../lib/i18n";
import type { Got } from "../lib/types";
import { Page, Tabs } from "../ui/layout";
import { Instructions } from "./Instructions";
import { Memories } from "./Memories";
import { Goals, People } from "./Self";
import { Skills } from "./Skills";

export function MindPage({ tab = "memories" }: { tab?: string }) {
  const agents = useGet<Got<"agents">>("agents").data ?? [],
    [agent, setAgent] = useState("vagus");
  const picker = agents.length > 1 && (
    <select
      aria-label={t("Agent")}
      value={agent}
      onChange={(event) => setAgent(event.target.value)}
    >
      {agents.map(({ name }) => (
        <option key={name}>{name}</option>
      ))}
    </select>
  );
  return (
    <Page
      title={t("Mind")}
      about={t("What Vagus remembers, aims at and has learnt.")}
      actions={picker}
    >
      <Tabs
        label={t("Mind")}
        base="/mind"
        current={tab}
        tabs={[
          ["memories", t("Memories")],
          ["instructions", t("Instructions")],
          ["goals", t("Goals")],
          ["people", t("People")],
          ["lessons", t("Lessons")],
          ["skills", t("Skills")],
        ]}
      />
      {tab === "instructions" ? (
        <Instructions agent={agent} />
      ) : tab === "goals" ? (
        <Goals agent={agent} />
      ) : tab === "people" ? (
        <People agent={agent} />
      ) : tab === "skills" ? (
        <Skills />
      ) : (
        <Memories key={tab} agent={agent} learnt={tab === "lessons"} />
      )}
    </Page>
  );
}
