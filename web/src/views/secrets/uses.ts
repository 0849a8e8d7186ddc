/** Which resources name a Secret. */

import type { Resource, Target } from "../../api/types";
import { isSchedule } from "../../lib/backups";
import { differences, stepsOf } from "../../lib/documents";
import { byName, hasEnded, isRestore } from "../../lib/resources";
import type { ResourceCache } from "../../live/cache";

/** Every field of a spec that names a Secret ends in `Secret`, or is a list of pull secrets. */
function secretsOf({ spec }: Resource): unknown[] {
  return differences({}, spec).flatMap(({ pointer, new: value }) => {
    const field = stepsOf(pointer).at(-1) ?? "";
    if (field.endsWith("Secret")) return [value];
    const isPullSecrets = field === "imagePullSecrets" && Array.isArray(value);
    return isPullSecrets ? value.map(({ name }) => name) : [];
  });
}

/** By the Secret's name. Clusters and schedules come before single backups. */
export function usesIn(
  cache: ResourceCache,
  namespace: Target["namespace"],
): Map<unknown, Resource[]> {
  const backups = [...cache.backups.values()];
  const groups: Resource[][] = [
    [...cache.clusters.values()],
    backups.filter(isSchedule),
    [...cache.restores.values()],
    backups.filter((backup) => !isSchedule(backup)),
  ];

  const uses = new Map<unknown, Resource[]>();
  for (const group of groups) {
    const own = group.filter(
      ({ metadata }) => metadata.namespace === namespace,
    );
    for (const resource of own.sort(byName)) {
      if (isRestore(resource) && hasEnded(resource)) continue;
      for (const name of new Set(secretsOf(resource))) {
        if (!uses.has(name)) uses.set(name, []);
        uses.get(name)?.push(resource);
      }
    }
  }
  return uses;
}
