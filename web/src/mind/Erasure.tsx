import { useQuery } from "@tanstack/react-query";
import { useId } from "react";
import { useAction } from "../lib/api";
import { t } from "../lib/i18n";
import { dropErased } from "../lib/live";
import type { Erasure, Memory, MemoryKind } from "../lib/types";
import { Badge, Button } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { Loaded } from "../ui/layout";

const SHOWN = 50;

export const kinds = (): Record<MemoryKind, string> => ({
  fact: t("Fact"),
  turn: t("Said in chat"),
  document: t("Document"),
  lesson: t("Lesson"),
  idea: t("Idea"),
});

interface Props {
  title: string;
  action: string;
  preview: () => Promise<Erasure>;
  erase: () => Promise<unknown>;
  onClose: () => void;
}

/** Nothing can be erased until all that would go has been shown. */
export function ConfirmErasure({ title, action, preview, erase, onClose }: Props) {
  const found = useQuery({
    queryKey: ["erasure", useId()],
    queryFn: preview,
    gcTime: 0,
    staleTime: Infinity,
  });
  const confirm = useAction(async () => {
    await erase();
    onClose();
    dropErased();
  });
  return (
    <Dialog title={title} onClose={onClose}>
      <Loaded query={found}>{(erasure) => <Account erasure={erasure} />}</Loaded>
      <footer>
        <Button onClick={onClose}>{t("Go back")}</Button>
        <Button
          look="danger"
          disabled={!found.data}
          busy={confirm.isPending}
          onClick={() => confirm.mutate()}
        >
          {action}
        </Button>
      </footer>
    </Dialog>
  );
}

function Account({ erasure }: { erasure: Erasure }) {
  const { memories, memory_count, thoughts, copies, cancels, similar, triggers, backups } = erasure;
  const counts: [string, number][] = [
    [t("Messages"), copies.messages],
    [t("Transcript entries"), copies.transcript_entries],
    [t("Logged prompts"), copies.logged_prompts],
    [t("Tasks"), copies.tasks],
    [t("Files"), copies.files],
    [t("Other records"), copies.others],
  ];
  const held = counts.filter(([, count]) => count).map(([name, count]) => `${name} ${count}`);
  const remarks: [string, string[]][] = [
    [t("These goals and traits go too:"), thoughts],
    [t("These standing instructions go too:"), erasure.instructions],
    [t("The words are also erased from:"), held],
    [t("These open tasks hold the words, and are cancelled:"), cancels],
    [t("These schedules or rules have the words, and stay:"), triggers],
    [t("These standing instructions have the words, and stay:"), erasure.staying_instructions],
    [t("These backups stay until you delete them:"), backups],
  ];
  return (
    <>
      <Listed memories={memories} count={memory_count} />
      {remarks
        .filter(([, items]) => items.length)
        .map(([remark, items]) => (
          <p key={remark} className="muted">
            {remark} {items.join(" · ")}
          </p>
        ))}
      {similar.length > 0 && (
        <p className="muted">
          {t("These share words with it, and stay unless you forget them too:")}
        </p>
      )}
      <Listed memories={similar} count={similar.length} />
    </>
  );
}

function Listed({ memories, count }: { memories: Memory[]; count: number }) {
  if (!count) return null;
  return (
    <ul className="card rows">
      {memories.slice(0, SHOWN).map(({ id, kind, text }) => (
        <li key={id}>
          <p dir="auto">
            <Badge>{kinds()[kind]}</Badge> {text.slice(0, 300)}
          </p>
        </li>
      ))}
      {count > SHOWN && (
        <li className="muted">{t("And {count} more.", { count: count - SHOWN })}</li>
      )}
    </ul>
  );
}
