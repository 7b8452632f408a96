import { keepPreviousData } from "@tanstack/react-query";
import { BookOpen, Lightbulb, Pencil, Trash2 } from "lucide-react";
import { useState } from "react";
import { path, post, useAction, useGet } from "../lib/api";
import { when } from "../lib/format";
import { useSettled } from "../lib/hooks";
import { t } from "../lib/i18n";
import type { Memory, MemoryKind } from "../lib/types";
import { Badge, Button, Choice, Form, IconButton, SearchBox } from "../ui/controls";
import { Empty, Loaded } from "../ui/layout";
import { ConfirmErasure, kinds } from "./Erasure";

const PAGE = 50;
const MOST = 1_000;

export function Memories({ agent, learnt }: { agent: string; learnt: boolean }) {
  const [sought, setSought] = useState(""),
    [kind, setKind] = useState(""),
    [limit, setLimit] = useState(PAGE);
  const words = useSettled(sought.trim()),
    offered: MemoryKind[] = learnt ? ["lesson", "idea"] : ["fact", "turn", "document"];
  const filter =
    path`agent=${agent}&limit=${limit}` +
    (kind ? [kind] : offered).map((each) => `&kind=${each}`).join("");
  const found = useGet<Memory[]>(
    words ? path`memory/search?q=${words}&` + filter : `memory?${filter}`,
    { placeholderData: keepPreviousData },
  );
  const nothing = learnt ? (
    <Empty icon={Lightbulb} title={t("No lessons yet")}>
      {t("Vagus draws lessons from its tasks when it is idle. Give it some work, and look again.")}
    </Empty>
  ) : (
    <Empty icon={BookOpen} title={t("Nothing is remembered yet")}>
      {t("Tell Vagus about yourself in the chat, or give it your notes with vagus import.")}
    </Empty>
  );
  return (
    <>
      <div className="filters">
        <SearchBox label={t("Search memories")} value={sought} onChange={setSought} />
        <Choice
          label={t("Kind")}
          value={kind}
          onChange={setKind}
          options={[
            ["", t("All")],
            ...offered.map((each): [string, string] => [each, kinds()[each]]),
          ]}
        />
      </div>
      <Loaded query={found}>
        {(memories) =>
          memories.length ? (
            <>
              <ul className="card rows">
                {memories.map((memory) => (
                  <Remembered key={memory.id} memory={memory} agent={agent} />
                ))}
              </ul>
              {memories.length === limit && limit < MOST && (
                <Button onClick={() => setLimit(Math.min(limit * 3, MOST))}>
                  {t("Show more")}
                </Button>
              )}
            </>
          ) : words || kind ? (
            <p className="muted">{t("Nothing matches.")}</p>
          ) : (
            <div className="card">{nothing}</div>
          )
        }
      </Loaded>
    </>
  );
}

function Remembered({ memory, agent }: { memory: Memory; agent: string }) {
  const [edited, setEdited] = useState<string>(),
    [forgetting, setForgetting] = useState(false);
  const change = useAction(
    ({ verb, text }: { verb: "accept" | "correct"; text?: string }) =>
      post<`memory/${typeof verb}`>(path`memory/${verb}?agent=${agent}`, {
        id: memory.id,
        text,
      }).then(() => setEdited(undefined)),
    "memory",
  );
  if (edited !== undefined) {
    return (
      <li>
        <Form onSubmit={() => change.mutate({ verb: "correct", text: edited })}>
          <textarea
            aria-label={t("The corrected memory")}
            autoFocus
            required
            rows={3}
            value={edited}
            onChange={(event) => setEdited(event.target.value)}
          />
          <footer>
            <Button onClick={() => setEdited(undefined)}>{t("Cancel")}</Button>
            <Button type="submit" look="primary" busy={change.isPending}>
              {t("Save")}
            </Button>
          </footer>
        </Form>
      </li>
    );
  }
  return (
    <li className="memory">
      <div>
        <p dir="auto">{memory.text}</p>
        <small>
          <Badge>{kinds()[memory.kind]}</Badge>{" "}
          {[when(memory.time), memory.speaker, memory.origin, memory.source]
            .filter(Boolean)
            .join(" · ")}
        </small>
      </div>
      {memory.origin && !memory.accepted && (
        <Button
          className="small"
          title={t("A guest said this. Accepted, it is recalled for you too.")}
          onClick={() => change.mutate({ verb: "accept" })}
        >
          {t("Accept")}
        </Button>
      )}
      <IconButton icon={Pencil} label={t("Correct")} onClick={() => setEdited(memory.text)} />
      <IconButton icon={Trash2} label={t("Forget")} onClick={() => setForgetting(true)} />
      {forgetting && (
        <ConfirmErasure
          title={t("Forget this for good?")}
          action={t("Forget")}
          preview={() =>
            post<"memory/erasure">(path`memory/erasure?agent=${agent}`, { id: memory.id })
          }
          erase={() => post<"memory/forget">(path`memory/forget?agent=${agent}`, { id: memory.id })}
          onClose={() => setForgetting(false)}
        />
      )}
    </li>
  );
}
