/**
 * The frame of every form: its submit button, and the errors that no field
 * shows.
 */

import { Button, Group, Stack } from "@mantine/core";
import { type FormEvent, type ReactNode, useEffect, useRef } from "react";
import { useNavigate } from "react-router";
import type { WriteResult } from "../api/writes";
import { targetPath } from "../lib/resources";
import { Notice } from "../ui/Notice";
import { Failure } from "../ui/states";
import type { Submission } from "./useForm";

export interface FormProps {
  form: Submission;
  submitLabel: string;
  request: () => Promise<WriteResult>;
  danger?: boolean;
  disabled?: boolean;
  children: ReactNode;
}

const INVALID_FIELDS =
  ":is(input, select, textarea):is([aria-invalid=true], [data-error])";

/** Unfolds each section that has an invalid field, and focuses the first. */
function revealInvalidFields(form: HTMLFormElement) {
  const fields = form.querySelectorAll<HTMLElement>(INVALID_FIELDS);
  for (const field of fields) {
    field.closest("details")?.setAttribute("open", "");
  }
  fields[0]?.focus();
}

/** "/spec/size" as "spec.size". */
const fieldNameOf = (pointer: string) =>
  pointer.slice(1).replaceAll("/", ".") || "The request";

/**
 * Sends a request, and shows why it was refused. `secondary` stands beside the
 * submit button.
 */
export function Form(
  props: FormProps & {
    onDone: (result: WriteResult) => void;
    secondary?: ReactNode;
  },
) {
  const {
    form,
    submitLabel,
    request,
    danger,
    disabled,
    onDone,
    secondary,
    children,
  } = props;
  const element = useRef<HTMLFormElement>(null);

  useEffect(() => {
    if (form.error && element.current) revealInvalidFields(element.current);
  }, [form.error]);

  async function submit(event: FormEvent) {
    event.preventDefault();
    if (form.busy || disabled) return;
    const result = await form.send(request);
    if (result) onDone(result);
  }

  return (
    <form ref={element} onSubmit={submit}>
      <Stack>
        {children}
        {form.unplacedFaults.length > 0 && (
          <Notice tone="bad" title="The request was refused" urgent>
            {form.unplacedFaults.map(({ pointer, detail }) => (
              <div key={pointer + detail}>
                <span className="mono">{fieldNameOf(pointer)}</span>: {detail}
              </div>
            ))}
          </Notice>
        )}
        {form.error !== undefined && !form.hasFaults && (
          <Failure title="That did not work" error={form.error} />
        )}
        <Group justify="flex-end" gap="xs">
          {secondary}
          <Button
            type="submit"
            color={danger ? "red" : undefined}
            loading={form.busy}
            disabled={disabled}
          >
            {submitLabel}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}

/** A form that makes a resource, and then shows it. */
export function CreateForm(props: FormProps & { secondary?: ReactNode }) {
  const navigate = useNavigate();

  function showCreated(result: WriteResult) {
    if (!("verb" in result)) return;
    navigate(targetPath(result.target) ?? "/", { replace: true });
  }

  return <Form {...props} onDone={showCreated} />;
}

/** Fields that most people leave alone. */
export function Advanced({
  label,
  children,
}: {
  label: string;
  children: ReactNode;
}) {
  return (
    <details className="panel panel-body">
      <summary>{label}</summary>
      <Stack mt="md">{children}</Stack>
    </details>
  );
}
