import { useLayoutEffect } from "react";
import { ApprovalCard } from "../approvals/ApprovalCard";
import { createStore } from "../lib/store";
import type { Approval } from "../lib/types";

/** The approvals that the open conversation shows, and which need no second card beside it. */
export const askedHere = createStore<string[]>([]);

export function AskedHere({ approval }: { approval: Approval }) {
  const { id } = approval;
  useLayoutEffect(() => {
    askedHere.set([...askedHere.get(), id]);
    return () => askedHere.set(askedHere.get().filter((other) => other !== id));
  }, [id]);
  return <ApprovalCard key={id} approval={approval} withGoal={false} />;
}
