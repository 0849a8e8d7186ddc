/** Modal dialogs that hold a form, ask for a confirmation, or only tell. */

import { Button, Group, Modal, Stack } from "@mantine/core";
import { type ReactNode, useEffect, useRef, useState } from "react";
import type { Resource } from "../api/types";
import { patch, type Write } from "../api/writes";
import { differences, mergePatch } from "../lib/documents";
import { useDialog } from "../lib/urlState";
import { Form, type FormProps } from "./Form";
import { useForm } from "./useForm";

/** The element to focus again when a dialog that opens now is closed. */
function currentOpener(): HTMLElement | null {
  // A menu's items go when it closes, so the focus returns to its button.
  const menu = document.activeElement?.closest("[role=menu]");
  const element = menu
    ? document.getElementById(menu.getAttribute("aria-labelledby") ?? "")
    : document.activeElement;
  return element instanceof HTMLElement ? element : null;
}

const FIRST_INPUT = "input:not([type=checkbox], [type=file]), select, textarea";

function Dialog({ title, children }: { title: string; children: ReactNode }) {
  const { close } = useDialog();
  const [opener] = useState(currentOpener);
  useEffect(() => () => opener?.focus(), [opener]);

  const markFirstInput = (content: HTMLElement | null) => {
    content?.querySelector(FIRST_INPUT)?.setAttribute("data-autofocus", "");
  };

  return (
    <Modal
      opened
      onClose={close}
      title={title}
      size="36rem"
      returnFocus={false}
      closeOnClickOutside={false}
    >
      <div ref={markFirstInput}>{children}</div>
    </Modal>
  );
}

export interface DialogProps extends FormProps {
  title: string;
}

export function FormDialog({ title, ...props }: DialogProps) {
  const { close } = useDialog();
  const isOpen = useRef(false);
  useEffect(() => {
    isOpen.current = true;
    return () => {
      isOpen.current = false;
    };
  }, []);

  // By the time that a slow write is answered, another dialog may be open.
  const closeIfOpen = () => isOpen.current && close();
  const cancel = (
    <Button variant="default" onClick={close}>
      Cancel
    </Button>
  );

  return (
    <Dialog title={title}>
      <Form {...props} onDone={closeIfOpen} secondary={cancel} />
    </Dialog>
  );
}

export interface ConfirmProps extends Omit<DialogProps, "form" | "writes"> {
  write: Write;
}

export function ConfirmDialog({ write, ...props }: ConfirmProps) {
  const form = useForm({});
  return (
    <FormDialog
      {...props}
      form={form}
      subject={write.seen}
      writes={() => [write]}
    />
  );
}

export interface EditProps<R extends Resource> extends Omit<
  DialogProps,
  "writes" | "submitLabel" | "subject"
> {
  subject: R;
  /** The spec that the form has made of the subject's. */
  spec: R["spec"];
  submitLabel?: string;
}

/** Sends only the fields of the spec that were edited. */
export function EditDialog<R extends Resource>({
  subject,
  spec,
  disabled,
  ...props
}: EditProps<R>) {
  const hasChanges = differences(subject.spec, spec).length > 0;
  return (
    <FormDialog
      submitLabel="Save"
      {...props}
      subject={subject}
      disabled={disabled || !(hasChanges || props.form.hasUnreadableEdit)}
      writes={() => [patch(subject, { spec: mergePatch(subject.spec, spec) })]}
    />
  );
}

/** Stands in for a dialog whose action cannot be taken, and says why. */
export function MessageDialog({
  title,
  action,
  children,
}: {
  title: string;
  action?: ReactNode;
  children: ReactNode;
}) {
  const { close } = useDialog();
  return (
    <Dialog title={title}>
      <Stack>
        <div>{children}</div>
        <Group justify="flex-end" gap="xs">
          <Button variant="default" onClick={close}>
            Go back
          </Button>
          {action}
        </Group>
      </Stack>
    </Dialog>
  );
}
