import { randomBytes } from "node:crypto";
import { expect } from "@playwright/test";
import type { Operation, Resource } from "../../src/api/types";
import { BINARY, Server } from "./server";
import { run, sandbox, sandboxSetting } from "./shell";

const psql = (statement: string) =>
  run("psql", [sandboxSetting("SANDBOX_POSTGRES_URL"), "-qc", statement]);

export const S3_KEYS = {
  AWS_ACCESS_KEY_ID: "sandbox",
  AWS_SECRET_ACCESS_KEY: "sandbox-secret",
};

/**
 * A Tapestry with a database and namespaces of its own, so that it can share
 * the sandbox with others.
 */
export class Installation {
  /** Every name that is seen outside this installation begins with it. */
  readonly prefix = `w${randomBytes(3).toString("hex")}`;
  readonly #servers: Server[] = [];
  readonly #env: NodeJS.ProcessEnv;
  url = "";
  admin = "";

  constructor(env: NodeJS.ProcessEnv = {}) {
    const database = new URL(sandboxSetting("SANDBOX_POSTGRES_URL"));
    database.pathname = this.prefix;
    this.#env = {
      ...process.env,
      TAPESTRY_LISTEN: undefined,
      DATABASE_URL: database.href,
      TAPESTRY_JWT_SECRET: randomBytes(32).toString("hex"),
      TAPESTRY_ENCRYPTION_KEY: randomBytes(32).toString("base64"),
      TAPESTRY_DIAL: "direct",
      TAPESTRY_NAMESPACE: `${this.prefix}-system`,
      TAPESTRY_TENANT_NAMESPACES: `${this.prefix}-*`,
      ...env,
    };
  }

  async start() {
    await psql(`CREATE DATABASE ${this.prefix}`);
    const server = await this.#serve({});
    this.url = server.url;
    this.admin = await this.token("admin", "alice");
    await sandbox("bucket", this.prefix);
  }

  async #serve(env: NodeJS.ProcessEnv) {
    const server = await Server.start({ ...this.#env, ...env });
    this.#servers.push(server);
    return server;
  }

  /** Another replica of the API, with other settings. */
  replica = (env: NodeJS.ProcessEnv = {}) =>
    this.#serve({ TAPESTRY_COMPONENTS: "api", ...env });

  token = (role: string, subject = "bob") =>
    run(BINARY, ["token", "--role", role, "--subject", subject], {
      env: this.#env,
    });

  async call<T = Operation>(
    method: string,
    path: string,
    body?: unknown,
    token = this.admin,
  ): Promise<T> {
    const headers = {
      Authorization: `Bearer ${token}`,
      "Content-Type": "application/json",
    };
    const response = await fetch(`${this.url}/api/v1${path}`, {
      method,
      headers,
      body: JSON.stringify(body),
    });
    if (!response.ok) {
      throw new Error(`${method} ${path}: ${await response.text()}`);
    }
    return response.json();
  }

  sql = (statement: string) =>
    run("psql", [this.#env.DATABASE_URL ?? "", "-qc", statement]);

  read = <T = Resource>(path: string) => this.call<T>("GET", path);

  /** Makes a write, and waits until its operation has succeeded. */
  async done(method: string, path: string, body?: unknown) {
    const { id } = await this.call(method, path, body);
    const operation = () => this.read<Operation>(`/operations/${id}?wait=10s`);
    await expect
      .poll(async () => (await operation()).finishedAt, { timeout: 120_000 })
      .toBeDefined();
    expect(await operation()).toMatchObject({ state: "Succeeded" });
  }

  /** The fields of a spec that name this installation's bucket. */
  bucket(credentialsSecret?: string) {
    const endpoint = sandboxSetting("SANDBOX_S3_ENDPOINT");
    return {
      storageType: "S3",
      s3: { bucket: this.prefix, endpoint, credentialsSecret },
    };
  }

  /** Makes the Secret `keys`, and a schedule that uses it and is not due for long. */
  async idleSchedule(namespace: string, name: string, spec: object) {
    await this.call("PUT", `/namespaces/${namespace}/secrets/keys`, {
      stringData: S3_KEYS,
    });
    await this.call("PUT", `/namespaces/${namespace}/etcdbackups/${name}`, {
      spec: { ...this.bucket("keys"), schedule: "@yearly", ...spec },
    });
  }

  /** Records a cluster that is paused, and so costs no pods. */
  pausedCluster = (namespace: string, name: string, spec: object = {}) =>
    this.call("POST", `/namespaces/${namespace}/etcdclusters`, {
      metadata: { name },
      spec: { size: 1, paused: true, ...spec },
    });

  /**
   * Removes everything without the controllers' help, so that it works after
   * any failure.
   */
  async remove() {
    await Promise.all(this.#servers.map((server) => server.kill()));
    await psql(`DROP DATABASE IF EXISTS ${this.prefix} WITH (FORCE)`);

    const resources = await this.#listOwn(
      "clusterbindings,backupstores,tenantpolicies,etcdclusters,etcdbackups,etcdrestores,etcdusers",
    );
    const dropFinalizers = [
      "--type=merge",
      "-p",
      '{"metadata":{"finalizers":null}}',
    ];
    for (const [namespace, names] of namesByNamespace(resources)) {
      await run("kubectl", [
        "patch",
        ...names,
        "-n",
        namespace,
        ...dropFinalizers,
      ]);
    }

    const clusterScoped = await this.#listOwn(
      "clusterbindings,backupstores,tenantpolicies,namespaces,nodes,csinodes",
    );
    const names = clusterScoped.map((object) => object.kindAndName);
    if (names.length > 0) {
      await run("kubectl", [
        "delete",
        "--wait=false",
        "--ignore-not-found",
        ...names,
      ]);
    }
  }

  /** The objects of these kinds whose name or namespace has the prefix. */
  async #listOwn(kinds: string): Promise<KubernetesObject[]> {
    const columns =
      "custom-columns=KIND:.kind,NAME:.metadata.name,NAMESPACE:.metadata.namespace";
    const table = await run("kubectl", [
      "get",
      kinds,
      "-A",
      "--no-headers",
      "-o",
      columns,
    ]);
    const lines = table
      .split("\n")
      .filter((line) => line.includes(this.prefix));

    return lines.map((line) => {
      const [kind, name, namespace = ""] = line.split(/\s+/);
      return { kindAndName: `${kind}/${name}`, namespace };
    });
  }
}

interface KubernetesObject {
  kindAndName: string;
  namespace: string;
}

function namesByNamespace(objects: KubernetesObject[]): Map<string, string[]> {
  const byNamespace = new Map<string, string[]>();
  for (const { kindAndName, namespace } of objects) {
    const key = namespace === "<none>" ? "default" : namespace;
    const names = byNamespace.get(key) ?? [];
    byNamespace.set(key, [...names, kindAndName]);
  }
  return byNamespace;
}
