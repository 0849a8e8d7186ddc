import { Stack } from "@mantine/core";
import { create } from "../../api/writes";
import { useCaller } from "../../auth/caller";
import { COMMON } from "../../fields/common";
import { CreateForm } from "../../forms/Form";
import { Input } from "../../forms/Input";
import { useForm } from "../../forms/useForm";
import { PageHeader, Panel } from "../../ui/layout";
import { NotAllowed } from "../errorPages";
import { EquivalentRequests } from "../yaml/EquivalentRequests";
import { draftOf, PolicyFields, specOf } from "./PolicyFields";

export default function NewPolicy() {
  const form = useForm(draftOf({ namespaces: [] }));
  if (!useCaller().isAdmin) return <NotAllowed needs="the role admin" />;
  const manifest = {
    apiVersion: "tapestry.io/v1alpha1",
    kind: "TenantPolicy",
    metadata: form.draft.metadata,
    spec: specOf(form.draft),
  };

  return (
    <>
      <PageHeader
        title="Add a policy"
        back={{ to: "/tenants", label: "Tenants" }}
      />
      <div className="columns">
        <CreateForm
          form={form}
          submitLabel="Add policy"
          writes={() => [create(manifest)]}
        >
          <Panel title="Policy">
            <Stack>
              <Input field={COMMON.name} />
              <PolicyFields form={form} />
            </Stack>
          </Panel>
        </CreateForm>
        <EquivalentRequests manifest={manifest} />
      </div>
    </>
  );
}
