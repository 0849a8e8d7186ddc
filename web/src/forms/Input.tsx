/** Shows a field of the enclosing form, with its help, its warning and its faults. */

import {
  Autocomplete,
  Checkbox,
  NativeSelect,
  Stack,
  Textarea,
  TextInput,
} from "@mantine/core";
import {
  createContext,
  type ReactNode,
  useContext,
  useEffect,
  useState,
} from "react";
import type { Fault } from "../api/types";
import { type Field, TICKED } from "../fields/field";
import { stepsOf, valueAt } from "../lib/documents";
import { LAST_MOMENT } from "../lib/time";
import { explain } from "../lib/wording";
import type { FormOf } from "./useForm";

export const FormContext = createContext<FormOf | undefined>(undefined);

/** Of a list with several items, it names the one that is at fault. */
function describe({ pointer, detail }: Fault, value: unknown): string {
  const items: unknown[] = Array.isArray(value) ? value : [];
  const item = items[Number(stepsOf(pointer).at(-1))];
  const isOneOfSeveral = typeof item === "string" && items.length > 1;
  return isOneOfSeveral ? `“${item}”: ${explain(detail)}` : explain(detail);
}

export function useField(field: Field) {
  const form = useContext(FormContext);
  if (!form) throw new Error("a field needs a Form");
  const { shown } = form;
  useEffect(() => {
    shown.add(field);
    return () => {
      shown.delete(field);
    };
  }, [shown, field]);

  const faults = form.faultsAt(field);
  const value = valueAt(form.draft, field.pointer);
  return {
    text: form.textOf(field),
    set: (text: string) => form.set(field, text),
    faults,
    error: faults.map((fault) => describe(fault, value)).join(" ") || undefined,
  };
}

/** A value that is set elsewhere stays among the choices. */
function optionsOf({ options = [] }: Field, text: string) {
  const all = options.map((option) =>
    typeof option === "string" ? { value: option, label: option } : option,
  );
  if (all.some(({ value }) => value === text)) return all;
  return [{ value: text, label: text || "Choose one" }, ...all];
}

/** The other props change the field for this one form. */
export function Input({
  field: given,
  ...changes
}: { field: Field } & Partial<Field>) {
  const field = { ...given, ...changes };
  const { text, set, error } = useField(field);
  const { label, required, placeholder, control, options } = field;
  const warning = field.warn?.(text);
  const description = warning ? (
    <span className="toned name" data-tone="warning" role="status">
      {warning}
    </span>
  ) : (
    field.help
  );

  if (control === "flag") {
    return (
      <Checkbox
        label={label}
        description={description}
        error={error}
        checked={text === TICKED}
        onChange={({ currentTarget }) =>
          set(currentTarget.checked ? TICKED : "")
        }
      />
    );
  }

  const props = {
    label,
    required,
    placeholder,
    description,
    error,
    value: text,
  };
  const onChange = (event: { currentTarget: { value: string } }) =>
    set(event.currentTarget.value);
  if (control === "choice") {
    return (
      <NativeSelect
        {...props}
        data={optionsOf(field, text)}
        onChange={onChange}
      />
    );
  }
  if (control === "area")
    return (
      <Textarea {...props} className="typed" rows={4} onChange={onChange} />
    );
  if (control === "password") {
    return (
      <TextInput
        {...props}
        type="password"
        autoComplete="new-password"
        onChange={onChange}
      />
    );
  }
  if (control === "moment")
    return (
      <TextInput
        {...props}
        type="datetime-local"
        step={1}
        max={LAST_MOMENT}
        onChange={onChange}
      />
    );
  if (options)
    return <Autocomplete {...props} data={options} limit={8} onChange={set} />;
  return <TextInput {...props} onChange={onChange} />;
}

/** Inputs side by side, as many as fit. */
export const Inputs = ({ fields }: { fields: Field[] }) => (
  <div className="fields">
    {fields.map((field) => (
      <Input key={field.pointer} field={field} />
    ))}
  </div>
);

/** Fields that most people leave alone. */
export function Advanced({
  label,
  isOpen,
  children,
}: {
  label: string;
  isOpen?: boolean;
  children: ReactNode;
}) {
  // After the start, only the person folds and unfolds it.
  const [isOpenAtFirst] = useState(isOpen);
  return (
    <details className="panel panel-body" open={isOpenAtFirst}>
      <summary>{label}</summary>
      <Stack mt="md">{children}</Stack>
    </details>
  );
}
