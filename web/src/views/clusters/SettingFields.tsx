/** The folded sections that a new cluster's form and its settings share. */

import type { ReactNode } from "react";
import { CLUSTER } from "../../fields/cluster";
import { Advanced, Input, Inputs } from "../../forms/Input";

export function SchedulingFields({
  isOpen,
  children,
}: {
  isOpen?: boolean;
  children?: ReactNode;
}) {
  return (
    <Advanced label="Storage and scheduling" isOpen={isOpen}>
      {children}
      <Inputs fields={[CLUSTER.storageClass, CLUSTER.nodeSelector]} />
      <Inputs
        fields={[
          CLUSTER.cpu,
          CLUSTER.memory,
          CLUSTER.cpuLimit,
          CLUSTER.memoryLimit,
        ]}
      />
      <Input field={CLUSTER.spread} />
    </Advanced>
  );
}

export function NetworkFields({
  usesTls,
  children,
}: {
  usesTls: boolean;
  children?: ReactNode;
}) {
  return (
    <Advanced label="Network and TLS">
      <Input field={CLUSTER.service} />
      {children}
      {usesTls && <Input field={CLUSTER.extraNames} />}
    </Advanced>
  );
}
