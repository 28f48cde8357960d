//go:build kruise && linux

package kruise

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/openkruise"
	"tidegate.dev/tidegate/test/internal/rig"
)

const twoAtTheGate = "batches: [{replicas: 2, pause: true}]"

// way is one way in which a CloneSet of 6 replaces its pods, with the limits that follow.
type way struct {
	strategy              string
	fewestReady, mostPods int32
	keepsPods             bool
}

func eachWay(t *testing.T, journey func(*rolling, way)) {
	t.Parallel()
	for name, w := range map[string]way{
		"in place":             {inPlace, 4, 6, true},
		"only in place":        {"{type: InPlaceOnly, maxUnavailable: 25%}", 5, 6, true},
		"by recreation":        {recreating, 4, 6, false},
		"with a surge":         {surging, 6, 7, false},
		"in place and surging": {"{type: InPlaceIfPossible, maxSurge: 1, maxUnavailable: 0}", 6, 7, false},
	} {
		t.Run(name, func(t *testing.T) { journey(newRolling(t, 6, w.strategy), w) })
	}
}

func TestACloneSetRollsInBatchesAndIsResized(t *testing.T) {
	eachWay(t, func(r *rolling, w way) {
		r.allow(w.fewestReady, w.mostPods, 1)
		rollout := r.roll("v2", "batches: [{replicas: 1, pause: true}, {replicas: 50%, pause: true}]")
		rollout.AwaitGate(0)
		r.wantPods(tags{"v1": 5, "v2": 1})
		r.staysAt(tags{"v1": 5, "v2": 1})

		rollout.Resize("[{replicas: 1, pause: true}, {replicas: 4, pause: true}]").Want(r.t, http.StatusOK)
		r.mostNew.Store(4)
		rollout.Do("resume")
		rollout.AwaitGate(1)
		r.wantPods(tags{"v1": 2, "v2": 4})

		r.mostNew.Store(6)
		rollout.Do("resume")
		rollout.Await(store.PhaseSucceeded, "Completed")
		r.wantPods(tags{"v2": 6})
		r.wantHandedBack("v2")
		if w.keepsPods {
			r.wantFirstPods(6)
		}
	})
}

func TestAnAbortReturnsACloneSetToItsExactSpec(t *testing.T) {
	eachWay(t, func(r *rolling, w way) {
		r.allow(w.fewestReady, w.mostPods, 2)
		rollout := r.roll("v2", twoAtTheGate)
		rollout.AwaitGate(0)
		r.abort(rollout)
		r.wantPods(tags{"v1": 6})
		r.wantHandedBack("v1")
		if diff := cmp.Diff(ownersOfSpec(r.first), ownersOfSpec(r.web())); diff != "" {
			r.t.Errorf("managedFields differ (-want +got):\n%s", diff)
		}

		causes := map[string]string{"v3-pull-error": "ImagePullBackOff", "v4-crash-loop": "CrashLoopBackOff"}
		for tag, cause := range causes {
			rollout = r.roll(tag, twoAtTheGate)
			rollout.Until(cause, func(view *store.Rollout) bool {
				return len(view.Failing) > 0 && view.Failing[0].Updated && view.Failing[0].Cause == cause
			})
			r.abort(rollout)
			r.wantPods(tags{"v1": 6})
			r.wantHandedBack("v1")
		}
		if w.keepsPods {
			r.wantFirstPods(6)
		}
	})
}

func ownersOfSpec(set *unstructured.Unstructured) (entries []metav1.ManagedFieldsEntry) {
	for _, entry := range set.GetManagedFields() {
		if entry.Subresource == "" {
			entries = append(entries, entry)
		}
	}
	return entries
}

func TestARolloutOfACloneSetOutlivesKills(t *testing.T) {
	r := rollingOn(newSerialSite(t), webManifest("v1alpha1", "v1", 6, "updateStrategy: "+inPlace))
	crash := func() {
		shared.Controller.Kill()
		rig.Must(t, shared.Controller.Start())
	}
	r.allow(4, 6, 4)
	rollout := r.roll("v2-slow-start-1s", "batches: [{replicas: 4, pause: true}]")
	rollout.Until("the first new pod", func(view *store.Rollout) bool { return view.UpdatedReplicas > 0 })
	crash()
	rollout.AwaitGate(0)

	// The pods that are made while Tidegate is down are stable.
	shared.Controller.Kill()
	r.allow(4, 9, 4)
	r.scale(9)
	r.staysAt(tags{"v1": 5, "v2-slow-start-1s": 4})
	r.mostNew.Store(6)
	rig.Must(t, shared.Controller.Start())
	r.awaitPods(tags{"v1": 3, "v2-slow-start-1s": 6})

	rollout.Do("abort")
	rollout.Until("the first pod's return", func(view *store.Rollout) bool { return view.UpdatedReplicas < 6 })
	crash()
	rollout.Await(store.PhaseRolledBack, "Aborted")
	r.wantPods(tags{"v1": 9})
	r.wantHandedBack("v1")
	r.wantFirstPods(6)
}

func TestScalingACloneSetAtAGateKeepsTheProportion(t *testing.T) {
	r := newRolling(t, 4, inPlace)
	r.allow(0, 8, 1)
	rollout := r.roll("v2", "batches: [{replicas: 1, pause: true}]")
	rollout.AwaitGate(0)
	r.mostNew.Store(2)
	r.scale(8)
	r.staysAt(tags{"v1": 6, "v2": 2})
	rig.Must(t, r.Kube.Delete(t.Context(), r.pods().on(repository + "v2")[0]))
	r.awaitPods(tags{"v1": 6, "v2": 2})
	r.scale(4)
	r.staysAt(tags{"v1": 3, "v2": 1})

	r.scale(0)
	rig.Eventually(t, "the stable template at size 0", func() error {
		set := r.web()
		containers, _, _ := unstructured.NestedSlice(set.Object, "spec", "template", "spec", "containers")
		if image := containers[0].(map[string]any)["image"]; image != repository+"v1" {
			return fmt.Errorf("the image is %s", image)
		}
		return nil
	})
	r.awaitSettled(r.web())
	r.scale(8)
	r.staysAt(tags{"v1": 6, "v2": 2})
	rollout.AwaitGate(0)
}

func TestASpreadInACloneSetIsTakenBackInPlace(t *testing.T) {
	r := newRolling(t, 1, inPlace)
	rollout := r.roll("v2", "batches: [{replicas: 25%, pause: true}]")
	rollout.AwaitGate(0)
	r.scale(8)
	r.staysAt(tags{"v1": 6, "v2": 2})
	rollout.AwaitGate(0)
	rollout.Do("resume")
	rollout.Await(store.PhaseSucceeded, "Completed")
	r.wantPods(tags{"v2": 8})
}

func TestAPauseStopsACloneSetsReplacements(t *testing.T) {
	r := newRolling(t, 6, inPlace)
	r.allow(5, 6, 2)
	rollout := r.roll("v2-slow-start-2s", "maxUnavailable: 1, batches: [{replicas: 100%}]")
	rollout.Until("the first new pod", func(view *store.Rollout) bool { return view.UpdatedReplicas > 0 })
	rollout.Do("pause")
	view := rollout.Until("rest", func(view *store.Rollout) bool {
		return view.Phase == store.PhasePaused && view.UpdatedReplicas == view.UpdatedReadyReplicas
	})
	r.staysAt(tags{"v1": 6 - int(view.UpdatedReplicas), "v2-slow-start-2s": int(view.UpdatedReplicas)})
	r.abort(rollout)
}

func TestAPodUpdatedInPlaceIsReadyOnlyOnceItRunsTheImage(t *testing.T) {
	r := newRolling(t, 2, "{type: InPlaceIfPossible, inPlaceUpdateStrategy: {gracePeriodSeconds: 1}}")
	r.roll("v2-slow-pull-2s", "batches: [{replicas: 1, pause: true}]").AwaitGate(0)
	r.wantPods(tags{"v1": 1, "v2-slow-pull-2s": 1})
}

func TestUpdatesInPlaceDoNotFailABakeButCrashesDo(t *testing.T) {
	r := newRolling(t, 2, inPlace)
	rollout := r.roll("v2-unclean-stop", "batches: [{replicas: 50%, bakeSeconds: 6}]")
	rollout.Until("the bake", func(view *store.Rollout) bool { return view.Batches[0].BakeEndsAt != nil })
	r.scale(6)
	r.awaitPods(tags{"v1": 3, "v2-unclean-stop": 3})
	rollout.Await(store.PhaseSucceeded, "Completed")

	rollout = r.roll("v3-crash-after-3s", "onFailure: Rollback, batches: [{replicas: 1, bakeSeconds: 60}]")
	rollout.Await(store.PhaseRolledBack, "PodsUnhealthy")
	r.wantPods(tags{"v2-unclean-stop": 6})
}

func TestAHotfixSupersedesARolloutOfACloneSet(t *testing.T) {
	eachWay(t, func(r *rolling, w way) {
		r.allow(w.fewestReady, w.mostPods, 4)
		first := r.roll("v2", "batches: [{replicas: 3, pause: true}]")
		first.AwaitGate(0)
		hotfix := r.roll("v3", "supersede: true, batches: [{replicas: 1, pause: true}]")
		first.Await(store.PhaseFailed, "Superseded")
		hotfix.AwaitGate(0)
		r.awaitPods(tags{"v1": 5, "v3": 1})
		r.abort(hotfix)
		r.wantPods(tags{"v1": 6})
		r.wantHandedBack("v1")
		if w.keepsPods {
			r.wantFirstPods(6)
		}
	})
}

func TestACloneSetThatIsHalfUpdatedIsAccepted(t *testing.T) {
	r := newRolling(t, 4, inPlace)
	r.apply(
		webManifest("v1alpha1", "v2", 4, "updateStrategy: {type: InPlaceIfPossible, partition: 2}"),
		"--server-side",
	)
	r.awaitPods(tags{"v1": 2, "v2": 2})
	rollout := r.roll("v3", "batches: [{replicas: 1, pause: true}]")
	rollout.AwaitGate(0)
	r.awaitPods(tags{"v1": 3, "v3": 1})
	r.abort(rollout)
	r.wantPods(tags{"v1": 4})
}

func TestACloneSetIsRestartedAndGoesBack(t *testing.T) {
	r := newRolling(t, 3, inPlace)
	r.allow(1, 3, 3)
	const atOnce = "batches: [{replicas: 100%}]"
	r.roll("v2", "name: second, "+atOnce).Await(store.PhaseSucceeded, "Completed")
	undo := r.api.Do(http.MethodPost, r.path+"rollouts/second/undo", nil).View(t, http.StatusCreated)
	r.api.Rollout(t, r.namespace, undo.Name).Await(store.PhaseSucceeded, "Completed")
	r.wantPods(tags{"v1": 3})
	r.wantHandedBack("v1")

	var revisions store.Page[store.Revision]
	r.api.Do(http.MethodGet, r.path+"workloads/web/revisions?kind=CloneSet", nil).Decode(t, &revisions)
	if len(revisions.Items) != 2 || !revisions.Items[1].Stable || revisions.Items[1].ReadyReplicas != 3 ||
		revisions.Items[1].Hash != r.pods()[0].Labels["pod-template-hash"] {
		t.Fatalf("the revisions are %+v", revisions.Items)
	}
	r.start(
		fmt.Sprint("toRevision: ", revisions.Items[0].Revision, ", ", atOnce),
	).Await(
		store.PhaseSucceeded,
		"Completed",
	)
	r.wantPods(tags{"v2": 3})
	r.wantFirstPods(3)

	restart := r.start("restart: true, batches: [{replicas: 1, pause: true}]")
	restart.AwaitGate(0)
	r.wantFirstPods(2)
	restart.Do("resume")
	restart.Await(store.PhaseSucceeded, "Completed")
	r.wantPods(tags{"v2": 3})
	r.wantFirstPods(0)
	policy := []string{"spec", "updateStrategy", "rollingUpdate", "podUpdatePolicy"}
	if got, _, _ := unstructured.NestedString(r.web().Object, policy...); got != "InPlaceIfPossible" {
		t.Errorf("it was handed back as %s", got)
	}
}

// serveWith gives a serial test a server with more flags.
func serveWith(t *testing.T, flags ...string) {
	usual := shared
	usual.Stop()
	own, err := rig.Shared().Serve(flags...)
	rig.Must(t, err)
	shared = own
	t.Cleanup(func() {
		own.Stop()
		shared = usual
		rig.Must(t, usual.Start())
	})
}

func TestACheckGetsACloneSetsRevisions(t *testing.T) {
	asked := make(chan string, 100)
	judge := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		asked <- request.URL.RawQuery
	}))
	t.Cleanup(judge.Close)
	serveWith(t, "--check-url-prefix", judge.URL+"/", "--check-secret-file", rig.Shared().SecretFile)
	r := rollingOn(newSerialSite(t), webManifest("v1alpha1", "v1", 2, "updateStrategy: "+inPlace))
	url := judge.URL + "/?from={{stableRevision}}&to={{newRevision}}"
	r.roll("v2", fmt.Sprintf("batches: [{replicas: 1, checks: [{name: judge, http: {url: %q}}]}]", url)).
		Await(store.PhaseSucceeded, "Completed")
	const label = "pod-template-hash"
	if got, want := <-asked, "from="+r.firstPods[0].Labels[label]+"&to="+r.pods()[0].Labels[label]; got != want {
		t.Errorf("the check asked for %s, and not %s", got, want)
	}
}

func TestAHeldCloneSetIsGuardedInBothVersionsAndCanBeReleased(t *testing.T) {
	r := newRolling(t, 4, inPlace)
	rollout := r.roll("v2", "name: held, "+twoAtTheGate)
	rollout.AwaitGate(0)
	for _, version := range []string{"v1alpha1", "v1beta1"} {
		_, err := r.tryApply(webManifest(version, "v3", 4, "minReadySeconds: 0"), "--server-side", "--force-conflicts",
			"--field-manager=other")
		rig.WantWords(t, fmt.Sprint(err), "Rollout held holds CloneSet web", "Scaling is free")
	}
	inV1alpha1 := openkruise.CloneSet(r.namespace, "web", "", 0)
	hastier := client.RawPatch(types.MergePatchType, []byte(`{"spec": {"updateStrategy": {"partition": 0}}}`))
	rig.WantWords(t, fmt.Sprint(r.Kube.Patch(t.Context(), inV1alpha1, hastier)), "spec.updateStrategy cannot change")
	r.patch(inV1alpha1, `{"spec": {"replicas": 6}}`)
	r.awaitPods(tags{"v1": 3, "v2": 3})

	rig.WantWords(t, r.release(), "app="+repository+"v1", "replaces 3 of its 6 pods", "Released")
	r.wantHandedBack("v1")
	r.awaitPods(tags{"v1": 6})
	rollout.Await(store.PhaseFailed, "TargetChanged")
}

func TestARolloutKeepsTheFieldsOfACloneSetThatTidegateDoesNotKnow(t *testing.T) {
	const spec = `revisionHistoryLimit: 0, progressDeadlineSeconds: 900,
  scaleStrategy: {excludePreparingDelete: true, enablePVCReuse: true, maxUnavailable: 3},
  lifecycle: {preDelete: {labelsHandler: {example.com/drain: "true"}}},
  updateStrategy: {rollingUpdate: {podUpdatePolicy: InPlaceIfPossible, partition: 1,
    scatterStrategy: [{key: zone, value: a}], priorityStrategy: {orderPriority: [{orderedKey: rank}]},
    inPlaceUpdateStrategy: {imagePreDownloadTimeoutSeconds: 30}}}`
	r := rollingOn(newSite(t), webManifest("v1beta1", "v1", 3, spec))
	r.roll("v2", twoAtTheGate).AwaitGate(0)
	hotfix := r.roll("v3", "supersede: true, batches: [{replicas: 1, pause: true}]")
	hotfix.AwaitGate(0)
	hotfix.Do("resume")
	hotfix.Await(store.PhaseSucceeded, "Completed")
	r.wantPods(tags{"v3": 3})
	r.wantHandedBack("v3")
}

func TestWhatACloneSetCannotDoIsRefused(t *testing.T) {
	r := newRolling(t, 1, "{type: InPlaceOnly}")
	post := func(fields string) rig.Reply {
		body := "{target: {kind: CloneSet, name: web}, batches: [{replicas: 1}], " + fields + "}"
		return r.api.Do(http.MethodPost, r.path+"rollouts", body, "Content-Type", "application/yaml")
	}
	const refused = http.StatusUnprocessableEntity
	rig.WantRefused(t, post("restart: true"), refused, "InPlaceOnly", "restart")
	rig.WantRefused(t, post("images: {app: 'a:2'}, maxUnavailable: 0"), refused, "InPlaceOnly", "maxUnavailable")
	const env = "patch: {spec: {containers: [{name: app, env: [{name: A, value: b}]}]}}"
	rig.WantRefused(t, post(env), refused, "InPlaceOnly", "only the containers' images")
	r.apply(webManifest("v1alpha1", "v1", 1, "updateStrategy: {paused: true}"), "--server-side")
	rig.WantRefused(t, post("images: {app: 'a:2'}"), refused, "is paused")
	r.patch(r.web(), `{"spec": {"updateStrategy": {"type": "OnDelete", "rollingUpdate": null}}}`)
	rig.WantRefused(t, post("images: {app: 'a:2'}"), refused, "OnDelete")
}
