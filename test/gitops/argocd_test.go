package gitops

import (
	"errors"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/yaml"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// Argo CD itself is not run. These tests follow its source at 3.6.0, under gitops-engine/pkg/diff and pkg/health.

const argoManager = "--field-manager=argocd-controller"

// The states of a resource's health in Argo CD.
const (
	healthy     = "Healthy"
	progressing = "Progressing"
	suspended   = "Suspended"
	degraded    = "Degraded"
)

// application is one manifest that is synced as Argo CD does by default: by kubectl's client-side apply.
type application struct {
	*site
	settings, desired string
}

func TestArgoCDsDefaultDiffIsCleanForAManifestWithNoBorrowedField(t *testing.T) {
	eachKind(t, func(s *site) {
		app := &application{site: s}
		app.releaseAndAbort(func(string) {
			if diff := app.defaultDiff(); diff != "" {
				s.t.Errorf("the default diff is %s", diff)
			}
		})
	})
}

func TestArgoCDNeedsItsServerSideDiffForAManifestWithABorrowedField(t *testing.T) {
	eachKind(t, func(s *site) {
		app := &application{site: s, settings: s.ownStrategy()}
		app.releaseAndAbort(func(stage string) {
			isHeld := stage == "gate" || stage == "rejected"
			if diff := app.defaultDiff(); (diff != "") != isHeld {
				s.t.Errorf("at the stage %s, the default diff is %q", stage, diff)
			}
		})
	})
}

// releaseAndAbort checks the health, the server-side diff and a self-heal at each stage, and calls check there.
func (a *application) releaseAndAbort(check func(stage string)) {
	atGate, rejected := suspended, suspended
	if a.kind == statefulSet {
		atGate, rejected = progressing, healthy
	}
	reach := func(stage, health string) {
		a.t.Helper()
		a.awaitHealth(health)
		check(stage)
		a.wantNoServerSideDiff()
		before := a.workload().Object["spec"]
		a.apply()
		if diff := cmp.Diff(before, a.workload().Object["spec"]); diff != "" {
			a.t.Errorf("at the stage %s, a self-heal has changed the spec:\n%s", stage, diff)
		}
	}
	a.sync("v1")
	reach("created", healthy)
	a.keepsServing()

	a.sync("v2")
	rollout := a.nextGate(pods{"v1": 3, "v2": 1})
	reach("gate", atGate)
	rollout.Do("resume")
	rollout.Await(store.PhaseSucceeded, "Completed")
	reach("released", healthy)

	a.sync("v3")
	rollout = a.nextGate(pods{"v2": 3, "v3": 1})
	rollout.Do("abort")
	rollout.Await(store.PhaseRolledBack, "Aborted")
	reach("rejected", rejected)
	a.wantPods(pods{"v2": size})

	a.sync("v2")
	a.awaitHandedBack()
	reach("reverted", healthy)
	a.wantNoNewRollout()
}

func (a *application) sync(tag string) {
	a.t.Helper()
	a.desired = a.manifest(tag, a.settings)
	a.apply()
}

func (a *application) apply() {
	a.t.Helper()
	_, err := a.KubectlStdin(a.desired, "apply", argoManager, "--filename", "-")
	rig.Must(a.t, err)
}

// wantNoServerSideDiff stands for ServerSideDiff=true, which compares a forced dry run with the live object. Unless
// IncludeMutationWebhook is set, Argo CD compares only the fields that it manages, so it sees no more than kubectl.
func (a *application) wantNoServerSideDiff() {
	a.t.Helper()
	_, err := a.KubectlStdin(a.desired, "diff", "--server-side", "--force-conflicts", argoManager, "--filename", "-")
	rig.Must(a.t, err)
}

// defaultDiff is a three-way merge of the last applied, the desired and the live object, with no request. So no webhook
// has a part in it.
func (a *application) defaultDiff() string {
	a.t.Helper()
	live := a.workload()
	typed, err := a.Kube.Scheme().New(live.GroupVersionKind())
	rig.Must(a.t, err)
	schema, err := strategicpatch.NewPatchMetaFromStruct(typed)
	rig.Must(a.t, err)
	liveJSON, err := live.MarshalJSON()
	rig.Must(a.t, err)
	desiredJSON, err := yaml.YAMLToJSON([]byte(a.desired))
	rig.Must(a.t, err)

	lastApplied := []byte(live.GetAnnotations()[corev1.LastAppliedConfigAnnotation])
	patch, err := strategicpatch.CreateThreeWayMergePatch(lastApplied, desiredJSON, liveJSON, schema, true)
	rig.Must(a.t, err)
	predictedJSON, err := strategicpatch.StrategicMergePatch(liveJSON, patch, typed)
	rig.Must(a.t, err)
	var predicted unstructured.Unstructured
	rig.Must(a.t, predicted.UnmarshalJSON(predictedJSON))
	return cmp.Diff(live.Object["spec"], predicted.Object["spec"])
}

func (a *application) awaitHealth(want string) {
	a.t.Helper()
	rig.Eventually(a.t, "the health "+want, func() error {
		if got := argoHealth(a.workload()); got != want {
			return errors.New("it is " + got)
		}
		return nil
	})
}

// argoHealth restates Argo CD's rules for the two kinds, in their order.
func argoHealth(workload *unstructured.Unstructured) string {
	number := func(path ...string) int64 {
		value, _, _ := unstructured.NestedInt64(workload.Object, path...)
		return value
	}
	isPaused, _, _ := unstructured.NestedBool(workload.Object, "spec", "paused")
	desired := number("spec", "replicas")
	updated := number("status", "updatedReplicas")
	isDone := updated >= desired && number("status", "replicas") <= updated &&
		number("status", "availableReplicas") >= updated
	if workload.GetKind() == statefulSet {
		strategy, _, _ := unstructured.NestedString(workload.Object, "spec", "updateStrategy", "type")
		partition := number("spec", "updateStrategy", "rollingUpdate", "partition")
		isDone = number("status", "readyReplicas") >= desired &&
			(strategy == "OnDelete" || updated >= desired-partition)
	}
	switch {
	case isPaused:
		return suspended
	case number("status", "observedGeneration") < workload.GetGeneration():
		return progressing
	case workload.GetKind() == deployment && missedDeadline(workload):
		return degraded
	case !isDone:
		return progressing
	}
	return healthy
}

func missedDeadline(workload *unstructured.Unstructured) bool {
	conditions, _, _ := unstructured.NestedSlice(workload.Object, "status", "conditions")
	return slices.ContainsFunc(conditions, func(condition any) bool {
		return condition.(map[string]any)["reason"] == "ProgressDeadlineExceeded"
	})
}
