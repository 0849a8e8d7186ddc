/** The folded sections of the form that creates a cluster. */

import { Checkbox, NativeSelect, TextInput } from "@mantine/core";
import { Advanced } from "../../forms/Form";
import type { FormOf } from "../../forms/useForm";
import type { Draft } from "./draft";

export function AdvancedFields({ form }: { form: FormOf<Draft> }) {
  const services = [
    { value: "ClusterIP", label: "Only inside Kubernetes" },
    { value: "NodePort", label: "Through a NodePort" },
    { value: "LoadBalancer", label: "Through a load balancer" },
  ];

  return (
    <>
      <Advanced label="Storage and scheduling">
        <div className="fields">
          <TextInput
            label="Storage class"
            description="Empty for the default class."
            {...form.text("storageClass")}
          />
          <TextInput
            label="Database quota"
            description="Empty for what the volume has room for, at most 8Gi."
            {...form.text("quota")}
          />
          <TextInput
            label="CPU request"
            description="Such as 500m."
            {...form.text("cpu")}
          />
          <TextInput
            label="Memory request"
            description="Such as 1Gi."
            {...form.text("memory")}
          />
        </div>
        <TextInput
          label="Node selector"
          description="Such as disk=ssd, pool=etcd."
          {...form.text("nodeSelector")}
        />
        <Checkbox
          label="Never put two members on one node"
          {...form.flag("spread")}
        />
        <Checkbox
          label="Keep the volumes when the cluster is deleted"
          {...form.flag("retain")}
        />
      </Advanced>
      <Advanced label="Network and TLS">
        <NativeSelect
          label="Clients connect"
          data={services}
          {...form.text("service")}
        />
        <Checkbox
          label="Mutual TLS"
          description="Without it, all who can reach the cluster can read and write. It cannot change later."
          {...form.flag("tls")}
        />
        {form.values.tls && (
          <TextInput
            label="More names for the certificate"
            description="Host names or addresses, with commas between."
            {...form.text("extraNames")}
          />
        )}
      </Advanced>
    </>
  );
}
