/** How resources are judged. These tests open no browser. */

import { expect, test } from "@playwright/test";
import { findingsOf, statusOf } from "../src/findings/status";
import { explain } from "../src/lib/wording";
import {
  backup,
  binding,
  cluster,
  condition,
  hoursAgo,
  member,
} from "./support/mockApi";

test("a pill says what the conditions do", () => {
  const down = "member orders-2 cannot pull its image";
  const onOldVersion = [member("orders", 0, "Leader", { version: "3.5.29" })];
  const connected = condition("Connected", true, "it answers");
  const table = [
    [
      cluster("a", { phase: "Upgrading", members: onOldVersion }),
      "busy Upgrading",
    ],
    [cluster("a", { phase: "Upgrading" }), "busy Restarting"],
    [
      cluster("a", {
        phase: "Upgrading",
        caRotation: { stage: "Trusting", staged: false },
      }),
      "busy Rotating CAs",
    ],
    [
      cluster("a", {
        phase: "Upgrading",
        conditions: [condition("Degraded", true, down)],
      }),
      "warning Degraded",
    ],
    [
      cluster("a", {
        phase: "Creating",
        conditions: [condition("Ready", false, "no node", "Unschedulable")],
      }),
      "warning Creating, stuck",
    ],
    [
      cluster("a", {
        conditions: [condition("VersionAdvisory", true, "it has a flaw")],
      }),
      "good Running",
    ],
    [
      cluster("a", {
        lastSyncTime: hoursAgo(1),
        conditions: [condition("Available", true, "quorum")],
      }),
      "warning Status is old",
    ],
    [
      backup("b", { schedule: "@daily" }, { phase: "Scheduled" }),
      "neutral No good run yet",
    ],
    [
      backup(
        "b",
        { schedule: "@daily", suspend: true, continuous: {} },
        {
          phase: "Scheduled",
          conditions: [
            condition("Archiving", false, "it is behind", "Lagging"),
          ],
        },
      ),
      "warning Not recording",
    ],
    [
      binding("c", {
        phase: "Ready",
        conditions: [
          connected,
          condition("Synced", false, "no rights", "MissingRights"),
        ],
      }),
      "warning Not in sync",
    ],
  ] as const;
  for (const [resource, expected] of table) {
    const { tone, label } = statusOf(resource, Date.now());
    expect(`${tone} ${label}`).toBe(expected);
  }

  const conditions = ["Stalled", "Degraded", "Blocked"].map((type) =>
    condition(type, true, down),
  );
  expect(findingsOf(cluster("a", { conditions }), Date.now())).toHaveLength(1);
});

test("a cluster that is down is not called degraded too", () => {
  const conditions = [
    condition("Stalled", true, "it is empty", "DataLost"),
    condition("Degraded", true, "a member is down"),
  ];
  const findings = findingsOf(cluster("a", { conditions }), Date.now());
  expect(findings.map(({ label }) => label)).toEqual(["Halted"]);
});

test("the server's advice names no field of the API", () => {
  const messages = [
    "make an EtcdRestore of the type Replace with claimName orders-1",
    "bring it back with an EtcdRestore of the type Replace, or delete it",
    "restore a backup with the type Replace",
    "restore from one with claimName, or delete them",
    "needs spec.encryption.identitySecret to read an encrypted backup",
  ];
  for (const message of messages) {
    expect(explain(message)).not.toMatch(/[a-z][A-Z]|spec\.|type Replace/);
  }
});
