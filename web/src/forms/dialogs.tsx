/** Modal dialogs that hold a form or ask for a confirmation. */

import { Button, Modal, TextInput } from "@mantine/core";
import {
  createContext,
  type ReactNode,
  useContext,
  useRef,
  useState,
} from "react";
import { Form, type FormProps } from "./Form";
import { useForm } from "./useForm";

const CloseContext = createContext(() => {});

/** The element to focus again when a dialog that opens now is closed. */
function currentOpener(): HTMLElement | null {
  // A menu's items go when it closes, so the focus returns to its button.
  const menu = document.activeElement?.closest("[role=menu]");
  const element = menu
    ? document.getElementById(menu.getAttribute("aria-labelledby") ?? "")
    : document.activeElement;
  return element instanceof HTMLElement ? element : null;
}

/**
 * Shows one dialog at a time. A dialog is made anew each time, so it starts
 * from the resource as it is.
 */
export function useDialog() {
  const [content, setContent] = useState<ReactNode>();
  const opener = useRef<HTMLElement>(null);

  const open = (next: ReactNode) => {
    opener.current = currentOpener();
    setContent(next);
  };

  const close = () => {
    setContent(undefined);
    opener.current?.focus();
  };

  return { open, dialog: <CloseContext value={close}>{content}</CloseContext> };
}

export function FormDialog({ title, ...props }: FormProps & { title: string }) {
  const close = useContext(CloseContext);

  const cancel = (
    <Button variant="default" onClick={close}>
      Cancel
    </Button>
  );

  return (
    <Modal
      opened
      onClose={close}
      title={title}
      size="32rem"
      returnFocus={false}
    >
      <Form {...props} onDone={close} secondary={cancel} />
    </Modal>
  );
}

/** A field in which the user confirms by typing a resource's name. */
export function ConfirmNameField({
  noun,
  name,
  ...input
}: {
  noun: string;
  name: string;
  value: string;
  onChange: (value: string) => void;
}) {
  return (
    <TextInput
      data-autofocus
      label={
        <>
          To confirm, type the {noun}'s name:{" "}
          <strong className="mono">{name}</strong>
        </>
      }
      value={input.value}
      onChange={(event) => input.onChange(event.currentTarget.value)}
    />
  );
}

interface ConfirmProps extends Omit<FormProps, "form" | "disabled"> {
  title: string;
  /** What must be typed first. */
  typeName?: { noun: string; name: string };
}

export function ConfirmDialog({ typeName, children, ...props }: ConfirmProps) {
  const form = useForm({ typed: "" });
  const isUnconfirmed = typeName && form.values.typed.trim() !== typeName.name;
  return (
    <FormDialog {...props} form={form} disabled={isUnconfirmed}>
      {children}
      {typeName && <ConfirmNameField {...typeName} {...form.text("typed")} />}
    </FormDialog>
  );
}
