import { Textarea } from "@mantine/core";
import { useState } from "react";
import { parseDocument } from "yaml";
import type { FieldChange, Resource } from "../../api/types";
import { patch } from "../../api/writes";
import { text } from "../../fields/field";
import { describeChange } from "../../fields/names";
import { FormDialog } from "../../forms/dialogs";
import { useField } from "../../forms/Input";
import { useForm } from "../../forms/useForm";
import {
  differences,
  isSection,
  isWithin,
  mergePatch,
  stepsOf,
} from "../../lib/documents";
import { toSentence } from "../../lib/format";
import { toYaml } from "../../lib/yaml";
import { Notice } from "../../ui/Notice";

function parseSpec(typed: string): unknown {
  const document = parseDocument(typed);
  const [error] = document.errors;
  if (error) {
    const line = error.linePos?.[0].line ?? 1;
    const isRepeat = error.code === "DUPLICATE_KEY";
    throw new Error(
      `line ${line} ${isRepeat ? "repeats a key" : "is not YAML; check its indentation and quotes"}`,
    );
  }
  const spec: unknown = document.toJS();
  if (!isSection(spec))
    throw new Error("write the spec's fields, one to a line");
  return spec;
}

const SPEC = text("/spec", "Spec", { format: toYaml, parse: parseSpec });

/** Here the API's own names are the form's words. */
function SpecInput() {
  const { text, set, faults } = useField(SPEC);
  const sentences = faults.map(({ pointer, detail }) => {
    const path = stepsOf(pointer).slice(1).join(".");
    return path ? `${path}: ${detail}.` : toSentence(detail);
  });

  return (
    <Textarea
      className="typed"
      label={SPEC.label}
      description="Only the fields that you change are sent."
      rows={16}
      value={text}
      error={sentences.join(" ") || undefined}
      onChange={(event) => set(event.currentTarget.value)}
    />
  );
}

/** The changes of others that the person's own would undo. */
function clashesOf(own: FieldChange[], others: FieldChange[]) {
  return others.filter(({ pointer }) =>
    own.some(
      (change) =>
        isWithin(pointer, change.pointer) || isWithin(change.pointer, pointer),
    ),
  );
}

export default function YamlDialog({ resource }: { resource: Resource }) {
  const live = { spec: resource.spec };
  // An edited text cannot follow others' changes, so it is compared with its own start.
  const [pinned, setPinned] = useState<typeof live>();
  const start = pinned ?? live;
  const form = useForm(start);
  const isEdited = form.edits.size > 0;
  if (isEdited && !pinned) setPinned(live);
  if (!isEdited && pinned) setPinned(undefined);

  const changes = differences(start, form.draft);
  const clashes = clashesOf(changes, differences(start, live));

  return (
    <FormDialog
      title={`Edit the spec of ${resource.metadata.name}`}
      submitLabel="Save"
      form={form}
      subject={resource}
      disabled={changes.length === 0 && !form.hasUnreadableEdit}
      writes={() => [patch(resource, mergePatch(start, form.draft))]}
    >
      <SpecInput />
      {clashes.length > 0 && (
        <Notice
          tone="warning"
          title="Your text would replace what others have set since"
        >
          <ul className="changes">
            {clashes.map((change) => (
              <li key={change.pointer}>
                {describeChange(resource.kind, change)}
              </li>
            ))}
          </ul>
        </Notice>
      )}
    </FormDialog>
  );
}
