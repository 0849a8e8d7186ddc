import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync, readFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { resolve } from "node:path";
import { expect } from "@playwright/test";

export const WEB = resolve(import.meta.dirname, "../..");

export const BINARY = resolve(
  WEB,
  process.env.TAPESTRY_BIN ?? "../target/debug/tapestry",
);

export async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

/**
 * One `tapestry serve`. It keeps its port when it is started again. Its log is
 * in test-results/.
 */
export class Server {
  #process: ChildProcess | undefined;

  private constructor(
    readonly url: string,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  static async start(env: NodeJS.ProcessEnv): Promise<Server> {
    const address = env.TAPESTRY_LISTEN ?? `127.0.0.1:${await freePort()}`;
    const server = new Server(`http://${address}`, {
      ...env,
      TAPESTRY_LISTEN: address,
    });
    await server.start();
    return server;
  }

  async start() {
    mkdirSync(`${WEB}/test-results`, { recursive: true });
    const path = `${WEB}/test-results/server-${new URL(this.url).port}.log`;
    const log = openSync(path, "a");
    const child = spawn(BINARY, ["serve"], {
      env: this.env,
      stdio: ["ignore", log, log],
    });
    closeSync(log);
    await once(child, "spawn");
    this.#process = child;

    const isReady = () =>
      fetch(`${this.url}/readyz`).then(
        ({ ok }) => ok,
        () => false,
      );

    const isReadyOrExited = async () =>
      child.exitCode !== null || (await isReady());
    try {
      await expect
        .poll(isReadyOrExited, { timeout: 60_000, intervals: [100] })
        .toBe(true);
      expect(child.exitCode).toBeNull();
    } catch (cause) {
      await this.kill();
      throw new Error(
        `the server did not start:\n${readFileSync(path, "utf8")}`,
        { cause },
      );
    }
  }

  async kill() {
    const child = this.#process;
    if (!child || child.exitCode !== null || child.signalCode !== null) return;
    child.kill("SIGKILL");
    await once(child, "exit");
  }
}
