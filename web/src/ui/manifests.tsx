/** Resources as YAML, and as the request that makes them. */

import { Stack } from "@mantine/core";
import { stringify } from "yaml";
import type { Resource, Schemas } from "../api/types";
import { shellQuote } from "../lib/format";
import { Panel } from "./layout";
import { Snippet } from "./Snippet";

/** kubectl reads YAML 1.1, in which `no` and `on` need quotes. */
const toYaml = (value: unknown) =>
  stringify(value, {
    compat: "yaml-1.1",
    lineWidth: 0,
    aliasDuplicateObjects: false,
  });

/** The YAML and the curl command that do what a form would do. */
export function EquivalentRequests({
  plural,
  manifest,
}: {
  plural: string;
  manifest: { metadata?: Schemas["MetadataInput"]; spec: unknown };
}) {
  const { namespace = "", name } = manifest.metadata ?? {};
  const namespaceSegment = encodeURIComponent(namespace) || "NAMESPACE";
  const url = `${location.origin}/api/v1/namespaces/${namespaceSegment}/${plural}`;
  const json = JSON.stringify({ metadata: { name }, spec: manifest.spec });
  const curl = [
    `curl ${shellQuote(url)}`,
    `-H "Authorization: Bearer $TOKEN"`,
    "-H 'Content-Type: application/json'",
    `-d ${shellQuote(json)}`,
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

const SYSTEM_KEY = /^(tapestry\.io|kubectl\.kubernetes\.io)\//;

/** Labels or annotations, without those that Tapestry and kubectl add. */
function withoutSystemKeys(map: Record<string, string>) {
  const entries = Object.entries(map).filter(([key]) => !SYSTEM_KEY.test(key));
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

export function ManifestView({ resource }: { resource: Resource }) {
  const { apiVersion, kind, metadata, spec, status } = resource;
  const { name, namespace, labels, annotations } = metadata;
  const manifest = {
    apiVersion,
    kind,
    metadata: {
      name,
      namespace,
      labels: withoutSystemKeys(labels),
      annotations: withoutSystemKeys(annotations),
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
