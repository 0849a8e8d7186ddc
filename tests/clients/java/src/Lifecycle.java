import io.tapestry.client.ApiClient;
import io.tapestry.client.ApiException;
import io.tapestry.client.ApiResponse;
import io.tapestry.client.api.ActivityApi;
import io.tapestry.client.api.EtcdclustersApi;
import io.tapestry.client.model.Compaction;
import io.tapestry.client.model.CompactionMode;
import io.tapestry.client.model.Credentials;
import io.tapestry.client.model.EtcdCluster;
import io.tapestry.client.model.EtcdClusterManifest;
import io.tapestry.client.model.EtcdClusterPatch;
import io.tapestry.client.model.EtcdClusterSpec;
import io.tapestry.client.model.EtcdClusterSpecPatch;
import io.tapestry.client.model.MetadataInput;
import io.tapestry.client.model.Operation;
import io.tapestry.client.model.OperationState;
import io.tapestry.client.model.Problem;
import io.tapestry.client.model.Storage;
import io.tapestry.client.model.StorageSize;
import io.tapestry.client.model.Tuning;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Takes an etcd cluster through its life with the client that openapi-generator generates.
 *
 * <p>Usage: Lifecycle URL NAMESPACE, with the token in TAPESTRY_TOKEN.
 */
public final class Lifecycle {
  private static final String NAME = "from-java";
  private static final Set<OperationState> UNFINISHED =
      Set.of(OperationState.PENDING, OperationState.RUNNING);

  private final Instant deadline = Instant.now().plus(Duration.ofMinutes(3));
  private final ApiClient client = new ApiClient();
  private final EtcdclustersApi clusters;
  private final ActivityApi activity;
  private final String namespace;

  private interface Request {
    void send() throws ApiException;
  }

  private Lifecycle(String url, String namespace) {
    String authorization = "Bearer " + System.getenv("TAPESTRY_TOKEN");
    client.updateBaseUri(url);
    client.setReadTimeout(Duration.ofSeconds(15));
    client.setRequestInterceptor(request -> request.header("Authorization", authorization));
    this.clusters = new EtcdclustersApi(client);
    this.activity = new ActivityApi(client);
    this.namespace = namespace;
  }

  public static void main(String[] args) throws ApiException, IOException {
    check(args.length == 2, "usage: Lifecycle URL NAMESPACE");
    new Lifecycle(args[0], args[1]).run();
    System.out.println("The Java client created, patched and deleted a cluster.");
  }

  private void run() throws ApiException, IOException {
    String cursor =
        clusters
            .listEtcdClusters(namespace, null, null, null, null, null, null, null, null)
            .getCursor();
    create();
    expectProblem(
        409, "protected", () -> clusters.deleteEtcdCluster(namespace, NAME, null, null, null));
    patch();
    waitForSuccess(clusters.deleteEtcdCluster(namespace, NAME, null, null, null));
    expectProblem(404, "not_found", () -> clusters.getEtcdCluster(namespace, NAME));
    readHistory(cursor);
  }

  private void create() throws ApiException {
    // These differ from the defaults, so a patch that reset one would be seen.
    EtcdClusterSpec spec =
        new EtcdClusterSpec()
            .size(1)
            .storage(new Storage().size(new StorageSize("1Gi")))
            .compaction(new Compaction().mode(CompactionMode.REVISION).retention("5000"))
            .tuning(new Tuning().maxTxnOps(256))
            .deletionProtection(true);
    MetadataInput metadata = new MetadataInput().name(NAME).labels(Map.of("team", "payments"));
    EtcdClusterManifest manifest = new EtcdClusterManifest().metadata(metadata).spec(spec);
    waitForSuccess(clusters.createEtcdCluster(namespace, manifest, null, null, null));

    EtcdCluster cluster = clusters.getEtcdCluster(namespace, NAME);
    equal("the phase", cluster.getStatus().getPhase(), "Running");
    equal("the ready members", cluster.getStatus().getReadyReplicas(), 1);
    equal("the labels", cluster.getMetadata().getLabels(), metadata.getLabels());
    equal("the storage", cluster.getSpec().getStorage(), spec.getStorage());
    equal("the compaction", cluster.getSpec().getCompaction(), spec.getCompaction());
    equal("the tuning", cluster.getSpec().getTuning(), spec.getTuning());

    Credentials credentials = clusters.getEtcdClusterCredentials(namespace, NAME);
    equal("the endpoints", credentials.getEndpoints(), cluster.getStatus().getClientEndpoints());
  }

  /** A patch changes only what it names, null removes a field, and an ETag is good only once. */
  private void patch() throws ApiException, IOException {
    ApiResponse<EtcdCluster> reply = clusters.getEtcdClusterWithHttpInfo(namespace, NAME);
    EtcdCluster before = reply.getData();
    String etag = reply.getHeaders().get("ETag").get(0);
    EtcdClusterSpecPatch changes =
        new EtcdClusterSpecPatch().deletionProtection(false).tuning(null);
    EtcdClusterPatch patch = new EtcdClusterPatch().spec(changes);
    waitForSuccess(clusters.patchEtcdCluster(namespace, NAME, patch, null, etag, null));

    EtcdCluster after = clusters.getEtcdCluster(namespace, NAME);
    EtcdClusterSpec wanted = before.getSpec().deletionProtection(false).tuning(null);
    equal("the patched spec", after.getSpec(), wanted);
    equal("the labels", after.getMetadata().getLabels(), before.getMetadata().getLabels());

    Request stale = () -> clusters.patchEtcdCluster(namespace, NAME, patch, null, etag, null);
    expectProblem(412, "precondition_failed", stale);
  }

  /** The history outlives the cluster. */
  private void readHistory(String cursor) throws ApiException {
    List<Operation> operations =
        activity.listOperations(null, null, null, null, NAME, null, null, null, null).getItems();
    List<String> verbs = operations.stream().map(Operation::getVerb).toList();
    equal("the verbs", verbs, List.of("delete", "update", "create"));
    check(!activity.listChanges(cursor, "5s", null).getItems().isEmpty(), "the feed has no change");
  }

  private void waitForSuccess(Operation accepted) throws ApiException {
    Operation operation = accepted;
    while (UNFINISHED.contains(operation.getState())) {
      check(Instant.now().isBefore(deadline), "timed out: " + operation);
      operation = activity.getOperation(operation.getId(), "5s");
    }
    check(operation.getState() == OperationState.SUCCEEDED, "did not succeed: " + operation);
  }

  private void expectProblem(int status, String code, Request request) throws IOException {
    try {
      request.send();
    } catch (ApiException refusal) {
      equal("the status", refusal.getCode(), status);
      Problem problem =
          client.getObjectMapper().readValue(refusal.getResponseBody(), Problem.class);
      equal("the problem", problem.getCode(), code);
      return;
    }
    throw new AssertionError("wanted the problem " + code + ", but the request succeeded");
  }

  private static void equal(String what, Object got, Object wanted) {
    check(Objects.equals(got, wanted), what + ": wanted " + wanted + ", got " + got);
  }

  private static void check(boolean condition, String message) {
    if (!condition) {
      throw new AssertionError(message);
    }
  }
}
