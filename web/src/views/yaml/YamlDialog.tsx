import { Textarea } from "@mantine/core";
import { useState } from "react";
import { parseDocument } from "yaml";
import type { Resource } from "../../api/types";
import { patch } from "../../api/writes";
import { text } from "../../fields/field";
import { FormDialog } from "../../forms/dialogs";
import { useField } from "../../forms/Input";
import { useForm } from "../../forms/useForm";
import {
  differences,
  isSection,
  mergePatch,
  stepsOf,
} from "../../lib/documents";
import { toSentence } from "../../lib/format";
import { toYaml } from "../../lib/yaml";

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

export default function YamlDialog({ resource }: { resource: Resource }) {
  // The text cannot follow others' changes, so it is compared with its own start.
  const [start] = useState({ spec: resource.spec });
  const form = useForm(start);
  const hasChanges = differences(start, form.draft).length > 0;

  return (
    <FormDialog
      title={`Edit the spec of ${resource.metadata.name}`}
      submitLabel="Save"
      form={form}
      subject={resource}
      disabled={!hasChanges && !form.hasUnreadableEdit}
      writes={() => [patch(resource, mergePatch(start, form.draft))]}
    >
      <SpecInput />
    </FormDialog>
  );
}
