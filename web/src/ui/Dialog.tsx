import { X } from "lucide-react";
import { useId, useLayoutEffect, useRef, type ReactNode } from "react";
import { t } from "../lib/i18n";
import { Button, IconButton } from "./controls";

interface Props {
  title: string;
  onClose: () => void;
  className?: string;
  children: ReactNode;
}

export function Dialog({ title, onClose, className = "", children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null),
    heading = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    element
      ?.querySelector<HTMLElement>("input:not([type=radio], [type=checkbox]), textarea")
      ?.focus();
    // Closing it before it is removed gives the focus back to what opened it.
    return () => element?.close();
  }, []);
  return (
    <dialog
      ref={dialog}
      className={className}
      aria-labelledby={heading}
      onCancel={(event) => {
        event.preventDefault();
        onClose();
      }}
      onMouseDown={(event) => event.target === event.currentTarget && onClose()}
    >
      <div className="sheet">
        <header>
          <h2 id={heading}>{title}</h2>
          <IconButton icon={X} label={t("Close")} onClick={onClose} />
        </header>
        {children}
      </div>
    </dialog>
  );
}

interface ConfirmProps extends Props {
  action: string;
  onConfirm: () => void;
}

export function Confirm({ action, onConfirm, children, ...rest }: ConfirmProps) {
  return (
    <Dialog {...rest}>
      <p className="muted">{children}</p>
      <footer>
        <Button onClick={rest.onClose}>{t("Go back")}</Button>
        <Button
          look="danger"
          onClick={() => {
            onConfirm();
            rest.onClose();
          }}
        >
          {action}
        </Button>
      </footer>
    </Dialog>
  );
}
