import type { Binding } from "../api/types";
import { formatLabels, formatRelative } from "../lib/format";
import { falseCondition, trueCondition } from "../lib/resources";
import { ageOf, DAY, MINUTE } from "../lib/time";
import {
  about,
  advice,
  bad,
  commonFindings,
  type Finding,
  staleStatus,
  warning,
} from "./finding";

const CREDENTIAL_WARNING_PERIOD = 14 * DAY;
const TIME_TO_SYNC = MINUTE;

/** The condition, if it is False for more than a first listing or an ending. */
function lapse(binding: Binding, type: string, now: number) {
  const condition = falseCondition(binding, type);
  if (!condition || condition.reason === "Closing") return undefined;
  const isStarting =
    condition.reason === "Syncing" &&
    ageOf(condition.lastTransitionTime, now) < TIME_TO_SYNC;
  return isStarting ? undefined : condition;
}

function emptyMirror(binding: Binding): Finding[] {
  const selector = formatLabels(binding.spec?.nodeSelector);
  const isMirrored = trueCondition(binding, "Synced")?.reason === "Mirrored";
  if (!isMirrored || !selector || binding.status?.nodeCount) return [];
  return [
    {
      ...warning("No nodes", "No node is mirrored"),
      detail: `no node matches the selector ${selector}`,
      reason: "NoNodes",
    },
  ];
}

function endingCredential({ status }: Binding, now: number): Finding[] {
  const expiry = status?.credentialExpiresAt;
  if (!expiry || Date.parse(expiry) - now > CREDENTIAL_WARNING_PERIOD)
    return [];
  return [
    {
      ...warning("Credential ends", "The credential ends soon"),
      detail: `its end is ${formatRelative(expiry, now)}`,
      reason: "CredentialEnds",
    },
  ];
}

export function bindingFindings(binding: Binding, now: number): Finding[] {
  const disconnection = falseCondition(binding, "Connected");
  // All else that is wrong then follows from that, or cannot be known.
  if (disconnection) {
    return [
      ...about(
        disconnection,
        bad("Not connected", "The cluster cannot be used"),
      ),
      ...commonFindings(binding),
    ];
  }

  return [
    ...commonFindings(binding),
    ...staleStatus(binding.status?.lastSyncTime, now),
    ...about(
      lapse(binding, "Synced", now),
      warning("Not in sync", "Nodes are not in sync"),
    ),
    ...about(
      trueCondition(binding, "MountAdvisory"),
      warning("Cannot host etcd", "The mount namespace cannot be used"),
    ),
    ...about(
      lapse(binding, "PodsReady", now),
      warning("Lending hindered", "Pods cannot run as they should"),
    ),
    ...emptyMirror(binding),
    ...endingCredential(binding, now),
    ...about(
      trueCondition(binding, "HostAdvisory"),
      advice("The host's pod ranges are being used up"),
    ),
  ];
}
