import { useState } from "react";
import { get, keyOf, newId, path, postBytes, queries } from "../lib/api";
import { bytes } from "../lib/format";
import { t } from "../lib/i18n";
import { complain, toast } from "../lib/toasts";
import type { Artifact, Session } from "../lib/types";

const MOST_FILES = 20;
// An SVG's own address would carry the app's origin, so it gets no preview.
const PREVIEWED = /^image\/(png|jpeg|gif|webp|avif)$/;

export interface Upload {
  key: string;
  file: File;
  preview?: string;
  abort: AbortController;
  done?: boolean;
  /** Its id once it is stored, or null if that failed. */
  artifact: Promise<string | null>;
}

export function useUploads() {
  const [uploads, setUploads] = useState<Upload[]>([]);

  function drop({ key, abort, preview }: Omit<Upload, "artifact">) {
    abort.abort();
    if (preview) URL.revokeObjectURL(preview);
    setUploads((held) => held.filter((each) => each.key !== key));
  }

  async function send(upload: Omit<Upload, "artifact">) {
    const { key, file, abort } = upload;
    try {
      const session = await queries.ensureQueryData({
        queryKey: keyOf("session"),
        queryFn: () => get<Session>("session"),
      });
      if (file.size > session.max_upload_bytes) {
        throw new Error(
          t("{name} is {size}, and the limit is {limit}. It was not sent.", {
            name: file.name,
            size: bytes(file.size),
            limit: bytes(session.max_upload_bytes),
          }),
        );
      }
      const stored = await postBytes<Artifact>(
        path`artifacts?name=${file.name}`,
        file,
        abort.signal,
      );
      setUploads((held) => held.map((each) => (each.key === key ? { ...each, done: true } : each)));
      return stored.artifact_id;
    } catch (error) {
      if (!abort.signal.aborted) complain(error);
      drop(upload);
      return null;
    }
  }

  function add(files: Iterable<File>) {
    const given = [...files],
      room = MOST_FILES - uploads.length;
    if (given.length > room)
      toast(t("A message holds {count} files at most.", { count: MOST_FILES }), "bad");
    const fresh = given
      .slice(0, room)
      .map((file) => ({
        key: newId(),
        file,
        preview: PREVIEWED.test(file.type) ? URL.createObjectURL(file) : undefined,
        abort: new AbortController(),
      }))
      .map((upload) => ({ ...upload, artifact: send(upload) }));
    setUploads((held) => [...held, ...fresh]);
  }

  return { uploads, add, drop };
}

export type Uploads = ReturnType<typeof useUploads>;
