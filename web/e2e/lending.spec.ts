/** The Lending tab, with a pod that really runs in another cluster. */

import { checkAppearance } from "./support/appearance";
import { expect, test } from "./support/fixtures";
import { lend, startLentPod } from "./support/lender";
import { region, SLOW } from "./support/page";
import { run } from "./support/shell";

test("a binding's capacity and pods follow a pod that comes and goes @full", async ({
  page,
  open,
  tapestry,
}) => {
  test.slow();
  const binding = `${tapestry.prefix}-lender`;
  const namespace = `${tapestry.prefix}-guests`;
  await run("kubectl", ["create", "namespace", namespace]);
  await tapestry.done("POST", "/clusterbindings", {
    metadata: { name: binding },
    spec: {
      mountNamespace: "tapestry",
      pods: { namespaces: [namespace], limits: { cpu: "500m" } },
    },
    kubeconfig: await lend(namespace, binding),
  });

  // Each of the lender's two nodes lends half a CPU.
  await open(`/bindings/${binding}/lending`);
  const capacity = region(page, "Used of what is lent");
  const noPods = page.getByText("No pod runs here");
  await expect(capacity).toContainText(/cpu\s*0 of 1(?![\d.])/);
  await expect(region(page, "Terms")).toContainText(namespace);
  await expect(noPods).toBeVisible();

  await startLentPod(namespace, "web", binding, { cpu: "250m" });
  const row = page.getByRole("row", { name: namespace });
  await expect(row).toContainText("Running", SLOW);
  await expect(row).toContainText("0.25 cpu");
  await expect(capacity).toContainText("0.25 of 1");
  await checkAppearance(page, "lending");

  await run("kubectl", ["--namespace", namespace, "delete", "pod", "web"]);
  await expect(noPods).toBeVisible(SLOW);
  await expect(capacity).toContainText(/cpu\s*0 of 1(?![\d.])/);

  await tapestry.done("DELETE", `/clusterbindings/${binding}`);
});
