import { useEffect, useRef, useState } from "react";
import { json, postBytes, request, useGet } from "../lib/api";
import { t } from "../lib/i18n";
import { createStore } from "../lib/store";
import { complain, toast } from "../lib/toasts";
import type { Message, Posted, Sent, Voice } from "../lib/types";

const LONGEST_RECORDING_MS = 120_000;
const MOST_SPOKEN = 4_000;

export const useVoice = () => useGet<Voice>("voice", { staleTime: 60_000 }).data;

/** The id of the message that is being read aloud. */
export const speaking = createStore<string | null>(null);
const player = new Audio();
player.onended = hush;

export function hush() {
  player.pause();
  URL.revokeObjectURL(player.src);
  speaking.set(null);
}

export async function speak({ id, text }: Message) {
  hush();
  speaking.set(id);
  try {
    const sound = await (
      await request(
        "voice/speak",
        json({ text: [...text].slice(0, MOST_SPOKEN).join("") } satisfies Sent<"voice/speak">),
      )
    ).blob();
    if (speaking.get() !== id) return;
    player.src = URL.createObjectURL(sound);
    await player.play();
  } catch (error) {
    if (speaking.get() !== id) return;
    hush();
    complain(error);
  }
}

export function useDictation(onWords: (text: string) => void) {
  const [state, setState] = useState<"idle" | "opening" | "listening" | "transcribing">("idle");
  const recorder = useRef<MediaRecorder>(null),
    wanted = useRef(false),
    heard = useRef(onWords);
  useEffect(() => {
    heard.current = onWords;
  });

  function stop() {
    if (recorder.current?.state === "recording") recorder.current.stop();
  }

  function abandon() {
    wanted.current = false;
    stop();
  }

  async function transcribe(sound: Blob) {
    setState("transcribing");
    const { text } = await postBytes<Posted<"voice/transcribe">>("voice/transcribe", sound);
    if (!text.trim()) toast(t("No words were heard. Try again, nearer the microphone."), "bad");
    else if (wanted.current) heard.current(text.trim());
  }

  async function start() {
    if (!window.isSecureContext)
      return toast(
        t("Browsers lend the microphone only over HTTPS, or on the computer that runs Vagus."),
        "bad",
      );
    hush();
    wanted.current = true;
    setState("opening");
    let stream: MediaStream;
    try {
      stream = await navigator.mediaDevices.getUserMedia({ audio: true });
    } catch {
      setState("idle");
      return toast(
        t("The microphone cannot be used. Allow it in the browser's settings for this site."),
        "bad",
      );
    }
    const recording = (recorder.current = new MediaRecorder(stream));
    const limit = setTimeout(stop, LONGEST_RECORDING_MS);
    recording.ondataavailable = ({ data }) => {
      clearTimeout(limit);
      stream.getTracks().forEach((track) => track.stop());
      void (wanted.current ? transcribe(data) : Promise.resolve())
        .catch(complain)
        .finally(() => setState("idle"));
    };
    recording.start();
    setState("listening");
    if (!wanted.current) stop();
  }

  useEffect(
    () => () => {
      wanted.current = false;
      if (recorder.current?.state === "recording") recorder.current.stop();
    },
    [],
  );

  return { state, start, stop, abandon };
}
