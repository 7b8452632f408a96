import { Zap } from "lucide-react";
import { spaced, when } from "../lib/format";
import type { ReflexEvent } from "../lib/types";

export function ReflexLog({ events }: { events: ReflexEvent[] }) {
  return (
    <ul className="reflex-log">
      {events.map(({ id, reflex, text, count, time }) => (
        <li key={id}>
          <Zap />
          <span>
            <b>{spaced(reflex)}</b> {text}
            {count > 1 && ` ×${count}`}
          </span>
          <small>{when(time)}</small>
        </li>
      ))}
    </ul>
  );
}
