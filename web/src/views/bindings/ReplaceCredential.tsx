import { Button } from "@mantine/core";
import { useState } from "react";
import type { Binding, Schemas } from "../../api/types";
import { patch, tryKubeconfig } from "../../api/writes";
import { flag } from "../../fields/field";
import { BINDING } from "../../fields/others";
import { FormDialog } from "../../forms/dialogs";
import { Input } from "../../forms/Input";
import { useForm } from "../../forms/useForm";
import { explain } from "../../lib/wording";
import { Notice } from "../../ui/Notice";
import { KubeconfigField } from "./KubeconfigField";

const UNTRIED = flag("/local/untried", "Replace it without trying it", {
  help: "For a cluster that only the workers can reach. If it does not work, the binding goes down.",
});

interface Draft {
  kubeconfig?: string;
  spec: { context?: string };
  local?: { untried?: boolean };
}

function Trial({ result }: { result: Schemas["WorkingKubeconfig"] }) {
  const { warnings, kubernetesVersion } = result;
  return (
    <Notice
      tone={warnings.length > 0 ? "warning" : "good"}
      title={`It leads to the bound cluster, at ${kubernetesVersion}`}
      urgent
    >
      {warnings.map(explain).join(" ")}
    </Notice>
  );
}

/** The present credential stays in force until the new one has been seen to work. */
export function ReplaceCredential({ binding }: { binding: Binding }) {
  const form = useForm<Draft>({ spec: { context: binding.spec?.context } });
  const [trial, setTrial] = useState<{
    result: Schemas["WorkingKubeconfig"];
    ofEdits: unknown;
  }>();
  const { kubeconfig = "", spec, local } = form.draft;
  const result = trial?.ofEdits === form.edits ? trial.result : undefined;
  const wasRefused =
    form.faultsAt(BINDING.kubeconfig).length > 0 && kubeconfig !== "";
  const replace = patch(binding, {
    kubeconfig,
    spec: { secretRef: null, context: spec.context ?? null },
  });

  function tryIt() {
    setTrial(undefined);
    void form.send(
      () => [tryKubeconfig(binding, { kubeconfig, context: spec.context })],
      (reply) =>
        setTrial({
          result: reply as Schemas["WorkingKubeconfig"],
          ofEdits: form.edits,
        }),
    );
  }

  return (
    <FormDialog
      title={`Replace the credential of ${binding.metadata.name}`}
      submitLabel="Replace credential"
      form={form}
      subject={binding}
      disabled={!result && !local?.untried}
      writes={() => [replace]}
    >
      <div>
        The new kubeconfig is tried first, and must lead to the same cluster.
      </div>
      <KubeconfigField />
      <div>
        <Button variant="default" disabled={form.isBusy} onClick={tryIt}>
          Try it
        </Button>
      </div>
      {result && <Trial result={result} />}
      {(wasRefused || local?.untried) && <Input field={UNTRIED} />}
    </FormDialog>
  );
}
