import { CircleAlert, CircleCheck, X } from "lucide-react";
import { useEffect, useRef } from "react";
import { t } from "../lib/i18n";
import { useStore } from "../lib/store";
import { dismiss, toasts } from "../lib/toasts";
import { IconButton } from "./controls";

export function Toasts() {
  const shown = useStore(toasts),
    layer = useRef<HTMLDivElement>(null);
  useEffect(() => {
    // Shown anew, it comes above any dialog that has opened since.
    layer.current?.togglePopover(false);
    layer.current?.togglePopover(true);
  }, [shown]);
  return (
    <div ref={layer} className="toasts" popover="manual">
      {shown.map(({ id, text, tone }) => (
        <div key={id} className={`toast ${tone}`} role={tone === "bad" ? "alert" : "status"}>
          {tone === "bad" ? <CircleAlert /> : <CircleCheck />}
          <span>{text}</span>
          <IconButton className="small" icon={X} label={t("Close")} onClick={() => dismiss(id)} />
        </div>
      ))}
    </div>
  );
}
