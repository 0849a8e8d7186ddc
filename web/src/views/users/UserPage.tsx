import { useParams } from "react-router";
import type { User } from "../../api/types";
import { useCaller } from "../../auth/caller";
import { keyOf } from "../../lib/resources";
import { useCache } from "../../live/FeedProvider";
import { DialogButton, MoreMenu } from "../../ui/actions";
import { Conditions } from "../../ui/Conditions";
import { CredentialFiles } from "../../ui/CredentialFiles";
import { Facts, Panel } from "../../ui/layout";
import { Mono, TargetLink, Time } from "../../ui/values";
import { MissingResource } from "../errorPages";
import { ResourcePage } from "../ResourcePage";
import { dialogsOf } from "./dialogs";
import { Grants } from "./UserTable";

export default function UserPage() {
  const { namespace, name = "" } = useParams();
  const { mayChange } = useCaller();
  const user = useCache().users.get(keyOf({ namespace, name }));
  if (!user)
    return <MissingResource target={{ kind: "EtcdUser", namespace, name }} />;

  const actions = mayChange(user) && (
    <>
      <DialogButton dialog="edit">Edit</DialogButton>
      <MoreMenu items={{ rotate: "Rotate credentials" }} remove="Delete" />
    </>
  );

  return (
    <ResourcePage
      key={user.metadata.id}
      resource={user}
      back={{ to: "/users", label: "Users" }}
      subtitle={
        <>
          User of{" "}
          <TargetLink
            target={{
              kind: "EtcdCluster",
              namespace,
              name: user.spec.clusterName,
            }}
          />
        </>
      }
      actions={actions}
      tabs={{ Summary: <Summary user={user} /> }}
      dialogs={dialogsOf(user)}
    />
  );
}

function Summary({ user }: { user: User }) {
  const { spec, status = {} } = user;
  const { username, secretName, certificateExpiresAt } = status;

  return (
    <div className="columns">
      <Panel title="Details">
        <Facts
          facts={{
            Grants: <Grants grants={spec.grants} />,
            "Signs in with": spec.authentication,
            "Name in etcd": username && <Mono>{username}</Mono>,
            "Settings for": spec.secret?.format,
            "Certificate ends": certificateExpiresAt && (
              <Time at={certificateExpiresAt} />
            ),
            Rotations: status.rotations,
          }}
        />
      </Panel>
      <Conditions resource={user} />
      {secretName && (
        <Panel title="Credentials" flush>
          <CredentialFiles of={user} version={[username, certificateExpiresAt]}>
            Pods in this namespace can mount the Secret{" "}
            <Mono>{secretName}</Mono>, which is kept renewed.
          </CredentialFiles>
        </Panel>
      )}
    </div>
  );
}
