/**
 * The frame of every form and dialog. It holds a write back until the person
 * has confirmed it and has seen what others changed, and says how it went.
 */

import { Button, Group, Stack, TextInput } from "@mantine/core";
import {
  type FormEvent,
  type ReactNode,
  useEffect,
  useRef,
  useState,
} from "react";
import { useNavigate } from "react-router";
import { Changed } from "../api/sender";
import type { Operation, Stored } from "../api/types";
import type { Write } from "../api/writes";
import { targetPath } from "../lib/resources";
import { FormContext } from "./Input";
import { Outcome } from "./Outcome";
import { Review, useReview } from "./Review";
import type { FormOf } from "./useForm";

export interface FormProps {
  form: FormOf;
  /** The resource that is acted on, as the feed has it now. */
  subject?: Stored;
  submitLabel: string;
  writes: () => Write[];
  danger?: boolean;
  disabled?: boolean;
  /** What must be typed first. */
  confirm?: { noun: string; name: string };
  /** Stands beside the submit button. */
  secondary?: ReactNode;
  children?: ReactNode;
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

/** A button that is disabled during a write drops the focus. */
function recoverFocus(form: HTMLFormElement) {
  if (document.activeElement?.matches("body, :disabled"))
    form.focus({ preventScroll: true });
}

export function Form(
  props: FormProps & { onDone: (operation: Operation) => void },
) {
  const { form, subject, confirm } = props;
  const element = useRef<HTMLFormElement>(null);
  const [typedName, setTypedName] = useState("");
  const review = useReview(subject);
  const kind = subject?.kind ?? "";

  // Until a write is answered, a change may be that very write.
  const needsReview =
    review.changes.length > 0 && !form.isBusy && !form.isInDoubt;
  const isUnconfirmed =
    confirm !== undefined && typedName.trim() !== confirm.name;
  const isHeldBack =
    !form.isInDoubt && (props.disabled || needsReview || isUnconfirmed);
  const isToldByReview =
    form.error instanceof Changed && form.error.current.kind === kind;

  useEffect(() => {
    if (!form.error || !element.current) return;
    recoverFocus(element.current);
    revealInvalidFields(element.current);
  }, [form.error]);

  function submit(event: FormEvent) {
    event.preventDefault();
    if (form.isBusy || isHeldBack) return;
    if (form.isInDoubt) {
      void form.resend();
    } else {
      void form.send(props.writes, (reply) => props.onDone(reply as Operation));
    }
  }

  function acceptChanges() {
    review.accept();
    // The button that has the focus is about to go.
    element.current?.focus();
  }

  return (
    <form ref={element} onSubmit={submit} noValidate tabIndex={-1}>
      <Stack>
        <Stack
          component="fieldset"
          className="plain-fieldset"
          {...{ disabled: form.isInDoubt }}
        >
          <FormContext value={form}>{props.children}</FormContext>
          {confirm && (
            <TextInput
              label={
                <>
                  To confirm, type the {confirm.noun}'s name:{" "}
                  <strong className="mono">{confirm.name}</strong>
                </>
              }
              value={typedName}
              onChange={(event) => setTypedName(event.currentTarget.value)}
            />
          )}
        </Stack>
        {needsReview && (
          <Review
            kind={kind}
            changes={review.changes}
            edits={form.edits}
            accept={acceptChanges}
          />
        )}
        {!isToldByReview && <Outcome form={form} kind={kind} />}
        <Group justify="flex-end" gap="xs">
          {props.secondary}
          <Button
            type="submit"
            color={props.danger ? "red" : undefined}
            loading={form.isBusy}
            disabled={isHeldBack}
          >
            {form.isInDoubt ? "Send again" : props.submitLabel}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}

/** A form that makes a resource, and then shows it. */
export function CreateForm(props: FormProps) {
  const navigate = useNavigate();
  const show = ({ target }: Operation) =>
    navigate(targetPath(target), { replace: true });
  return <Form {...props} onDone={show} />;
}
