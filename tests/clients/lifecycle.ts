// Takes an etcd cluster through its life with openapi-fetch, and the types that
// openapi-typescript generates.
// Usage: node lifecycle.js URL NAMESPACE, with the token in TAPESTRY_TOKEN.

import assert from "node:assert/strict";
import createClient from "openapi-fetch";
import type { components, paths } from "./schema.js";

type Schemas = components["schemas"];
type Reply<T> = { data?: T; error?: Schemas["Problem"]; response: Response };

const CLUSTERS = "/api/v1/namespaces/{namespace}/etcdclusters";
const CLUSTER = "/api/v1/namespaces/{namespace}/etcdclusters/{name}";

const [baseUrl, namespace] = process.argv.slice(2);
assert(baseUrl && namespace, "usage: lifecycle.js URL NAMESPACE");
const path = { namespace, name: "from-typescript" };
const deadline = Date.now() + 75_000;
const client = createClient<paths>({
  baseUrl,
  headers: { Authorization: `Bearer ${process.env.TAPESTRY_TOKEN}` },
});

function expect<T>({ data, error, response }: Reply<T>, status: number): T {
  assert.equal(
    response.status,
    status,
    `wanted ${status}, got ${response.status}: ${JSON.stringify(error ?? data)}`,
  );
  assert(data);
  return data;
}

// A write's type is a union, since with `validateOnly` it gives the resource.
async function waitForSuccess(
  reply: Reply<Schemas["Operation"] | Schemas["EtcdCluster"]>,
): Promise<void> {
  const accepted = expect(reply, 202);
  assert("state" in accepted);
  let operation = accepted;
  while (operation.state === "Pending" || operation.state === "Running") {
    assert(Date.now() < deadline, `timed out: ${JSON.stringify(operation)}`);
    const params = { path: { id: operation.id }, query: { wait: "5s" } };
    const poll = await client.GET("/api/v1/operations/{id}", { params });
    operation = expect(poll, 200);
  }
  assert.equal(operation.state, "Succeeded", JSON.stringify(operation));
}

const readCluster = () => client.GET(CLUSTER, { params: { path } });

// All that a patch can change.
const patchableFields = ({
  metadata: { labels, annotations },
  spec,
}: Schemas["EtcdCluster"]) => ({ labels, annotations, spec });

// These differ from the defaults, so a patch that reset one would be seen.
const spec = {
  size: 1,
  storage: { size: "1Gi" },
  compaction: { mode: "Revision", retention: "5000" },
  healing: { replaceAfter: "10m" },
  tuning: { maxTxnOps: 256 },
} satisfies Schemas["EtcdClusterSpec"];
const metadata = { name: path.name, labels: { team: "payments" } };
await waitForSuccess(
  await client.POST(CLUSTERS, {
    params: { path: { namespace } },
    body: { metadata, spec },
  }),
);

const reply = await readCluster();
const created = expect(reply, 200);
assert.deepEqual(
  [created.status?.phase, created.status?.readyReplicas],
  ["Running", 1],
);
const before = patchableFields(created);
assert.equal(before.labels.team, "payments");
assert.deepEqual(before.spec, { ...before.spec, ...spec });

// A patch changes only what it names, and its ETag is good only once.
const etag = reply.response.headers.get("ETag");
assert(etag);
const patch = () =>
  client.PATCH(CLUSTER, {
    params: { path, header: { "If-Match": etag } },
    body: { spec: { healing: { replaceAfter: "15m" } } },
  });
await waitForSuccess(await patch());
const patched = expect(await readCluster(), 200);
const after = patchableFields(patched);
assert.deepEqual(after, {
  ...before,
  spec: { ...before.spec, healing: { replaceAfter: "15m" } },
});
const stalePatch = await patch();
assert.equal(stalePatch.error?.code, "precondition_failed");

await waitForSuccess(await client.DELETE(CLUSTER, { params: { path } }));
const gone = await readCluster();
assert.equal(gone.error?.code, "not_found");
console.log("The TypeScript client created, patched and deleted a cluster.");
