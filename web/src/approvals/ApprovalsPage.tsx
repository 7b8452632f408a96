import { ShieldCheck, Trash2 } from "lucide-react";
import { path, remove, useAction, useGet } from "../lib/api";
import { revealed, toolName } from "../lib/format";
import { t } from "../lib/i18n";
import { approvals } from "../lib/live";
import { useStore } from "../lib/store";
import type { Rule } from "../lib/types";
import { TaskLink, useTasks } from "../tasks/Stacks";
import { IconButton } from "../ui/controls";
import { Empty, Loaded, Loading, Page, Section } from "../ui/layout";
import { ApprovalCard } from "./ApprovalCard";

export function ApprovalsPage() {
  const asking = useStore(approvals),
    { open, known } = useTasks();
  const others = open.filter((task) => task.needs_owner && task.waits_for !== "approval");
  // A rule is stored a moment after the answer that makes it, when the call runs.
  const rules = useGet<Rule[]>("rules", { refetchInterval: 3_000 });
  const withdraw = useAction((id: string) => remove(path`rules/${id}`), "rules");
  return (
    <Page title={t("Approvals")} about={t("Nothing risky happens until you say so.")}>
      {!known && <Loading />}
      {asking.map((approval) => (
        <ApprovalCard key={approval.id} approval={approval} />
      ))}
      {known && !asking.length && (
        <div className="card">
          <Empty icon={ShieldCheck} title={t("Nothing waits for approval")}>
            {t(
              "When a task wants to run a command, or change files outside its workspace, you allow or deny it here.",
            )}
          </Empty>
        </div>
      )}
      {others.length > 0 && (
        <Section title={t("Other tasks that need you")}>
          <ul className="card ended">
            {others.map((task) => (
              <TaskLink key={task.id} task={task} />
            ))}
          </ul>
        </Section>
      )}
      <Section title={t("Always allowed")}>
        <Loaded query={rules}>
          {(found) =>
            found.length ? (
              <ul className="card rows">
                {found.map(({ id, tool, like }) => {
                  const { name, body = "Vagus" } = toolName(tool);
                  return (
                    <li key={id}>
                      <div>
                        <strong>
                          {name} · {body}
                        </strong>
                        <small>{revealed(like)}</small>
                      </div>
                      <IconButton
                        icon={Trash2}
                        label={t("Remove {name}", { name })}
                        onClick={() => withdraw.mutate(id)}
                      />
                    </li>
                  );
                })}
              </ul>
            ) : (
              <p className="muted">
                {t("Nothing yet. An approval's further choices can allow a kind of call for good.")}
              </p>
            )
          }
        </Loaded>
      </Section>
    </Page>
  );
}
