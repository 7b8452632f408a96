import { Zap } from "lucide-react";
import { toolName, when } from "../lib/format";
import type { ReflexEvent } from "../lib/types";

export function ReflexLog({ events }: { events: ReflexEvent[] }) {
  return (
    <ul className="reflex-log">
      {events.map(({ id, reflex, text, count, time }) => (
        <li key={id}>
          <Zap />
          <span>
            <b>{toolName(reflex).name}:</b> {text}
            {count > 1 && ` ×${count}`}
          </span>
          <small>{when(time)}</small>
        </li>
      ))}
    </ul>
  );
}
