"""Takes an etcd cluster through its life with a generated Python client.

The client is the one that openapi-python-client generates.

Usage: lifecycle.py URL NAMESPACE DOCUMENT, with the token in TAPESTRY_TOKEN.
"""

import os
import sys
import time
from typing import Any, TypeVar

import httpx
import schemathesis

from tapestry_client import AuthenticatedClient, models
from tapestry_client.api.activity import (
    get_operation,
    list_changes,
    list_events,
    list_operations,
)
from tapestry_client.api.etcdclusters import (
    create_etcd_cluster,
    delete_etcd_cluster,
    get_etcd_cluster,
    get_etcd_cluster_credentials,
    list_etcd_clusters,
    patch_etcd_cluster,
)
from tapestry_client.types import Response

T = TypeVar("T")
NAME = "from-python"
UNFINISHED = (models.OperationState.PENDING, models.OperationState.RUNNING)

url, namespace, document = sys.argv[1:]
schema = schemathesis.openapi.from_path(document)
deadline = time.monotonic() + 75


def validate_against_schema(response: httpx.Response) -> None:
    """Checks a reply against its schema.

    The fuzzed server has no workers, so only here are replies with a status checked.
    """
    response.read()
    route = schema.find_operation_by_path(response.request.method, response.url.path)
    route.validate_response(response)


client = AuthenticatedClient(
    url,
    token=os.environ["TAPESTRY_TOKEN"],
    timeout=httpx.Timeout(15),
    raise_on_unexpected_status=True,
    httpx_args={"event_hooks": {"response": [validate_against_schema]}},
)


def expect(response: Response[Any], status: int, model: type[T]) -> T:
    assert response.status_code == status, (
        f"wanted {status}, got {response.status_code}: {response.content!r}"
    )
    assert isinstance(response.parsed, model), response.parsed
    return response.parsed


def wait_for_success(response: Response[Any]) -> None:
    operation = expect(response, 202, models.Operation)
    while operation.state in UNFINISHED:
        assert time.monotonic() < deadline, f"timed out: {operation.to_dict()}"
        reply = get_operation.sync_detailed(operation.id, client=client, wait="5s")
        operation = expect(reply, 200, models.Operation)
    assert operation.state == models.OperationState.SUCCEEDED, operation.to_dict()


def read_cluster() -> Response[Any]:
    return get_etcd_cluster.sync_detailed(namespace, NAME, client=client)


def patchable_fields(cluster: models.EtcdCluster) -> dict[str, Any]:
    """All that a patch can change."""
    metadata = cluster.metadata.to_dict()
    return {
        "labels": metadata["labels"],
        "annotations": metadata["annotations"],
        "spec": cluster.spec.to_dict(),
    }


# These differ from the defaults, so a client that sent a default in its patch would
# be seen to reset them.
manifest = models.EtcdClusterManifest(
    metadata=models.MetadataInput(
        name=NAME, labels=models.MetadataInputLabels.from_dict({"team": "payments"})
    ),
    spec=models.EtcdClusterSpec(
        size=1,
        storage=models.Storage(size="1Gi"),
        compaction=models.Compaction(
            mode=models.CompactionMode.REVISION, retention="5000"
        ),
        healing=models.Healing(replace_after="10m"),
        deletion_protection=True,
    ),
)

# Create.
reply = list_etcd_clusters.sync_detailed(namespace, client=client)
cursor = expect(reply, 200, models.EtcdClusterList).cursor
reply = create_etcd_cluster.sync_detailed(namespace, client=client, body=manifest)
wait_for_success(reply)

reply = read_cluster()
created = expect(reply, 200, models.EtcdCluster)
etag = reply.headers["ETag"]
assert isinstance(created.status, models.EtcdClusterStatus), created
assert created.status.phase == "Running", created.status
assert created.status.ready_replicas == 1, created.status
before = patchable_fields(created)
assert before["labels"]["team"] == "payments", before
for field, value in manifest.spec.to_dict().items():
    assert before["spec"][field] == value, (field, before)

reply = get_etcd_cluster_credentials.sync_detailed(namespace, NAME, client=client)
credentials = expect(reply, 200, models.Credentials)
assert credentials.endpoints == created.status.client_endpoints

# A protected cluster cannot be deleted.
reply = delete_etcd_cluster.sync_detailed(namespace, NAME, client=client)
conflict = expect(reply, 409, models.Problem)
assert conflict.code == "protected", conflict

# A patch changes only what it names.
patch = models.EtcdClusterPatch(
    spec=models.EtcdClusterSpecPatch(deletion_protection=False)
)
assert patch.to_dict() == {"spec": {"deletionProtection": False}}, patch.to_dict()
reply = patch_etcd_cluster.sync_detailed(
    namespace, NAME, client=client, body=patch, if_match=etag
)
wait_for_success(reply)
after = patchable_fields(expect(read_cluster(), 200, models.EtcdCluster))
patched_spec = {**before["spec"], "deletionProtection": False}
assert after == {**before, "spec": patched_spec}, (before, after)

# Delete.
wait_for_success(delete_etcd_cluster.sync_detailed(namespace, NAME, client=client))
assert expect(read_cluster(), 404, models.Problem).code == "not_found"

# The history outlives the cluster.
reply = list_operations.sync_detailed(client=client, name=NAME)
operations = expect(reply, 200, models.OperationList)
verbs = [operation.verb for operation in operations.items]
assert verbs == ["delete", "update", "create"], operations
expect(list_events.sync_detailed(client=client, name=NAME), 200, models.EventList)
reply = list_changes.sync_detailed(client=client, cursor=cursor, wait="5s")
assert expect(reply, 200, models.ChangeList).items

print("The Python client created, patched and deleted a cluster.")
