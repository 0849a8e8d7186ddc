import type { Schemas } from "../../api/types";
import { describeRetention } from "../../lib/backups";

/** What a policy demands of clusters, and how it backs them up, as facts. */
export function ruleFactsOf({
  allowed,
  backup,
}: Omit<Schemas["PolicyInForce"], "name">) {
  const recording = backup?.continuous ? ", and every write" : "";
  return {
    "Oldest etcd version": allowed?.minimumVersion,
    "Storage classes": allowed?.storageClasses?.join(", "),
    "Service types": allowed?.serviceTypes?.join(", "),
    TLS: allowed?.requireTLS && "Required",
    Backups: backup
      ? `To ${backup.storeName}, at ${backup.schedule} ${backup.timeZone ?? "UTC"}${recording}`
      : "None of its own",
    Retention: backup && describeRetention(backup.retentionPolicy),
  };
}
