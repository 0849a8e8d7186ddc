import { Link, useParams } from "react-router";
import { useUsage } from "../../api/queries";
import { useCaller } from "../../auth/caller";
import { pathOf } from "../../lib/resources";
import { Facts, PageHeader, Panel } from "../../ui/layout";
import { LinkButton } from "../../ui/links";
import { LoadingOrFailure } from "../../ui/states";
import { ruleFactsOf } from "./ruleFacts";
import { Usage, usageLabel } from "./Usage";

export default function TenantPage() {
  const { namespace = "" } = useParams();
  const { data, error, refetch } = useUsage(namespace);
  const { isTenant } = useCaller();
  const uses = data?.resources.map((usage) => [
    usageLabel(usage.name),
    <Usage key={usage.name} usage={usage} />,
  ]);

  const links = (
    <>
      <LinkButton to={pathOf(["clusters"], { namespace })}>
        Its clusters
      </LinkButton>
      <LinkButton to={pathOf(["secrets"], { namespace })}>
        Its Secrets
      </LinkButton>
    </>
  );
  const policyLink = (name: string) =>
    !isTenant && (
      <Link className="name small" to={pathOf(["policies", name])}>
        Open the policy
      </Link>
    );

  return (
    <>
      <PageHeader
        title={namespace}
        subtitle="Tenant"
        back={{ to: "/tenants", label: "Tenants" }}
        actions={links}
      />
      <div className="columns">
        <Panel title="Use against its limits" flush={!uses}>
          {uses ? (
            <Facts facts={Object.fromEntries(uses)} />
          ) : (
            <LoadingOrFailure error={error} retry={refetch} />
          )}
        </Panel>
        {data?.policies.map((policy) => (
          <Panel
            key={policy.name}
            title={`The policy ${policy.name}`}
            actions={policyLink(policy.name)}
          >
            <Facts facts={ruleFactsOf(policy)} />
          </Panel>
        ))}
      </div>
    </>
  );
}
