/** Resources as YAML, and as the request that makes them. */

import { Stack } from "@mantine/core";
import { stringify } from "yaml";
import type { Resource, Schemas } from "../api/types";
import { shellWord } from "../lib/format";
import { Panel } from "./layout";
import { Snippet } from "./Snippet";

/** kubectl reads YAML 1.1, in which `no` and `on` need quotes. */
const toYaml = (value: unknown) =>
  stringify(value, {
    compat: "yaml-1.1",
    lineWidth: 0,
    aliasDuplicateObjects: false,
  });

export function Equivalents({
  plural,
  manifest,
}: {
  plural: string;
  manifest: { metadata?: Schemas["MetadataInput"]; spec: unknown };
}) {
  const { namespace = "", name } = manifest.metadata ?? {};
  const url = `${location.origin}/api/v1/namespaces/${encodeURIComponent(namespace) || "NAMESPACE"}/${plural}`;
  const curl = [
    `curl ${shellWord(url)}`,
    `-H "Authorization: Bearer $TOKEN"`,
    "-H 'Content-Type: application/json'",
    `-d ${shellWord(JSON.stringify({ metadata: { name }, spec: manifest.spec }))}`,
  ];
  return (
    <Panel title="The same without the console">
      <Stack>
        <Snippet
          label="YAML"
          text={toYaml(manifest)}
          file={`${name || "manifest"}.yaml`}
        />
        <Snippet label="curl" text={curl.join(" \\\n  ")} />
      </Stack>
    </Panel>
  );
}

export function ManifestView({
  resource: { apiVersion, kind, metadata, spec, status },
}: {
  resource: Resource;
}) {
  const own = (map: Record<string, string>) => {
    const entries = Object.entries(map).filter(
      ([key]) => !/^(tapestry\.io|kubectl\.kubernetes\.io)\//.test(key),
    );
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  };
  const { name, namespace, labels, annotations } = metadata;
  const manifest = {
    apiVersion,
    kind,
    metadata: {
      name,
      namespace,
      labels: own(labels),
      annotations: own(annotations),
    },
    spec,
  };
  return (
    <div className="columns">
      <div className="panel panel-body">
        <Snippet
          label="Manifest"
          text={toYaml(manifest)}
          file={`${name}.yaml`}
        />
      </div>
      <div className="panel panel-body">
        <Snippet label="Status" text={toYaml(status ?? {})} />
      </div>
    </div>
  );
}
