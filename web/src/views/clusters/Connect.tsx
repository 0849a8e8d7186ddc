/** A cluster's Connect tab: its endpoints and its client certificate. */

import { Group, Stack } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { FileKey, Lock, Plug } from "lucide-react";
import { api, bodyOf } from "../../api/client";
import type { Cluster } from "../../api/types";
import { useCaller } from "../../auth/caller";
import { shellQuote } from "../../lib/format";
import { Panel } from "../../ui/layout";
import { CopyButton, DownloadButton, Snippet } from "../../ui/Snippet";
import { Empty, LoadingOrFailure } from "../../ui/states";
import { Mono, Time } from "../../ui/values";

const usesTls = ({ spec }: Cluster) => spec.security?.tls?.enabled !== false;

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
    <div className="columns">
      <Panel title="Endpoints">
        <Stack>
          <Snippet label="Inside Kubernetes" text={clientEndpoints.join(",")} />
          {externalEndpoints.length > 0 && (
            <Snippet label="From outside" text={externalEndpoints.join(",")} />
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
  );
}

function ClientCertificate({ cluster }: { cluster: Cluster }) {
  const { mayEdit } = useCaller();
  if (!usesTls(cluster)) {
    return (
      <Empty icon={Plug} title="This cluster does not use TLS">
        Clients need no certificate.
      </Empty>
    );
  }
  if (!mayEdit(cluster.metadata.namespace)) {
    return (
      <Empty icon={Lock} title="Only editors see the certificate">
        It gives full access to the data.
      </Empty>
    );
  }
  return <CertificateFiles cluster={cluster} />;
}

function CertificateFiles({
  cluster: { metadata, status },
}: {
  cluster: Cluster;
}) {
  const path = { namespace: metadata.namespace ?? "", name: metadata.name };
  const { data, error, refetch } = useQuery({
    queryKey: [
      "credentials",
      metadata.id,
      status?.certificatesExpireAt,
      status?.requests?.["rotate-ca"]?.token,
      status?.caRotation?.stage,
    ],
    queryFn: ({ signal }) =>
      bodyOf(
        api.GET(
          "/api/v1/namespaces/{namespace}/etcdclusters/{name}/credentials",
          { params: { path }, signal },
        ),
      ),
    // The private key stays in memory no longer than this view is open.
    gcTime: 0,
  });
  if (!data) return <LoadingOrFailure error={error} retry={refetch} />;
  const files = [
    { file: "ca.crt", about: "The CA to trust", text: data.ca },
    {
      file: "tls.crt",
      about: "The client's certificate",
      text: data.certificate,
    },
    {
      file: "tls.key",
      about: "Its private key: keep it secret",
      text: data.key,
    },
  ];

  return (
    <>
      <ul className="rows">
        {files.map(({ file, about, text = "" }) => (
          <li key={file} className="row" data-tone="neutral">
            <FileKey size={18} aria-hidden />
            <div className="row-main">
              <div className="name">{file}</div>
              <div className="muted small">{about}</div>
            </div>
            <Group className="row-aside" gap={6}>
              <CopyButton what={file} text={text} />
              <DownloadButton file={file} text={text} />
            </Group>
          </li>
        ))}
      </ul>
      <div className="panel-foot panel-body muted">
        {data.notAfter && (
          <>
            The certificate ends <Time at={data.notAfter} />.{" "}
          </>
        )}
        Pods in this namespace can mount the Secret{" "}
        <Mono>{metadata.name}-client-tls</Mono>, which is kept renewed.
      </div>
    </>
  );
}
