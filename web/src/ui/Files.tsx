import { Download, File, FileX } from "lucide-react";
import { useState } from "react";
import { path, useGet } from "../lib/api";
import { bytes } from "../lib/format";
import { t } from "../lib/i18n";
import { fileAddress } from "../lib/session";
import type { Artifact } from "../lib/types";
import { Dialog } from "./Dialog";

const LARGEST_SHOWN = 30e6;

export const artifactsIn = (text: string) => [...new Set(text.match(/art_[0-9a-f]{16}/g))];

export function Files({ ids }: { ids: string[] }) {
  return (
    ids.length > 0 && (
      <div className="files">
        {ids.slice(0, 20).map((id) => (
          <StoredFile key={id} id={id} />
        ))}
      </div>
    )
  );
}

/** The gateway sends every file as an attachment, so an SVG does not even show, and falls to a link. */
function StoredFile({ id }: { id: string }) {
  const { data, error } = useGet<Artifact>(path`artifacts/${id}/info`, { staleTime: Infinity });
  const [broken, setBroken] = useState(false),
    [enlarged, setEnlarged] = useState(false);
  const address = fileAddress(id);
  if (!data)
    return (
      error && (
        <span className="file">
          <FileX />
          {t("This file is not there.")}
        </span>
      )
    );
  const link = (
    <a className="file" href={address} download={data.name}>
      <File />
      <span>
        <bdi>{data.name}</bdi>
        <small>{bytes(data.size)}</small>
      </span>
      <Download />
    </a>
  );
  if (broken || data.size > LARGEST_SHOWN) return link;
  if (data.kind === "audio")
    return (
      <audio
        controls
        preload="none"
        src={address}
        aria-label={data.name}
        onError={() => setBroken(true)}
      />
    );
  if (data.kind !== "image") return link;
  return (
    <>
      <button type="button" className="picture" onClick={() => setEnlarged(true)}>
        <img src={address} alt={data.name} onError={() => setBroken(true)} />
      </button>
      {enlarged && (
        <Dialog className="lightbox" title={data.name} onClose={() => setEnlarged(false)}>
          <img src={address} alt={data.name} />
          {link}
        </Dialog>
      )}
    </>
  );
}
