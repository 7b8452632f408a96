import { Mic, X } from "lucide-react";
import { useRef } from "react";
import { t } from "../lib/i18n";
import { toast } from "../lib/toasts";
import { IconButton } from "../ui/controls";
import { useDictation, useVoice } from "./voice";

const HOLD_MS = 600;

/** Hold it and let go, or press it once to begin and again to end. */
export function Microphone({ onWords }: { onWords: (text: string) => void }) {
  const voice = useVoice(),
    { state, start, stop, abandon } = useDictation(onWords);
  const pressedAt = useRef(Infinity),
    listening = state === "listening";

  function toggle() {
    if (listening) stop();
    else if (!voice?.listen) toast(voice?.why || t("Speech is not set up."), "bad");
    else if (state === "idle") void start();
  }

  return (
    <>
      <span className="listening" role="status">
        {listening && (
          <>
            <i className="dot" />
            {t("Listening")}
          </>
        )}
        {state === "transcribing" && t("Writing it down")}
      </span>
      {listening && <IconButton icon={X} label={t("Discard the recording")} onClick={abandon} />}
      <IconButton
        className={`microphone ${state}`}
        icon={Mic}
        busy={state === "transcribing"}
        label={listening ? t("Stop and send") : t("Press to talk")}
        onPointerDown={(event) => {
          if (event.button !== 0) return;
          event.currentTarget.setPointerCapture(event.pointerId);
          pressedAt.current = listening ? Infinity : event.timeStamp;
          toggle();
        }}
        onPointerUp={(event) => {
          // Letting go to answer the browser's question must not leave it recording afterwards.
          if (event.timeStamp - pressedAt.current > HOLD_MS)
            (state === "opening" ? abandon : stop)();
        }}
        // A click with no pointer comes from a keyboard or a screen reader.
        onClick={(event) => event.detail === 0 && toggle()}
        onContextMenu={(event) => event.preventDefault()}
      />
    </>
  );
}
