/** A cluster's Connect tab: its endpoints, its client certificate and its CAs. */

import { Stack } from "@mantine/core";
import { Plug } from "lucide-react";
import type { Cluster } from "../../api/types";
import { usesTls } from "../../lib/clusters";
import { shellQuote } from "../../lib/format";
import { CredentialFiles } from "../../ui/CredentialFiles";
import { Panel } from "../../ui/layout";
import { Snippet } from "../../ui/Snippet";
import { Empty } from "../../ui/states";
import { Mono } from "../../ui/values";
import { Rotation } from "./Rotation";

export function Connect({ cluster }: { cluster: Cluster }) {
  const { clientEndpoints = [], externalEndpoints = [] } = cluster.status ?? {};
  if (clientEndpoints.length === 0) {
    return (
      <div className="panel">
        <Empty icon={Plug} title="No endpoints yet">
          They show here once the cluster has formed.
        </Empty>
      </div>
    );
  }

  const endpoints =
    externalEndpoints.length > 0 ? externalEndpoints : clientEndpoints;
  const command = [
    `etcdctl --endpoints ${shellQuote(endpoints.join(","))}`,
    usesTls(cluster) && "--cacert ca.crt --cert tls.crt --key tls.key",
    "endpoint health",
  ];

  return (
    <>
      <div className="columns">
        <Panel title="Endpoints">
          <Stack>
            <Snippet
              label="Inside Kubernetes"
              text={clientEndpoints.join(",")}
            />
            {externalEndpoints.length > 0 && (
              <Snippet
                label="From outside"
                text={externalEndpoints.join(",")}
              />
            )}
            <Snippet
              label="etcdctl"
              text={command.filter(Boolean).join(" \\\n  ")}
            />
          </Stack>
        </Panel>
        <Panel title="Client certificate" flush>
          <ClientCertificate cluster={cluster} />
        </Panel>
      </div>
      {usesTls(cluster) && <Rotation cluster={cluster} />}
    </>
  );
}

function ClientCertificate({ cluster }: { cluster: Cluster }) {
  if (!usesTls(cluster)) {
    return (
      <Empty icon={Plug} title="This cluster does not use TLS">
        Clients need no certificate.
      </Empty>
    );
  }

  const { certificatesExpireAt, caRotation, requests } = cluster.status ?? {};
  const version = [
    certificatesExpireAt,
    caRotation?.stage,
    requests?.["rotate-ca"]?.token,
  ];
  return (
    <CredentialFiles of={cluster} version={version}>
      It opens every key. Pods in this namespace can mount the Secret{" "}
      <Mono>{cluster.metadata.name}-client-tls</Mono>, which is kept renewed.
    </CredentialFiles>
  );
}
