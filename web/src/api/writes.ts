/** Describes every write that the console makes. `sender.ts` sends them. */

import { KINDS, pathOf, targetOf } from "../lib/resources";
import type { Resource, Schemas, Secret, Stored, Target } from "./types";

export interface Write {
  method: "POST" | "PUT" | "PATCH" | "DELETE";
  url: string;
  body?: unknown;
  /** The resource as the person has seen it. Nothing is written over another. */
  seen?: Stored;
  /** For a PUT that must replace nothing. */
  mustBeNew?: boolean;
  /** It stores nothing, and its reply is no operation. */
  isCheck?: boolean;
  /** The field beside which a refusal is shown, if it names none itself. */
  blames?: string;
  /** Its operation must succeed before the form goes on. */
  isAwaited?: boolean;
}

function segmentsOf({ kind, namespace, name }: Target) {
  const scope = namespace ? ["namespaces", namespace] : [];
  return ["api", "v1", ...scope, KINDS[kind]?.plural, name];
}

export const urlOf = (target: Target, ...below: string[]) =>
  pathOf([...segmentsOf(target), ...below]);

export interface Manifest {
  kind?: string;
  metadata?: Schemas["MetadataInput"];
  spec: unknown;
}

export const collectionUrlOf = ({ kind = "", metadata }: Manifest) =>
  urlOf({ kind, namespace: metadata?.namespace, name: "" });

export const create = (manifest: Manifest): Write => ({
  method: "POST",
  url: collectionUrlOf(manifest),
  body: manifest,
});

/** Asks whether the server would accept the write. */
export const check = (write: Write): Write => ({
  ...write,
  url: `${write.url}?validateOnly=true`,
  isCheck: true,
});

export const patch = (seen: Resource, mergePatch: unknown): Write => ({
  method: "PATCH",
  url: urlOf(targetOf(seen)),
  body: mergePatch,
  seen,
});

export const remove = (seen: Stored): Write => ({
  method: "DELETE",
  url: urlOf(targetOf(seen)),
  seen,
});

/** `action` is the rest of the route, such as `"members", name, "replace"`. */
export const act = (seen: Resource, ...action: string[]): Write => ({
  method: "POST",
  url: urlOf(targetOf(seen), ...action),
  seen,
});

export const tryKubeconfig = (
  binding: Resource,
  trial: Schemas["KubeconfigTrial"],
): Write => ({
  method: "POST",
  url: urlOf(targetOf(binding), "try-kubeconfig"),
  body: trial,
  isCheck: true,
});

/**
 * With no `seen`, the Secret must be new. It is awaited, since only its
 * operation shows that kubectl has made one of that name.
 */
export const putSecret = (secret: {
  namespace: string;
  name: string;
  values: Record<string, string>;
  seen?: Secret;
  /** The pointer of the field that has its name. */
  nameField?: string;
}): Write => ({
  method: "PUT",
  url: urlOf({
    kind: "Secret",
    namespace: secret.namespace,
    name: secret.name,
  }),
  body: { stringData: secret.values },
  seen: secret.seen,
  mustBeNew: !secret.seen,
  blames: secret.nameField,
  isAwaited: true,
});
