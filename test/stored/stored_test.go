// Package stored runs this build on what earlier releases stored. Fixtures are only ever added.
package stored

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

const (
	namespace = "shop"
	workloads = "deployments,statefulsets,replicasets,controllerrevisions,pods"
	ours      = "rollouts,rolloutpolicies,sidecarsets,standbypools,placements,bindings.tidegate.dev,clusters"
	// calm is how long something that must not happen is given to happen.
	calm = 3 * time.Second
)

func clusters(t *testing.T) (hub, member *rig.Rig) {
	hub = rig.New(t)
	members, err := hub.StartMembers(1)
	rig.Must(t, err)
	rig.Must(t, hub.Install("controller.retention=0s"))
	for _, r := range []*rig.Rig{hub, members[0]} {
		r.Create(t, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})
	}
	return hub, members[0]
}

// restore writes to etcd itself. kube-apiserver would give each object another UID and generation, and drop its status.
func restore(t *testing.T, r *rig.Rig, objects []unstructured.Unstructured) {
	rig.Must(t, r.Sandbox.ControllerManager().Kill())
	for _, object := range objects {
		stored, folder := object.DeepCopy(), resourceOf(&object)
		stored.SetResourceVersion("")
		if object.GroupVersionKind().Group == "tidegate.dev" {
			folder = "tidegate.dev/" + folder
		}
		value, err := stored.MarshalJSON()
		rig.Must(t, err)
		body, err := json.Marshal(
			map[string][]byte{
				"key":   []byte(path.Join("/registry", folder, object.GetNamespace(), object.GetName())),
				"value": value,
			},
		)
		rig.Must(t, err)
		reply, err := http.Post(r.Sandbox.EtcdURL()+"/v3/kv/put", "application/json", bytes.NewReader(body))
		rig.Must(t, err)
		_ = reply.Body.Close()
		if reply.StatusCode != http.StatusOK {
			t.Fatal("etcd answers", reply.Status)
		}
	}
	rig.Must(t, r.Sandbox.ControllerManager().Restart(t.Context()))
}

func resourceOf(object *unstructured.Unstructured) string {
	plural, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	return plural.Resource
}

// wantWhole reads an object of ours through this build's CRD and Go type. Either would drop a field that it
// does not know.
func wantWhole(t *testing.T, r *rig.Rig, stored *unstructured.Unstructured) {
	typed, err := r.Kube.Scheme().New(stored.GroupVersionKind())
	rig.Must(t, err)
	rig.Must(t, r.Kube.Get(t.Context(), client.ObjectKeyFromObject(stored), typed.(client.Object)))
	read, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	rig.Must(t, err)
	for _, part := range []string{"spec", "status"} {
		if lost := missing(part, stored.Object[part], read[part]); lost != "" {
			t.Errorf("%s %s has lost %s", stored.GetKind(), stored.GetName(), lost)
		}
	}
	rig.Must(t, r.Kube.Update(t.Context(), typed.(client.Object), client.DryRunAll))
}

// missing names a value of stored that read lacks. Read may have more, such as a later default.
func missing(at string, stored, read any) (lost string) {
	switch stored := stored.(type) {
	case map[string]any:
		fields, _ := read.(map[string]any)
		for name, value := range stored {
			lost += missing(at+"."+name, value, fields[name])
		}
	case []any:
		items, _ := read.([]any)
		if len(items) != len(stored) {
			return at + " "
		}
		for i, item := range stored {
			lost += missing(fmt.Sprint(at, "[", i, "]"), item, items[i])
		}
	default:
		if omitted := read == nil && (stored == nil || reflect.ValueOf(stored).IsZero()); !omitted && stored != read {
			return at + " "
		}
	}
	return lost
}

// essence is what must not change by itself: which objects there are, their specs and marks, and where each
// rollout stands.
func essence(objects []unstructured.Unstructured) map[string]any {
	all := map[string]any{}
	for _, object := range objects {
		status, _ := object.Object["status"].(map[string]any)
		kept := []any{
			object.GetUID(),
			object.GetGeneration(),
			object.GetLabels(),
			object.GetAnnotations(),
			object.GetDeletionTimestamp(),
			status["revision"],
		}
		if object.GetKind() == "Rollout" {
			kept = append(kept, status["phase"], status["reason"], status["history"])
		}
		all[object.GetKind()+" "+object.GetName()] = kept
	}
	return all
}

func TestEveryFixtureOpensWholeAndStartsNothing(t *testing.T) {
	if *record != "" {
		t.Run("record", func(t *testing.T) { addFixture(t, *record) })
	}
	paths, _ := filepath.Glob("testdata/*.json.gz")
	if len(paths) == 0 {
		t.Fatal("there is no fixture")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			packed, err := os.ReadFile(path)
			rig.Must(t, err)
			text, err := gzip.NewReader(bytes.NewReader(packed))
			rig.Must(t, err)
			var stored fixture
			rig.Must(t, json.NewDecoder(text).Decode(&stored))
			open(t, stored)
		})
	}
}

func open(t *testing.T, stored fixture) {
	hub, member := clusters(t)
	restore(t, hub, stored.Hub)
	restore(t, member, stored.Member)
	kubeconfig, err := member.Sandbox.KubeconfigFor("tidegate")
	rig.Must(t, err)
	for _, object := range stored.Hub {
		if object.GroupVersionKind().Group == "tidegate.dev" {
			wantWhole(t, hub, &object)
		}
		// No credential is kept in a fixture.
		if name, found, _ := unstructured.NestedString(object.Object, "spec", "secretName"); found {
			_, err := hub.Kubectl("create", "secret", "generic", name, "-n", rig.System,
				"--from-file=kubeconfig="+kubeconfig)
			rig.Must(t, err)
		}
	}

	server, err := hub.Serve()
	rig.Must(t, err)
	api := server.As(hub.Token("ci", "*=admin"))
	rig.Eventually(t, "a look at the member", func() error {
		ofDeployment := func(e rig.AuditEntry) bool { return e.Resource == "deployments" }
		if !slices.ContainsFunc(member.Requests("tidegate"), ofDeployment) {
			return os.ErrNotExist
		}
		return nil
	})
	rig.Consistently(t, "everything as it was", calm, func() error {
		if diff := cmp.Diff(essence(stored.Hub), essence(dump(t, hub, workloads+","+ours)), cmpopts.EquateEmpty()) +
			cmp.Diff(essence(stored.Member), essence(dump(t, member, workloads)), cmpopts.EquateEmpty()); diff != "" {
			return fmt.Errorf("-stored +now:\n%s", diff)
		}
		return nil
	})
	for _, object := range stored.Hub {
		kind := object.GetKind()
		if slices.Contains([]string{"Rollout", "RolloutPolicy", "SidecarSet", "StandbyPool", "Placement"}, kind) {
			reply := api.Do(http.MethodGet,
				path.Join("/api/v1/namespaces", namespace, resourceOf(&object), object.GetName()), nil)
			rig.WantWords(t, reply.String(), "200 {", string(object.GetUID()))
		}
	}

	// The records are of use too: each rollout goes on, back, or is undone.
	for _, name := range stored.Live {
		api.Rollout(t, namespace, name).Do("resume")
	}
	// It was made to fail by a deadline of 2 seconds, which would now time its rollback.
	_, err = hub.Kubectl("patch", "rollout/failed", "-n", namespace, "--type=merge",
		"--patch", `{"spec": {"progressDeadlineSeconds": 600}}`)
	rig.Must(t, err)
	aborted := append(stored.Moving, "failed")
	for _, name := range aborted {
		api.Rollout(t, namespace, name).Do("abort")
	}
	undo := api.Rollout(t, namespace, "succeeded").Try("undo").View(t, http.StatusCreated)
	for _, name := range append(stored.Live, undo.Name) {
		api.Rollout(t, namespace, name).Await(store.PhaseSucceeded, "Completed")
	}
	for _, name := range aborted {
		api.Rollout(t, namespace, name).Await(store.PhaseRolledBack, "Aborted")
	}
	for _, workload := range stored.Rejected {
		_, err := hub.Kubectl("set", "image", workload, "app=web:v1", "-n", namespace)
		rig.Must(t, err)
	}
	rig.Eventually(t, "the end of every hold", func() error {
		held, err := hub.Kubectl(
			"get",
			"deployments,statefulsets",
			"-n",
			namespace,
			"-l",
			"tidegate.dev/hold",
			"-o=name",
		)
		if held != "" {
			return fmt.Errorf("these are held: %s", held)
		}
		return err
	})
	wantHandedBack(t, dump(t, hub, "deployments,statefulsets"))
}

// wantHandedBack checks that no workload has a mark or a borrowed value left, and that Tidegate manages no
// borrowed field.
func wantHandedBack(t *testing.T, workloads []unstructured.Unstructured) {
	for _, workload := range workloads {
		left := fmt.Sprint(workload.Object["spec"], workload.GetLabels(), workload.GetAnnotations())
		for _, entry := range workload.GetManagedFields() {
			if entry.Manager == "tidegate" && entry.Subresource == "" {
				left += entry.FieldsV1.String()
			}
		}
		traces := []string{
			"tidegate.dev", "paused", "214748364", "OnDelete", "f:strategy", "f:updateStrategy", "f:progress",
		}
		for _, trace := range traces {
			if strings.Contains(left, trace) {
				t.Errorf("%s still has %q: %s", workload.GetName(), trace, left)
			}
		}
	}
}
