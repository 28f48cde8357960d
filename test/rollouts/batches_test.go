package rollouts

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func (s *site) awaitRecords(hash string, want ...string) {
	s.t.Helper()
	rig.Eventually(s.t, "the status records", func() error {
		status := s.stored().Status
		var got []string
		for _, record := range status.Batches {
			got = append(got, fmt.Sprint(record.TargetReplicas, " ", record.State))
		}
		if !slices.Equal(got, want) || status.ObservedSpecHash != hash {
			return fmt.Errorf("they are %q for %s, want %q for %s", got, status.ObservedSpecHash, want, hash)
		}
		return nil
	})
}

func TestBatchesHoldAndCanBeResized(t *testing.T) {
	s := newSite(t)
	s.deployment("web:v1", 10, budgets("2", "0"))
	allowed := s.promises(10, 1)
	s.asksAtMost(12)
	r := s.start("web:v2", `[{replicas: 1, pause: true}, {replicas: 100%}]`)
	first := r.AwaitGate(0)
	if d := s.workload().(*appsv1.Deployment); d.Status.AvailableReplicas != 10 || d.Spec.MinReadySeconds != 0 {
		t.Errorf("at the gate, the Deployment reports %+v", d.Status)
	}
	s.holdsAt(9, 1)
	writes := len(s.writes())
	s.holdsAt(9, 1)
	if len(s.writes()) != writes {
		t.Errorf("there were writes at the gate: %q", s.writes()[writes:])
	}

	const fourBatches = `[{replicas: 1, pause: true}, {replicas: 55%, pause: true}, {replicas: 8, pause: true}, ` +
		`{replicas: 9}]`
	grown := r.Resize(fourBatches).View(t, http.StatusOK)
	if len(grown.Batches) != 5 || grown.Batches[1].TargetReplicas != 6 ||
		grown.ObservedSpecHash == first.ObservedSpecHash {
		t.Fatalf("the reply does not show the new plan: %+v", grown)
	}
	s.awaitRecords(grown.ObservedSpecHash, "1 Waiting", "6 Pending", "8 Pending", "9 Pending", "10 Pending")
	allowed.Store(6)
	r.Do("resume")
	r.AwaitGate(1)
	s.holdsAt(4, 6)

	shrunk := r.Resize(`[{replicas: 1, pause: true}, {replicas: 55%, pause: true}, {replicas: 100%}]`).
		View(t, http.StatusOK)
	s.awaitRecords(shrunk.ObservedSpecHash, "1 Succeeded", "6 Waiting", "10 Pending")
	if diff := cmp.Diff(first.Batches[0].StartedAt, shrunk.Batches[0].StartedAt); diff != "" {
		t.Errorf("a started batch lost its history: %s", diff)
	}

	rig.WantRefused(t, r.Resize(`[{replicas: 1, pause: true}, {replicas: 70%, pause: true}]`), http.StatusConflict,
		"batches[1] has started")
	rig.WantRefused(t, r.Resize(`[{replicas: 100%}]`), http.StatusConflict, "batches[0] has started")
	patches := []string{
		`{"op": "replace", "path": "/spec/batches/1/replicas", "value": "70%"}`,
		`{"op": "remove", "path": "/spec/batches/1"}`,
	}
	for _, patch := range patches {
		output, _ := s.kubectl("patch", "rollout", "r", "--type=json", "--patch", "["+patch+"]")
		rig.WantWords(t, output, "is invalid", "spec.batches[1] have started")
	}

	allowed.Store(10)
	r.Do("resume")
	var history []string
	for _, entry := range s.succeeds(r, "web:v2").History {
		history = append(history, entry.Actor+" "+entry.Action)
	}
	if want := []string{
		"ci create",
		"tidegate start",
		"tidegate wait",
		"ci resize",
		"ci resume",
		"tidegate wait",
		"ci resize",
		"ci resume",
		"tidegate finish",
	}; !slices.Equal(history, want) {
		t.Errorf("the history is %q, want %q", history, want)
	}
	rig.Eventually(t, "the events", func() error {
		output, err := s.kubectl("get", "events", "--field-selector", "involvedObject.kind=Rollout,reason=Succeeded",
			"-o", "name")
		if output == "" {
			return fmt.Errorf("there is none (%w)", err)
		}
		return nil
	})
}

// Whichever wins, the pods must match the plan that the caller was told about.
func TestResizesRaceBatchStarts(t *testing.T) {
	s := newSite(t)
	const rounds = 12
	s.deployment("web:v1", 2*rounds+4)
	plan := []string{"{replicas: 1, pause: true}"}
	list := func(next int) string {
		last := fmt.Sprintf("{replicas: %d, pause: true}", next)
		return "[" + strings.Join(append(slices.Clone(plan), last), ", ") + "]"
	}
	r := s.start("web:v2", list(2))
	outcomes := map[int]int{}
	for round, size := 0, 1; round < rounds; round++ {
		r.AwaitGate(int32(round))
		r.Resize(list(size+1)).View(t, http.StatusOK)
		// The resize comes later each round. The first round and the last make sure of both outcomes.
		resumed := make(chan rig.Reply, 1)
		resume := sync.OnceFunc(func() { go func() { resumed <- r.Try("resume") }() })
		if round > 0 {
			resume()
		}
		time.Sleep(time.Duration(round*round) * 500 * time.Microsecond)
		if round == rounds-1 {
			r.AwaitGate(rounds)
		}
		resize := r.Resize(list(size + 2))
		resume()
		(<-resumed).View(t, http.StatusOK)
		outcomes[resize.Status]++
		switch resize.Status {
		case http.StatusOK:
			size += 2
		case http.StatusConflict:
			size++
		default:
			t.Fatal(resize)
		}
		plan = append(plan, fmt.Sprintf("{replicas: %d, pause: true}", size))
		got := r.AwaitGate(int32(round + 1)).Batches[round+1]
		if got.TargetReplicas != int32(size) || got.Replicas.Value != int32(size) {
			t.Fatalf("after a %d, the batch is %+v, want %d pods", resize.Status, got, size)
		}
		s.awaitPods(2*rounds+4-size, size)
	}
	if len(outcomes) != 2 {
		t.Errorf("the resizes got only %v", outcomes)
	}
}

func TestPauseStopsABatchMidway(t *testing.T) {
	eachKind(t, 6, func(t *testing.T, s *site) {
		const image = "web:v2-slow-start-2s"
		s.promises(5, 6)
		r := s.start(image, `[]`, "maxSurge: 0", "maxUnavailable: 1")
		r.Until("a new pod", func(view *store.Rollout) bool { return view.UpdatedReplicas > 0 })
		if view := r.Do("pause"); view.Phase != store.PhasePaused || view.Reason != "PausedByUser" {
			t.Errorf("the reply shows %s, %s", view.Phase, view.Reason)
		}
		r.Do("pause")
		rig.Eventually(t, "the pods that had started", s.podsAre(func(n tally) bool { return n.ready == 6 }))
		// One more replacement may have been asked for just before the pause.
		paused := count(s.pods()).updated + 1
		rig.Consistently(t, "no more new pods", 5*time.Second, s.podsAre(func(n tally) bool {
			return n.updated <= paused && n.old > 0
		}))
		r.Do("resume")
		s.succeeds(r, image)
	})
}

func TestEveryKindGoesThroughItsGatesWithinBudget(t *testing.T) {
	eachKind(t, 5, func(_ *testing.T, s *site) {
		const image = "web:v2-slow-start-200ms"
		allowed := s.promises(4, 2)
		r := s.start(image, `[{replicas: 1}, {replicas: 40%, pause: true}]`)
		r.AwaitGate(1)
		s.holdsAt(3, 2)
		allowed.Store(5)
		r.Do("resume")
		s.succeeds(r, image)
	})
}

func TestABatchThatAddsNoPodKeepsItsGate(t *testing.T) {
	s := newSite(t)
	s.deployment("web:v1", 3)
	r := s.start("web:v2", `[{replicas: 10%}, {replicas: 20%, pause: true}, {replicas: 100%}]`)
	r.AwaitGate(1)
	s.holdsAt(2, 1)
}

func TestApprovingOneGateNeverOpensTheNext(t *testing.T) {
	s := newSite(t)
	s.deployment("web:v1", 4)
	r := s.start("web:v2", `[{replicas: 1, pause: true}, {replicas: 2, pause: true}]`)
	r.AwaitGate(0)
	rig.WantRefused(t, s.api.Do(http.MethodPost, r.Path+"/resume", `{"batch": 1}`), http.StatusConflict,
		"the 2nd batch is not waiting")
	for range 2 {
		s.api.Do(http.MethodPost, r.Path+"/resume", `{"batch": 0}`).View(t, http.StatusOK)
		r.AwaitGate(1)
	}
	s.holdsAt(2, 2)
	r.Do("promote")
	s.succeeds(r, "web:v2")
}

func TestAFixReplacesPodsThatWereNeverReady(t *testing.T) {
	t.Parallel()
	const broken, twoBatches = "web:v1-never-ready", `[{replicas: 1}, {replicas: 4}]`
	for name, create := range map[string]func(*site) (pods int, batches string){
		"Deployment": func(s *site) (int, string) { s.deployment(broken, 4, budgets("1", "0")); return 4, twoBatches },
		"Parallel":   func(s *site) (int, string) { s.statefulSet(broken, 4, parallelFrom(0)); return 4, twoBatches },
		// Only the first pod exists, and it is the last that a partition reaches.
		"OrderedReady": func(s *site) (int, string) { s.statefulSet(broken, 4); return 1, `[]` },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			pods, batches := create(s)
			rig.Eventually(t, "the broken pods", s.podsAre(func(n tally) bool { return n.old == pods }))
			s.succeeds(s.start("web:v2", batches), "web:v2")
		})
	}
}

func TestMinReadySecondsIsHonoured(t *testing.T) {
	s := newSite(t)
	s.deployment("web:v1", 2, budgets("1", "0"), func(spec *appsv1.DeploymentSpec) { spec.MinReadySeconds = 3 })
	view := s.succeeds(s.start("web:v2", `[]`), "web:v2")
	// Pod times are rounded down to the second, so each of the two pods waits for over 2 s.
	if took := view.FinishedAt.Sub(*view.StartedAt); took < 4*time.Second {
		t.Errorf("two pods, one after the other, took only %s", took)
	}
}

func TestKubectlAloneRunsARollout(t *testing.T) {
	s := newSite(t)
	s.deployment("web:v1", 4)
	_, err := s.KubectlStdin("---\n"+`{apiVersion: tidegate.dev/v1alpha1, kind: Rollout, metadata: {name: r}, spec: {
		target: {kind: Deployment, name: web}, images: {app: "web:v2"},
		batches: [{replicas: 1, pause: true}, {replicas: "100%"}]}}`,
		"apply", "--namespace", s.namespace, "-f", "-")
	rig.Must(t, err)
	for _, args := range [][]string{
		{"wait", "rollout/r", "--for=condition=Paused", "--timeout=90s"},
		{"patch", "rollout/r", "--type=merge", "--patch", `{"spec": {"commands": [{"action": "resume"}]}}`},
		{"wait", "rollout/r", "--for=condition=Ready", "--timeout=90s"},
	} {
		_, err := s.kubectl(args...)
		rig.Must(t, err)
	}
	output, _ := s.kubectl("get", "rollouts")
	rig.WantWords(t, output, "PHASE", "Succeeded", "Completed")
	s.wantHandedBack("web:v2")
}

func TestTheCRDRefusesBadEdits(t *testing.T) {
	s := newSite(t)
	s.deployment("web:v1", 4)
	r := s.start("web:v2", `[{replicas: 1, pause: true}]`, "patch: {spec: {hostname: a}}")
	r.AwaitGate(0)
	r.Do("pause")
	batches := func(rest string) string { return `{"batches": [{"replicas": 1, "pause": true}, ` + rest + `]}` }
	for spec, want := range map[string]string{
		`{"images": {"app": "web:v3"}}`:                                         "immutable",
		`{"patch": {"spec": {"hostname": "b"}}}`:                                "immutable",
		`{"target": {"name": "other"}}`:                                         "immutable",
		`{"commands": [{"action": "abort"}]}`:                                   "only be appended to",
		`{"commands": null}`:                                                    "only be appended to",
		`{"maxSurge": 0, "maxUnavailable": "0%"}`:                               "cannot both be 0",
		batches(`{"replicas": 3}`):                                              "the last batch must be",
		batches(`{"replicas": "150%"}, {"replicas": "100%"}`):                   "from 1% to 100%",
		batches(`{"replicas": 3}, {"replicas": 2}, {"replicas": "100%"}`):       "cumulative",
		batches(`{"replicas": "9%"}, {"replicas": "8%"}, {"replicas": "100%"}`): "cumulative",
	} {
		output, _ := s.kubectl("patch", "rollout/r", "--type=merge", "--patch", `{"spec": `+spec+`}`)
		rig.WantWords(t, output, "is invalid", want)
	}

	full := s.stored()
	for len(full.Spec.Commands) < v1alpha1.MaxCommands-1 {
		full.Spec.Commands = append(full.Spec.Commands, v1alpha1.Command{Action: v1alpha1.ActionPause})
	}
	rig.Must(t, s.Kube.Patch(t.Context(), full,
		client.MergeFrom(&v1alpha1.Rollout{ObjectMeta: full.ObjectMeta, Status: full.Status})))
	rig.WantRefused(t, r.Try("resume"), http.StatusConflict, "only an abort still fits")
	s.aborts(r)
}

// writes leaves out requests that were turned down for a stale version, which depend on timing.
func (s *site) writes() (writes []string) {
	for _, e := range s.Requests("tidegate") {
		if e.Namespace == s.namespace && e.Code < 300 && e.Writes() {
			writes = append(writes, e.Verb+" "+e.Resource)
		}
	}
	return writes
}

func TestABatchWithoutAGateCostsAboutTwoWrites(t *testing.T) {
	s := newSite(t)
	const batches, fixed = 10, 11
	s.deployment("web:v1", batches, budgets("1", "0"))
	const nineBatches = `[{replicas: 1}, {replicas: 2}, {replicas: 3}, {replicas: 4}, {replicas: 5}, {replicas: 6}, ` +
		`{replicas: 7}, {replicas: 8}, {replicas: 9}]`
	s.succeeds(s.start("web:v2", nineBatches), "web:v2")
	rig.Consistently(t, "the count of writes", calm, func() error {
		if writes := s.writes(); len(writes) > fixed+2*batches || len(writes) < batches {
			return fmt.Errorf("there are %d: %q", len(writes), writes)
		}
		return nil
	})
}
