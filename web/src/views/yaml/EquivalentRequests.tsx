import { Stack } from "@mantine/core";
import { collectionUrlOf, type Manifest } from "../../api/writes";
import { shellQuote } from "../../lib/format";
import { toYaml } from "../../lib/yaml";
import { Panel } from "../../ui/layout";
import { Snippet } from "../../ui/Snippet";

/** The YAML and the curl command that do what a form would do. */
export function EquivalentRequests({ manifest }: { manifest: Manifest }) {
  const name = manifest.metadata?.name;
  const url = location.origin + collectionUrlOf(manifest);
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
