import type { Resource } from "../../api/types";
import { withoutSystemKeys } from "../../lib/resources";
import { toYaml } from "../../lib/yaml";
import { Snippet } from "../../ui/Snippet";

export default function ManifestView({ resource }: { resource: Resource }) {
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
