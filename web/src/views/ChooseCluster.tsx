import { Database } from "lucide-react";
import { Link } from "react-router";
import { useCaller } from "../auth/caller";
import { byName, keyOf, pathOf } from "../lib/resources";
import { matcher, useUrlState } from "../lib/urlState";
import { useCache } from "../live/FeedProvider";
import { SearchBox } from "../ui/filters";
import { PageHeader, Panel } from "../ui/layout";
import { usePaged } from "../ui/paging";
import { Empty } from "../ui/states";

/** The step before a form that is about one cluster. `form` is its path below /new. */
export function ChooseCluster({
  title,
  form,
}: {
  title: string;
  form: string;
}) {
  const { mayEdit } = useCaller();
  const [search] = useUrlState("search");
  const matches = matcher(search);
  const clusters = [...useCache().clusters.values()]
    .filter(
      ({ metadata }) =>
        mayEdit(metadata.namespace) && !metadata.deletionTimestamp,
    )
    .filter(({ metadata }) => matches(keyOf(metadata)))
    .sort(byName);
  const { shown, pager } = usePaged(clusters, 20, true);

  return (
    <>
      <PageHeader title={title} />
      <Panel
        title="For which cluster?"
        actions={<SearchBox label="Search clusters" />}
        flush
      >
        {clusters.length === 0 && (
          <Empty
            icon={Database}
            title="No cluster that you may edit is found"
          />
        )}
        <ul className="rows">
          {shown.map(({ metadata }) => (
            <li key={metadata.id} className="row">
              <Link
                className="name"
                to={pathOf(["new", form, metadata.namespace, metadata.name])}
              >
                {keyOf(metadata)}
              </Link>
            </li>
          ))}
        </ul>
        {pager}
      </Panel>
    </>
  );
}
