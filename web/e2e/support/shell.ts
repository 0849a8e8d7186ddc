/** Runs programs, and reaches the sandbox that the suite runs in. */

import { execFile } from "node:child_process";

/** A variable that `dev/sandbox exec` sets. */
export function sandboxSetting(name: string): string {
  const value = process.env[name];
  if (!value) {
    throw new Error(
      `${name} is not set; run the suite inside \`dev/sandbox exec\``,
    );
  }
  return value;
}

/** Runs a program, and gives what it printed. */
export function run(
  program: string,
  args: string[],
  options: { input?: string; env?: NodeJS.ProcessEnv } = {},
): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = execFile(
      program,
      args,
      { env: options.env, timeout: 120_000 },
      (error, output) => {
        if (error) {
          reject(error);
        } else {
          resolve(output.trim());
        }
      },
    );
    // A program may exit without reading its input.
    child.stdin?.on("error", () => {});
    child.stdin?.end(options.input);
  });
}

export const sandbox = (...args: string[]) =>
  run(sandboxSetting("SANDBOX"), args);
