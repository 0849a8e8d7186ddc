import { useParams } from "react-router";
import type { BackupStore } from "../../api/types";
import { useCaller } from "../../auth/caller";
import { folderUrlOf, keysSecretOf } from "../../lib/backups";
import { useCache } from "../../live/FeedProvider";
import { DialogButton, MoreMenu } from "../../ui/actions";
import { Conditions } from "../../ui/Conditions";
import { Facts, PageHeader, Panel } from "../../ui/layout";
import { Mono, Time } from "../../ui/values";
import { MissingResource } from "../errorPages";
import { ResourcePage } from "../ResourcePage";
import { Contents } from "./Contents";
import { dialogsOf } from "./dialogs";

const BACK = { to: "/stores", label: "Stores" };

export default function StorePage() {
  const { name = "" } = useParams();
  const { isTenant, mayChange } = useCaller();
  const store = useCache().stores.get(name);
  // A tenant sees only its own folder.
  if (isTenant) {
    return (
      <>
        <PageHeader title={name} subtitle="Backup store" back={BACK} />
        <Contents store={name} />
      </>
    );
  }
  if (!store) return <MissingResource target={{ kind: "BackupStore", name }} />;

  const actions = mayChange(store) && (
    <>
      <DialogButton dialog="retry">Check now</DialogButton>
      <DialogButton dialog="edit">Edit</DialogButton>
      <MoreMenu items={{ keys: "Replace the keys" }} remove="Delete" />
    </>
  );

  return (
    <ResourcePage
      key={store.metadata.id}
      resource={store}
      back={BACK}
      subtitle="Backup store"
      actions={actions}
      tabs={{
        Summary: <Summary store={store} />,
        Contents: <Contents store={name} />,
      }}
      dialogs={dialogsOf(store)}
    />
  );
}

function describeEncryption({ spec }: BackupStore): string {
  if (!spec?.encryption) return "None";
  return spec.encryption.identitySecret
    ? "With age; Tapestry has the private key"
    : "With age; the private key is kept elsewhere";
}

function Summary({ store }: { store: BackupStore }) {
  const { spec, status } = store;
  const endpoint = (spec?.s3 ?? spec?.gcs)?.endpoint;
  return (
    <div className="columns">
      <Conditions resource={store} />
      <Panel title="Details">
        <Facts
          facts={{
            Bucket: spec && <Mono>{folderUrlOf(spec)}</Mono>,
            Endpoint: endpoint && <Mono>{endpoint}</Mono>,
            "Secret with the keys": spec && keysSecretOf(spec),
            "Allowed namespaces": spec?.allowedNamespaces?.join(", ") || "None",
            Encryption: describeEncryption(store),
            "Last checked": status?.lastCheckTime && (
              <Time at={status.lastCheckTime} />
            ),
          }}
        />
      </Panel>
    </div>
  );
}
