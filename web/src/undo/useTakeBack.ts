import { useMutation } from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import { refresh } from "../lib/api";
import { t } from "../lib/i18n";
import { complain, toast } from "../lib/toasts";

/** An undo or a rewind. It goes on if its dialog is closed, and a failure then comes as a toast. */
export function useTakeBack<Result>(act: () => Promise<Result>, failed: (end: Result) => boolean) {
  const isOpen = useRef(false);
  useEffect(() => {
    isOpen.current = true;
    return () => void (isOpen.current = false);
  }, []);
  return useMutation({
    mutationFn: act,
    onSuccess(end) {
      if (!isOpen.current && failed(end)) toast(t("Some of it could not be undone."), "bad");
    },
    onError(error) {
      if (!isOpen.current) complain(error);
    },
    onSettled: () => Promise.all(["receipt", "stacks"].map(refresh)),
  });
}
