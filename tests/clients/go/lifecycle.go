// Takes an etcd cluster through its life with the client that oapi-codegen generates.
//
// Usage: lifecycle URL NAMESPACE, with the token in TAPESTRY_TOKEN.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/oapi-codegen/nullable"

	"lifecycle/tapestry"
)

const name = "from-go"

type lifecycle struct {
	ctx       context.Context
	client    *tapestry.ClientWithResponses
	namespace string
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: lifecycle URL NAMESPACE")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	client := must(tapestry.NewClientWithResponses(os.Args[1], tapestry.WithRequestEditorFn(signIn)))
	l := lifecycle{ctx: ctx, client: client, namespace: os.Args[2]}

	list := must(client.ListEtcdClustersWithResponse(ctx, l.namespace, nil))
	cursor := expect(list.JSON200, list.Body).Cursor
	l.create()
	l.deleteWhileProtected()
	l.patch()
	l.delete()
	l.readHistory(cursor)
	fmt.Println("The Go client created, patched and deleted a cluster.")
}

func signIn(_ context.Context, request *http.Request) error {
	request.Header.Set("Authorization", "Bearer "+os.Getenv("TAPESTRY_TOKEN"))
	return nil
}

func (l lifecycle) create() {
	var size tapestry.Storage_Size
	if err := size.FromStorageSize1("1Gi"); err != nil {
		log.Fatal(err)
	}
	// These differ from the defaults, so a patch that reset one would be seen.
	spec := tapestry.EtcdClusterSpec{
		Size:               new(int32(1)),
		Storage:            &tapestry.Storage{Size: &size},
		Compaction:         &tapestry.Compaction{Mode: new(tapestry.Revision), Retention: new("5000")},
		Tuning:             &tapestry.Tuning{MaxTxnOps: new(int32(256))},
		DeletionProtection: new(true),
	}
	labels := map[string]string{"team": "payments"}
	manifest := tapestry.EtcdClusterManifest{
		Metadata: &tapestry.MetadataInput{Name: new(name), Labels: &labels},
		Spec:     spec,
	}
	reply := must(l.client.CreateEtcdClusterWithResponse(l.ctx, l.namespace, nil, manifest))
	l.waitForSuccess(expect(reply.JSON202, reply.Body))

	cluster, _ := l.read()
	equal("the phase", cluster.Status.Phase, "Running")
	equal("the ready members", cluster.Status.ReadyReplicas, 1)
	equal("the labels", cluster.Metadata.Labels, labels)
	equal("the storage", cluster.Spec.Storage, spec.Storage)
	equal("the compaction", cluster.Spec.Compaction, spec.Compaction)
	equal("the tuning", cluster.Spec.Tuning, spec.Tuning)

	credentials := must(l.client.GetEtcdClusterCredentialsWithResponse(l.ctx, l.namespace, name))
	equal("the endpoints", expect(credentials.JSON200, credentials.Body).Endpoints, cluster.Status.ClientEndpoints)
}

func (l lifecycle) deleteWhileProtected() {
	reply := must(l.client.DeleteEtcdClusterWithResponse(l.ctx, l.namespace, name, nil))
	equal("the problem", expect(reply.ApplicationproblemJSON409, reply.Body).Code, "protected")
}

// A patch changes only what it names, null removes a field, and an ETag is good only once.
func (l lifecycle) patch() {
	before, etag := l.read()
	patch := tapestry.EtcdClusterPatch{
		Spec: nullable.NewNullableWithValue(tapestry.EtcdClusterSpecPatch{
			DeletionProtection: nullable.NewNullableWithValue(false),
			Tuning:             nullable.NewNullNullable[tapestry.TuningPatch](),
		}),
	}
	send := func() *tapestry.PatchEtcdClusterResponse {
		params := &tapestry.PatchEtcdClusterParams{IfMatch: etag}
		return must(l.client.PatchEtcdClusterWithApplicationMergePatchPlusJSONBodyWithResponse(
			l.ctx, l.namespace, name, params, patch))
	}
	reply := send()
	l.waitForSuccess(expect(reply.JSON202, reply.Body))

	after, _ := l.read()
	wanted := before.Spec
	wanted.DeletionProtection = new(false)
	wanted.Tuning = nil
	equal("the patched spec", after.Spec, wanted)
	equal("the labels", after.Metadata.Labels, before.Metadata.Labels)

	stale := send()
	equal("the problem", expect(stale.ApplicationproblemJSON412, stale.Body).Code, "precondition_failed")
}

func (l lifecycle) delete() {
	reply := must(l.client.DeleteEtcdClusterWithResponse(l.ctx, l.namespace, name, nil))
	l.waitForSuccess(expect(reply.JSON202, reply.Body))
	gone := must(l.client.GetEtcdClusterWithResponse(l.ctx, l.namespace, name))
	equal("the problem", expect(gone.ApplicationproblemJSON404, gone.Body).Code, "not_found")
}

// The history outlives the cluster.
func (l lifecycle) readHistory(cursor string) {
	operations := must(l.client.ListOperationsWithResponse(l.ctx, &tapestry.ListOperationsParams{Name: new(name)}))
	var verbs []string
	for _, operation := range expect(operations.JSON200, operations.Body).Items {
		verbs = append(verbs, operation.Verb)
	}
	equal("the verbs", verbs, []string{"delete", "update", "create"})

	changes := must(l.client.ListChangesWithResponse(l.ctx, &tapestry.ListChangesParams{Cursor: &cursor, Wait: new("5s")}))
	if len(expect(changes.JSON200, changes.Body).Items) == 0 {
		log.Fatal("the feed has no change")
	}
}

func (l lifecycle) read() (cluster *tapestry.EtcdCluster, etag *string) {
	reply := must(l.client.GetEtcdClusterWithResponse(l.ctx, l.namespace, name))
	return expect(reply.JSON200, reply.Body), reply.Headers200.ETag
}

// The context's deadline ends the loop.
func (l lifecycle) waitForSuccess(operation *tapestry.Operation) {
	for operation.State == tapestry.Pending || operation.State == tapestry.Running {
		reply := must(l.client.GetOperationWithResponse(l.ctx, operation.Id, &tapestry.GetOperationParams{Wait: new("5s")}))
		operation = expect(reply.JSON200, reply.Body)
	}
	if operation.State != tapestry.Succeeded {
		log.Fatalf("the operation ended as %s: %s", operation.State, operation.Message)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

// A reply has a field for each status, and only the one for the status that came is set.
func expect[T any](parsed *T, body []byte) *T {
	if parsed == nil {
		log.Panicf("wanted a %T, got %s", parsed, body)
	}
	return parsed
}

// Compares as JSON does, so a pointer equals its value.
func equal(what string, got, wanted any) {
	gotJSON := must(json.Marshal(got))
	wantedJSON := must(json.Marshal(wanted))
	if !bytes.Equal(gotJSON, wantedJSON) {
		log.Panicf("%s: wanted %s, got %s", what, wantedJSON, gotJSON)
	}
}
