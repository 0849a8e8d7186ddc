/** The console's pure logic. These tests open no browser. */

import { expect, test } from "@playwright/test";
import { CLUSTER } from "../src/fields/cluster";
import { describeChange, labelOf } from "../src/fields/names";
import {
  differences,
  isSection,
  mergePatch,
  valueAt,
  withValue,
} from "../src/lib/documents";
import { parseQuantity } from "../src/lib/quantity";
import { pastOf, pointAt } from "../src/lib/recovery";
import { isLastReplaced } from "../src/lib/restores";
import { backup, cluster, hoursAgo } from "./support/mockApi";

/** Park and Miller's generator. It gives a whole number below `bound`. */
function seeded(seed: number) {
  let state = seed;
  return (bound: number) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % bound;
  };
}

const KEYS = ["a", "b", "x/y", "~0", "constructor", "__proto__"];

function randomValue(
  random: (bound: number) => number,
  depth: number,
): unknown {
  const leaves = [0, 1, "", "text", false, true, [], [1], [{ a: 1 }]];
  if (depth === 0 || random(3) === 0)
    return structuredClone(leaves[random(leaves.length)]);
  const keys = KEYS.filter(() => random(3) === 0);
  return Object.fromEntries(
    keys.map((key) => [key, randomValue(random, depth - 1)]),
  );
}

/** As RFC 7386 has it. */
function applyMergePatch(target: unknown, patch: unknown): unknown {
  if (!isSection(patch)) return patch;
  const merged = new Map(Object.entries(isSection(target) ? target : {}));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) {
      merged.delete(key);
    } else {
      merged.set(key, applyMergePatch(merged.get(key), value));
    }
  }
  return Object.fromEntries(merged);
}

test("a patch makes the edited document, and each difference points to its values", () => {
  const random = seeded(1);
  for (let round = 0; round < 500; round++) {
    const before = { spec: randomValue(random, 3) };
    const after = { spec: randomValue(random, 3) };
    expect(applyMergePatch(before, mergePatch(before, after))).toEqual(after);
    expect(mergePatch(before, structuredClone(before))).toEqual({});
    for (const { pointer, old, new: value } of differences(before, after)) {
      expect([valueAt(before, pointer), valueAt(after, pointer)]).toEqual([
        old,
        value,
      ]);
    }
  }
});

test("removing a value makes no section for it, and removes none", () => {
  expect(
    mergePatch({}, withValue({}, "/spec/pods/namespaces", undefined)),
  ).toEqual({});
  const lending = { pods: { namespaces: ["shop"] } };
  expect(
    mergePatch(lending, withValue(lending, "/pods/namespaces", undefined)),
  ).toEqual({ pods: { namespaces: null } });
});

test("labels are read as people type them, or refused", () => {
  const { parse } = CLUSTER.nodeSelector;
  expect(parse(" pool = a,disk=ssd  pool=a, ")).toEqual({
    pool: "a",
    disk: "ssd",
  });
  expect(parse("worker=, pool=a")).toEqual({ worker: "", pool: "a" });
  expect(parse("worker= pool=a")).toEqual({ worker: "", pool: "a" });
  for (const typed of [
    "pool",
    "pool=a, pool=b",
    "pool!=a",
    "pool==a",
    "=a",
    "pool: a",
  ]) {
    expect(() => parse(typed), typed).toThrow();
  }
});

test("quantities are Kubernetes' own", () => {
  const amounts = ["500m", "1.5Gi", "2e3", "1E", "10 Gi", "10GB", "-1", ""].map(
    parseQuantity,
  );
  expect(amounts).toEqual([
    0.5,
    1.5 * 2 ** 30,
    2000,
    1e18,
    undefined,
    undefined,
    undefined,
    undefined,
  ]);
});

test("a place in a manifest has its form's name", () => {
  expect(labelOf("EtcdRestore", "/spec/clusterTemplate/storage/quota")).toBe(
    "Database quota",
  );
  expect(
    labelOf("EtcdCluster", "/spec/pod/nodeSelector/example.com~1pool"),
  ).toBe("Node selector › example.com/pool");
  const purge = {
    pointer: "/spec/deletionPolicy",
    old: "Retain",
    new: "Delete",
  };
  expect(describeChange("EtcdBackup", purge)).toBe(
    "Delete the stored snapshot too: no → yes",
  );
});

test("a moment leads to itself in a window, and otherwise to the nearest point before it", () => {
  const random = seeded(2);
  const time = (second: number) => new Date(second * 1000).toISOString();
  for (let round = 0; round < 100; round++) {
    const spans = Array.from({ length: random(4) }, () => random(60)).map(
      (from) => ({ from, to: from + random(15) }),
    );
    const taken = Array.from({ length: random(3) }, () => random(80));
    const windows = spans.map(({ from, to }) => ({
      firstTime: time(from),
      lastTime: time(to),
    }));
    const snapshots = taken.map((second) =>
      backup("run", {}, { phase: "Completed", startTime: time(second) }),
    );
    const past = pastOf(
      [backup("log", { schedule: "@daily" }, { windows }), ...snapshots],
      [],
      100_000,
    );

    const isLogged = (second: number) =>
      spans.some(({ from, to }) => from <= second && second <= to);
    const found: (number | undefined)[] = [];
    const expected: (number | undefined)[] = [];
    let latest: number | undefined;
    for (let second = 0; second < 80; second++) {
      if (isLogged(second) || taken.includes(second)) latest = second * 1000;
      expected.push(latest);
      found.push(pointAt(past, second * 1000)?.at);
    }
    expect(found).toEqual(expected);
    expect(
      past.gaps.filter(({ from, to }) => isLogged((from + to) / 2000)),
    ).toEqual([]);
  }
});

test("only the last restore of a cluster can be undone", () => {
  const retired = (name: string, clusterID: string, hours: number) => ({
    name,
    clusterID,
    reason: "Restore",
    until: hoursAgo(-hours),
  });
  const retiredClaims = [
    retired("first", "1", 2),
    retired("second", "2", 5),
    retired("its-peer", "2", 5.01),
  ];
  const restored = cluster("a", { retiredClaims });
  const undoable = ["first", "second", "gone"].map((claim) =>
    isLastReplaced(restored, claim),
  );
  expect(undoable).toEqual([false, true, false]);
});
