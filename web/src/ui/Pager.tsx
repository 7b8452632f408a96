import { ChevronLeft, ChevronRight } from "lucide-react";
import { t } from "../lib/i18n";
import { IconButton } from "./controls";

interface PagerProps {
  offset: number;
  size: number;
  total: number;
  onChange: (offset: number) => void;
}

export function Pager({ offset, size, total, onChange }: PagerProps) {
  const starts = Array.from({ length: Math.ceil(total / size) }, (_, page) => page * size);
  return (
    starts.length > 1 && (
      <div className="pager">
        <IconButton
          icon={ChevronLeft}
          label={t("Previous page")}
          disabled={offset === 0}
          onClick={() => onChange(offset - size)}
        />
        <select
          aria-label={t("Page")}
          value={offset}
          onChange={(event) => onChange(Number(event.target.value))}
        >
          {starts.map((start) => (
            <option key={start} value={start}>
              {t("{first}–{last} of {total}", {
                first: start + 1,
                last: Math.min(start + size, total),
                total,
              })}
            </option>
          ))}
        </select>
        <IconButton
          icon={ChevronRight}
          label={t("Next page")}
          disabled={offset + size >= total}
          onClick={() => onChange(offset + size)}
        />
      </div>
    )
  );
}
