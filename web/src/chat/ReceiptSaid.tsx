import { useRef } from "react";
import { revealed } from "../lib/format";
import { useInView } from "../lib/hooks";
import type { Message } from "../lib/types";
import { Notice } from "../ui/layout";
import { ReceiptCard, useReceipt } from "../undo/Receipt";

/** A `receipt` or `undone` message. Its stored text stands in until it is scrolled into view. */
export function ReceiptSaid({ message: { text, task, remarks } }: { message: Message }) {
  const frame = useRef<HTMLDivElement>(null),
    isInView = useInView(frame);
  const receipt = useReceipt(task ?? "", isInView && task !== null);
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
