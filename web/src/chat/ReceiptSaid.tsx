import { useRef } from "react";
import { revealed } from "../lib/format";
import { useInView } from "../lib/hooks";
import type { Message } from "../lib/types";
import { Notice } from "../ui/layout";
import { ReceiptCard, useReceipt } from "../undo/Receipt";

/** What an undo's report holds besides its heading, its receipt's indented lines and its hint. */
const remarksOf = (report: string) =>
  report
    .split("\n")
    .slice(1)
    .filter((line) => !/^( {2}|To take this undo back: )/.test(line));

/** A `receipt` or `undone` message. Its stored text stands in until it is scrolled into view. */
export function ReceiptSaid({ message: { kind, text, task } }: { message: Message }) {
  const frame = useRef<HTMLDivElement>(null),
    isInView = useInView(frame);
  const receipt = useReceipt(task ?? "", isInView && task !== null);
  const remarks = kind === "undone" ? remarksOf(text) : [];
  return (
    <div ref={frame} className="said">
      {receipt ? (
        <ReceiptCard receipt={receipt}>
          {remarks.length > 0 && (
            <Notice tone="warn">
              {remarks.map((remark, at) => (
                <p key={at}>{revealed(remark)}</p>
              ))}
            </Notice>
          )}
        </ReceiptCard>
      ) : task ? (
        <p className="card receipt aside">{revealed(text)}</p>
      ) : (
        <Notice tone="warn">
          <p className="plain">{revealed(text)}</p>
        </Notice>
      )}
    </div>
  );
}
