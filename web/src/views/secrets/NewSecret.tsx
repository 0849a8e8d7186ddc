import { Button, Group, Stack } from "@mantine/core";
import { putSecret } from "../../api/writes";
import { useCaller } from "../../auth/caller";
import { COMMON, parseSecretName } from "../../fields/common";
import { CreateForm } from "../../forms/Form";
import { Input } from "../../forms/Input";
import {
  NamespaceInput,
  useEditableNamespaces,
} from "../../forms/NamespaceInput";
import { useForm } from "../../forms/useForm";
import { useUrlQuery } from "../../lib/urlState";
import { PageHeader, Panel } from "../../ui/layout";
import { NotAnEditor } from "../errorPages";
import { ENTRIES, ValuesInput, valuesOf } from "./ValuesInput";

const PURPOSES = {
  "S3 keys": ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"],
  "GCS key": ["credentials.json"],
  "age key": ["identity"],
  "A CA to trust": ["ca.crt"],
  "Pull secret": [".dockerconfigjson"],
};

const blankEntries = (keys: string[]) =>
  keys.map((key) => ({ key, value: "" }));

export default function NewSecret() {
  const [query] = useUrlQuery();
  const [first = ""] = useEditableNamespaces();
  const form = useForm({
    metadata: {
      name: query.get("name") ?? "",
      namespace: query.get("namespace") ?? first,
    },
    local: { entries: blankEntries(PURPOSES["S3 keys"]) },
  });
  if (!useCaller().editsSomewhere) return <NotAnEditor />;

  const { metadata, local } = form.draft;
  const write = () =>
    putSecret({
      ...metadata,
      values: valuesOf(local.entries),
      nameField: COMMON.name.pointer,
    });

  return (
    <>
      <PageHeader
        title="Create a Secret"
        back={{ to: "/secrets", label: "Secrets" }}
      />
      <div className="columns">
        <CreateForm
          form={form}
          submitLabel="Create Secret"
          writes={() => [write()]}
        >
          <Panel title="Secret">
            <Stack>
              <div className="fields">
                <Input field={COMMON.name} parse={parseSecretName} />
                <NamespaceInput />
              </div>
              <Group gap={6}>
                <span className="muted small">Start with the keys of:</span>
                {Object.entries(PURPOSES).map(([label, keys]) => (
                  <Button
                    key={label}
                    size="xs"
                    variant="default"
                    onClick={() =>
                      form.set(ENTRIES, ENTRIES.format(blankEntries(keys)))
                    }
                  >
                    {label}
                  </Button>
                ))}
              </Group>
              <ValuesInput />
              <div className="muted">
                The values are stored encrypted, and never shown again.
              </div>
            </Stack>
          </Panel>
        </CreateForm>
      </div>
    </>
  );
}
