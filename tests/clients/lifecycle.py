"""Takes an etcd cluster through its life with the client that openapi-python-client generates.

Usage: lifecycle.py URL NAMESPACE DOCUMENT, with the token in TAPESTRY_TOKEN.
"""

import os
import sys
import time
from typing import Any, TypeVar

import httpx
import schemathesis

from tapestry_client import AuthenticatedClient, models
from tapestry_client.api.activity import get_operation, list_changes, list_events, list_operations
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

url, namespace, document = sys.argv[1:]
schema = schemathesis.openapi.from_path(document)
deadline = time.monotonic() + 75


def conform(response: httpx.Response) -> None:
    """The fuzzed server has no workers, so only here does a reply with a status meet its schema."""
    response.read()
    schema.find_operation_by_path(response.request.method, response.url.path).validate_response(response)


client = AuthenticatedClient(
    url,
    token=os.environ["TAPESTRY_TOKEN"],
    timeout=httpx.Timeout(15),
    raise_on_unexpected_status=True,
    httpx_args={"event_hooks": {"response": [conform]}},
)


def expect(response: Response[Any], status: int, model: type[T]) -> T:
    assert response.status_code == status, f"wanted {status}, got {response.status_code}: {response.content!r}"
    assert isinstance(response.parsed, model), response.parsed
    return response.parsed


def finish(response: Response[Any]) -> None:
    operation = expect(response, 202, models.Operation)
    while operation.state in (models.OperationState.PENDING, models.OperationState.RUNNING):
        assert time.monotonic() < deadline, f"timed out: {operation.to_dict()}"
        operation = expect(get_operation.sync_detailed(operation.id, client=client, wait="5s"), 200, models.Operation)
    assert operation.state == models.OperationState.SUCCEEDED, operation.to_dict()


def read() -> Response[Any]:
    return get_etcd_cluster.sync_detailed(namespace, NAME, client=client)


def written(cluster: models.EtcdCluster) -> dict[str, Any]:
    """All that a patch can change."""
    metadata = cluster.metadata.to_dict()
    return {"labels": metadata["labels"], "annotations": metadata["annotations"], "spec": cluster.spec.to_dict()}


# These differ from the defaults, so a client that sent a default in its patch would be seen to reset them.
manifest = models.EtcdClusterManifest(
    metadata=models.MetadataInput(name=NAME, labels=models.MetadataInputLabels.from_dict({"team": "payments"})),
    spec=models.EtcdClusterSpec(
        size=1,
        storage=models.Storage(size="1Gi"),
        compaction=models.Compaction(mode=models.CompactionMode.REVISION, retention="5000"),
        healing=models.Healing(replace_after="10m"),
        deletion_protection=True,
    ),
)
cursor = expect(list_etcd_clusters.sync_detailed(namespace, client=client), 200, models.EtcdClusterList).cursor
finish(create_etcd_cluster.sync_detailed(namespace, client=client, body=manifest))

reply = read()
created = expect(reply, 200, models.EtcdCluster)
assert isinstance(created.status, models.EtcdClusterStatus), created
assert (created.status.phase, created.status.ready_replicas) == ("Running", 1), created.status
before = written(created)
assert before["labels"]["team"] == "payments", before
for field, value in manifest.spec.to_dict().items():
    assert before["spec"][field] == value, (field, before)

credentials = get_etcd_cluster_credentials.sync_detailed(namespace, NAME, client=client)
assert expect(credentials, 200, models.Credentials).endpoints == created.status.client_endpoints

refusal = expect(delete_etcd_cluster.sync_detailed(namespace, NAME, client=client), 409, models.Problem)
assert refusal.code == "protected", refusal

patch = models.EtcdClusterPatch(spec=models.EtcdClusterSpecPatch(deletion_protection=False))
assert patch.to_dict() == {"spec": {"deletionProtection": False}}, patch.to_dict()
finish(patch_etcd_cluster.sync_detailed(namespace, NAME, client=client, body=patch, if_match=reply.headers["ETag"]))
after = written(expect(read(), 200, models.EtcdCluster))
assert after == {**before, "spec": {**before["spec"], "deletionProtection": False}}, (before, after)

finish(delete_etcd_cluster.sync_detailed(namespace, NAME, client=client))
assert expect(read(), 404, models.Problem).code == "not_found"

operations = expect(list_operations.sync_detailed(client=client, name=NAME), 200, models.OperationList)
assert [operation.verb for operation in operations.items] == ["delete", "update", "create"], operations
expect(list_events.sync_detailed(client=client, name=NAME), 200, models.EventList)
assert expect(list_changes.sync_detailed(client=client, cursor=cursor, wait="5s"), 200, models.ChangeList).items
print("The Python client created, patched and deleted a cluster.")
