import { Link } from "react-router";
import { useUsableStores } from "../../api/queries";
import { pathOf } from "../../lib/resources";
import { restorePath } from "../../lib/restores";
import { Panel } from "../../ui/layout";

/** The sources of a restore that need no record of a backup. */
export function OtherSources({
  namespace,
  clusterName: cluster,
}: {
  namespace: string;
  clusterName?: string;
}) {
  const stores = useUsableStores().data ?? [];
  const sources = [
    ...stores.map(({ metadata: { name } }) => ({
      label: `What the store ${name} holds`,
      about: "It is read from the bucket itself.",
      to: pathOf(["stores", name, "contents"], { namespace, cluster }),
    })),
    {
      label: "An object in a bucket, or on a volume",
      about: "A backup or a log of Tapestry's, or a file that etcdctl saved.",
      to: restorePath(namespace, { source: "location", cluster }),
    },
    {
      label: "A member's volume, by its name",
      about: "Such as one that a deleted cluster has left.",
      to: restorePath(namespace, { source: "claim", cluster }),
    },
  ];

  return (
    <Panel title="Restore from elsewhere" flush>
      <ul className="rows">
        {sources.map(({ label, about, to }) => (
          <li key={to} className="row">
            <div className="row-main">
              <Link className="name" to={to}>
                {label}
              </Link>
              <div className="muted">{about}</div>
            </div>
          </li>
        ))}
      </ul>
    </Panel>
  );
}
