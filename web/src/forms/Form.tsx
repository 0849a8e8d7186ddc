import { Button, Group, Stack } from "@mantine/core";
import { type ReactNode, useEffect, useRef } from "react";
import { useNavigate } from "react-router";
import type { Answer } from "../api/writes";
import { pathOf } from "../lib/resources";
import { Notice } from "../ui/Notice";
import { Failure } from "../ui/states";
import type { Submission } from "./useForm";

export interface FormProps {
  form: Submission;
  submitLabel: string;
  request: () => Promise<Answer>;
  danger?: boolean;
  disabled?: boolean;
  children: ReactNode;
}

/** Sends a request, and shows why it was refused. `secondary` stands beside the submit button. */
export function Form(
  props: FormProps & {
    onDone: (answer: Answer) => void;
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
    if (!form.error) return;
    const wrong = [
      ...(element.current?.querySelectorAll<HTMLElement>(
        ":is(input, select, textarea):is([aria-invalid=true], [data-error])",
      ) ?? []),
    ];
    for (const field of wrong)
      field.closest("details")?.setAttribute("open", "");
    wrong[0]?.focus();
  }, [form.error]);

  return (
    <form
      ref={element}
      onSubmit={async (event) => {
        event.preventDefault();
        if (form.busy || disabled) return;
        const answer = await form.send(request);
        if (answer) onDone(answer);
      }}
    >
      <Stack>
        {children}
        {form.unplaced.length > 0 && (
          <Notice tone="bad" title="The request was refused" urgent>
            {form.unplaced.map(({ pointer, detail }) => (
              <div key={pointer + detail}>
                <span className="mono">
                  {pointer.slice(1).replaceAll("/", ".") || "The request"}
                </span>
                : {detail}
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
  return (
    <Form
      {...props}
      onDone={(answer) =>
        "verb" in answer &&
        navigate(pathOf(answer.target) ?? "/", { replace: true })
      }
    />
  );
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
