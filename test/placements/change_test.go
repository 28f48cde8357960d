package placements

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func (s *site) wantSizes(want ...int32) {
	s.t.Helper()
	for i, size := range want {
		if got := *s.web(i).Spec.Replicas; got != size {
			s.t.Fatalf("member %d has %d replicas, not %d", i, got, size)
		}
	}
}

func TestAnOverrideIsAddedEditedAndRemoved(t *testing.T) {
	s := newSite(t, 0, 1, 2)
	s.land(spec(v1))
	generation := s.web(0).Generation
	s.always(0, func(d *appsv1.Deployment) error {
		if d.Generation > generation {
			return errors.New("a member with no override was changed")
		}
		return nil
	})
	for _, step := range []struct {
		overrides string
		size      int32
	}{{override(1, replicas(5)), 5}, {override(1, replicas(3)), 3}, {"", 2}} {
		s.land(spec(v1, step.overrides))
		s.wantSizes(2, step.size, 2)
	}
	var revisions appsv1.ControllerRevisionList
	rig.Eventually(t, "the old revisions to go", func() error {
		rig.Must(t, s.Kube.List(t.Context(), &revisions, client.InNamespace(s.namespace)))
		if len(revisions.Items) != 1 {
			return fmt.Errorf("there are %d", len(revisions.Items))
		}
		return nil
	})
}

func TestANeverReadyImageStopsAndItsFixArrives(t *testing.T) {
	for budget, reached := range map[int][]string{1: {broken, v1, v1}, 2: {broken, broken, v1}} {
		t.Run(fmt.Sprint(budget), func(t *testing.T) {
			s, strategy := newSite(t, 0, 1, 2), fmt.Sprintf("strategy: {maxUnavailable: %d}", budget)
			s.land(spec(v1, strategy))
			s.always(2, never(broken))
			s.put(spec(broken, strategy))
			s.stays(reached...)
			if b := s.awaitBinding(0, "Starting"); b.Failed || b.Retriable {
				t.Errorf("a cluster that is only starting is %+v", b)
			}
			s.land(spec(v2, strategy))
			s.want(v2, v2, v2)
		})
	}
}

func TestAFlippedOverrideNeverShowsTheBareManifest(t *testing.T) {
	s := newSite(t, 0, 1, 2)
	s.land(spec(v1, override(1, replicas(3))))
	s.always(1, func(d *appsv1.Deployment) error {
		if n := *d.Spec.Replicas; n != 3 && n != 4 {
			return fmt.Errorf("the member saw %d replicas", n)
		}
		return nil
	})
	for i := range 16 {
		s.put(spec(v2, override(1, replicas(3+i%2))))
		time.Sleep(time.Duration(i) * 30 * time.Millisecond)
	}
	s.await("Available")
	s.want(v2, v2, v2)
	s.wantSizes(2, 4, 2)
}

func TestABadOverrideFailsItsBindingAndAppliesNothing(t *testing.T) {
	s := newSite(t, 0, 1)
	s.land(spec(v1))
	s.always(0, never(v2))
	s.always(1, never(v2))
	for _, c := range []struct{ operation, reason, words string }{
		{"{op: replace, path: /spec/nothing/here, value: 1}", "OverrideFailed", "/spec/nothing/here"},
		{"{op: replace, path: /spec/replicas, value: hunter2}", "InvalidManifest", ".spec.replicas: expected numeric"},
		{"{op: replace, path: /metadata, value: {name: other}}", "OverrideFailed", "cannot change"},
		{"{op: add, path: /spec/repilcas, value: 1}", "InvalidManifest", ".spec.repilcas"},
		{
			"{op: replace, path: /metadata, value: {name: web, namespace: default}}",
			"OverrideFailed", "metadata.namespace",
		},
		{"{op: replace, path: /spec/replicas, value: -7}", "InvalidManifest", "spec.replicas"},
	} {
		s.put(spec(v2, override(0, c.operation)))
		b := s.awaitBinding(0, c.reason)
		rig.WantWords(t, b.Message, c.words)
		if !b.Failed || b.Retriable || containsAny(b.Message, "hunter2", "-7") {
			t.Errorf("after %s the binding is %+v", c.operation, b)
		}
	}
	for _, path := range []string{"/metadata/name", "/metadata/namespace", "/kind"} {
		rig.WantRefused(t, s.try(spec(v2, override(0, "{op: replace, path: "+path+", value: other}"))),
			http.StatusUnprocessableEntity, "overrides[0].patch[0].path")
	}
	s.quiet()
	s.land(spec(v3))
	s.want(v3, v3, "")
}

func TestAFailedOverrideDoesNotBlockItsFixWithNoSurge(t *testing.T) {
	s, fixed := newSite(t, 0, 1, 2), "numberOfClusters: 3, strategy: {maxUnavailable: 1, maxSurge: 0}"
	bad := override(0, "{op: remove, path: /spec/nothing}")
	// It fails once on the first placement, and once on a change.
	for _, c := range []struct {
		image  string
		failed []string
	}{{v1, []string{"", v1, v1}}, {v2, []string{v1, v1, v1}}} {
		s.put(spec(c.image, fixed, bad))
		if b := s.awaitBinding(0, "OverrideFailed"); !b.Failed || b.Retriable {
			t.Fatalf("the binding is %+v", b)
		}
		s.awaitBinding(1, "Available")
		s.awaitBinding(2, "Available")
		if view := s.await("BindingFailed"); view.FailedClusters != 1 {
			t.Errorf("the placement is %+v", view)
		}
		s.quiet()
		s.want(c.failed...)
		s.land(spec(c.image, fixed, override(0, replicas(3))))
		s.want(c.image, c.image, c.image)
	}
}

func TestDriftIsRepairedAndOthersFieldsAreLeft(t *testing.T) {
	s := newSite(t, 0)
	s.land("manifests: [" + rig.Manifest("web", v1, -1) + "]")
	members[0].Scale(t, s.web(0), 4)
	edit := `{"metadata": {"annotations": {"theirs": "kept"}}, ` +
		`"spec": {"template": {"spec": {"containers": [{"name": "app", "image": "web:rogue"}]}}}}`
	rig.Must(t, members[0].Kube.Patch(t.Context(), s.web(0),
		client.RawPatch(types.StrategicMergePatchType, []byte(edit))))
	s.stays(v1, "", "")
	s.land("manifests: [" + rig.Manifest("web", v2, -1) + "]")
	s.wantSizes(4)
	if s.web(0).Annotations["theirs"] != "kept" {
		t.Error("someone else's annotation is gone")
	}
	rig.Must(t, members[0].Kube.Delete(t.Context(), s.web(0)))
	s.stays(v2, "", "")
}

func TestTakingReplicasOutKeepsTheSize(t *testing.T) {
	s := newSite(t, 0)
	for _, size := range []int32{3, 4} {
		s.land("manifests: [" + rig.Manifest("web", v1, size) + "]")
		s.land("manifests: [" + rig.Manifest("web", v1, -1) + "]")
		s.wantSizes(size)
	}
	members[0].Scale(t, s.web(0), 2)
	s.land("manifests: [" + rig.Manifest("web", v2, -1) + "]")
	s.wantSizes(2)
}

func TestWhatLeavesTheManifestsIsPrunedOnceTheRestIsReady(t *testing.T) {
	s := newSite(t, 0)
	with := func(image, name string) string {
		return fmt.Sprintf("manifests: [%s, {apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {a: b}}]",
			rig.Manifest("web", image, 1), name)
	}
	has := func(name string) bool {
		return !apierrors.IsNotFound(members[0].Kube.Get(t.Context(), s.key(name), &corev1.ConfigMap{}))
	}
	s.land(with(v1, "old"))
	s.put(with(broken, "new"))
	s.stays(broken, "", "")
	if !has("old") || !has("new") {
		t.Fatal("the old pods have lost their ConfigMap, or the new ones lack theirs")
	}
	s.put(with(v2, "new"))
	s.await("Available")
	if has("old") {
		t.Error("the old ConfigMap is still there")
	}

	// One bad manifest keeps the others back too.
	s.put(fmt.Sprintf("manifests: [%s, {apiVersion: v1, kind: ConfigMap, metadata: {name: newer}}]",
		rig.Manifest("web", "", 1)))
	s.awaitBinding(0, "InvalidManifest")
	if has("newer") || !has("new") {
		t.Error("a change was applied in part")
	}

	s.api.Do(http.MethodDelete, s.path, nil).Want(t, http.StatusOK)
	s.awaitGone()
	s.want("", "", "")
	if has("new") {
		t.Error("the ConfigMap has outlived its placement")
	}
}

func (s *site) awaitGone() {
	s.t.Helper()
	rig.Eventually(s.t, "the placement and its bindings to go", func() error {
		output, err := s.Kubectl("get", "placements,bindings.tidegate.dev", "--namespace", s.namespace, "-o", "name")
		if output != "" {
			return errors.Join(errors.New(output), err)
		}
		return nil
	})
}

func TestSomeoneElsesObjectIsAConflictUnlessForced(t *testing.T) {
	s := newSite(t, 0, 1)
	for i := range 2 {
		namespace := &corev1.Namespace{}
		namespace.Name = s.namespace
		members[i].Create(t, namespace)
		rig.Must(t, members[i].Kube.Create(t.Context(), rig.Deployment(s.namespace, "web", "web:theirs", 1),
			client.FieldOwner("helm")))
	}
	s.put(spec(v1))
	b := s.awaitBinding(0, "Conflict")
	rig.WantWords(t, b.Message, "Deployment web", "helm", "applyStrategy.force")
	if !b.Failed || b.Retriable {
		t.Errorf("the binding is %+v", b)
	}
	s.quiet()
	s.want("web:theirs", "web:theirs", "")
	rig.Must(t, members[1].Kube.Delete(t.Context(), s.web(1)))
	s.stays("web:theirs", v1, "")
	s.land(spec(v1, "applyStrategy: {force: true}"))
	s.want(v1, v1, "")

	// A second placement that forces takes the object once, and the first lets it be.
	rival := *s
	rival.path += "2"
	rival.land(spec(v2, only("0"), "applyStrategy: {force: true}"))
	rig.WantWords(t, s.awaitBinding(0, "Conflict").Message, "placement web2")
	s.api.Do(http.MethodDelete, s.path, nil).Want(t, http.StatusOK)
	s.stays(v2, "", "")
}

func TestAPlacementMovesOnlyOnceItsNewClusterServes(t *testing.T) {
	s := newSite(t, 0, 1, 2)
	s.land(spec(v1, only("0")))
	s.put(spec(v1, only("7")))
	s.await("TooFewClusters")
	s.stays(v1, "", "")
	s.put(spec(broken, only("1")))
	s.stays(v1, broken, "")
	if b := s.binding(0); b.State != store.BindingUnscheduled {
		t.Errorf("the cluster that is leaving is %+v", b)
	}
	s.land(spec(v2, only("1")))
	s.want("", v2, "")
}

func TestTheChoiceOfClustersIsStable(t *testing.T) {
	s := newSite(t, 1, 2)
	s.land(spec(v1, "numberOfClusters: 1"))
	first := slices.IndexFunc([]int{0, 1, 2}, func(i int) bool { return s.web(i) != nil })
	s.always(first, never(""))
	s.register(0)
	s.land(spec(v2, "numberOfClusters: 1"))
	s.land(spec(v2, "numberOfClusters: 2"))
	s.put(spec(v2, "numberOfClusters: 4"))
	rig.WantWords(t, s.await("TooFewClusters").Message, "3 of the 4")
}

func TestAnIdlePlacementMakesNoWritesEvenAfterARestart(t *testing.T) {
	s := aloneSite(t, 0, 1, 2)
	s.land(spec(v1, override(1, replicas(3))))
	s.quiet()
	server.Kill()
	since := time.Now()
	rig.Must(t, server.Start())
	s.quiet()
	for _, request := range s.traffic(since) {
		if request.Verb != "get" && request.Verb != "list" {
			t.Errorf("the restart wrote: %+v", request)
		}
	}
	// The watches are back.
	rig.Must(t, members[2].Kube.Delete(t.Context(), s.web(2)))
	s.stays(v1, v1, v1)
}
