import { Button, Group } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { FileKey, KeyRound, Lock } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, bodyOf } from "../api/client";
import type { Cluster, Schemas, User } from "../api/types";
import { useCaller } from "../auth/caller";
import { CopyButton, DownloadButton } from "./Snippet";
import { Empty, LoadingOrFailure } from "./states";
import { Time } from "./values";

interface Props {
  of: Cluster | User;
  /** When it changes, the credentials may have too, and must be asked for again. */
  version: unknown[];
  /** Stands below the files. */
  children: ReactNode;
}

const ROUTES = {
  cluster: "/api/v1/namespaces/{namespace}/etcdclusters/{name}/credentials",
  user: "/api/v1/namespaces/{namespace}/etcdusers/{name}/credentials",
} as const;

function filesOf({
  ca,
  certificate,
  key,
  username,
  password,
}: Schemas["Credentials"]) {
  const files = [
    { file: "ca.crt", about: "The CAs to trust", text: ca },
    { file: "tls.crt", about: "The client's certificate", text: certificate },
    { file: "tls.key", about: "Its private key: keep it secret", text: key },
    { file: "username", about: "The name in etcd", text: password && username },
    { file: "password", about: "Keep it secret", text: password },
  ];
  return files.filter(({ text }) => text);
}

function Files({ of: { kind, metadata }, version }: Props) {
  const path = { namespace: metadata.namespace ?? "", name: metadata.name };
  const route = kind === "EtcdUser" ? ROUTES.user : ROUTES.cluster;
  const { data, error, refetch } = useQuery({
    queryKey: ["credentials", metadata.id, ...version],
    queryFn: ({ signal }) =>
      bodyOf(api.GET(route, { params: { path }, signal })),
    // The private key stays in memory no longer than this view is open.
    gcTime: 0,
    refetchOnWindowFocus: false,
  });
  if (!data) return <LoadingOrFailure error={error} retry={refetch} />;

  return (
    <ul className="rows">
      {filesOf(data).map(({ file, about, text = "" }) => (
        <li key={file} className="row" data-tone="neutral">
          <FileKey size={18} aria-hidden />
          <div className="row-main">
            <div className="name">{file}</div>
            <div className="muted small">
              {about}
              {file === "tls.crt" && data.notAfter && (
                <>
                  , which ends <Time at={data.notAfter} />
                </>
              )}
            </div>
          </div>
          <Group className="row-aside" gap={6}>
            <CopyButton what={file} text={text} />
            <DownloadButton file={file} text={text} />
          </Group>
        </li>
      ))}
    </ul>
  );
}

/** Each read is on the audit trail, so the files are fetched only on request. */
export function CredentialFiles(props: Props) {
  const version = JSON.stringify(props.version);
  const [askedFor, setAskedFor] = useState<string>();
  if (!useCaller().mayEdit(props.of.metadata.namespace)) {
    return (
      <Empty icon={Lock} title="Only editors see the credentials">
        They give access to the data.
      </Empty>
    );
  }

  const ask = (
    <Button variant="default" onClick={() => setAskedFor(version)}>
      Get the credentials
    </Button>
  );
  return (
    <>
      {askedFor === version ? (
        <Files {...props} />
      ) : (
        <Empty icon={KeyRound} title="Each read is on record" action={ask} />
      )}
      <div className="panel-foot panel-body muted">{props.children}</div>
    </>
  );
}
