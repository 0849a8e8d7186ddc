import { Link, useParams } from "react-router";
import type { Binding, Cluster } from "../../api/types";
import { useCaller } from "../../auth/caller";
import { formatCount, formatLabels } from "../../lib/format";
import { pathOf } from "../../lib/resources";
import { useCache } from "../../live/FeedProvider";
import { DialogButton, MoreMenu } from "../../ui/actions";
import { Conditions } from "../../ui/Conditions";
import { Facts, Panel } from "../../ui/layout";
import { Mono, Time } from "../../ui/values";
import { MissingResource, NotAllowed } from "../errorPages";
import { ResourcePage } from "../ResourcePage";
import { dialogsOf } from "./dialogs";
import { LastAnswer } from "./LastAnswer";
import { Lending } from "./Lending";
import { Nodes } from "./Nodes";

export default function BindingPage() {
  const { name = "" } = useParams();
  const { isTenant, mayChange } = useCaller();
  const { bindings, clusters } = useCache();
  const binding = bindings.get(name);
  if (isTenant) return <NotAllowed needs="the role admin or viewer" />;
  if (!binding) {
    return <MissingResource target={{ kind: "ClusterBinding", name }} />;
  }

  const hosted = [...clusters.values()].filter(
    (cluster) => cluster.spec.placement?.clusterBinding === name,
  );

  return (
    <ResourcePage
      key={binding.metadata.id}
      resource={binding}
      back={{ to: "/bindings", label: "Bindings" }}
      subtitle="Bound Kubernetes cluster"
      actions={
        mayChange(binding) && (
          <>
            <DialogButton dialog="retry">Retry</DialogButton>
            <DialogButton dialog="credential">Replace credential</DialogButton>
            <MoreMenu items={{ settings: "Settings" }} remove="Unbind" />
          </>
        )
      }
      tabs={{
        Summary: <Summary binding={binding} hosted={hosted} />,
        Lending: <Lending binding={binding} />,
      }}
      dialogs={dialogsOf(binding, hosted)}
    />
  );
}

function describeAllowedNamespaces(allowed: string[]): string {
  if (allowed.includes("*")) return "All";
  return allowed.join(", ") || "None";
}

function Summary({ binding, hosted }: { binding: Binding; hosted: Cluster[] }) {
  const { spec, status = {} } = binding;
  const allowed = spec?.allowedNamespaces ?? [];

  return (
    <>
      <div className="columns">
        <Conditions resource={binding} />
        <Panel title="Details">
          <Facts
            facts={{
              Kubernetes: status.kubernetesVersion,
              "Last answered": <LastAnswer binding={binding} />,
              "Next try": status.nextRetryTime && (
                <Time at={status.nextRetryTime} exact />
              ),
              "Credential ends": status.credentialExpiresAt && (
                <Time at={status.credentialExpiresAt} exact />
              ),
              Context: spec?.context,
              "Mount namespace": spec?.mountNamespace,
              "Node selector": formatLabels(spec?.nodeSelector) || "Every node",
              "Allowed namespaces": describeAllowedNamespaces(allowed),
              "Hosts etcd": hosted.length > 0 && (
                <Link
                  to={pathOf(["clusters"], { binding: binding.metadata.name })}
                >
                  {formatCount(hosted.length, "cluster")}
                </Link>
              ),
              "Cluster ID": status.clusterID && <Mono>{status.clusterID}</Mono>,
            }}
          />
        </Panel>
      </div>
      <Nodes binding={binding} />
    </>
  );
}
