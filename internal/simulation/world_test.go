package simulation

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"testing"
	"time"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

const (
	namespace        = "shop"
	systemNamespace  = "tidegate"
	defaultHistories = 500
	// fewHistories is for -short and for the race detector, which has no goroutines to watch here.
	fewHistories = 20
)

var (
	historiesFlag     = flag.Uint64("histories", 0, "how many histories of workloads to run; others follow suit")
	seedFlag          = flag.Int64("seed", -1, "run only the history of this seed")
	firstSeedFlag     = flag.Uint64("first-seed", 0, "the seed of the first history, for a long run in parts")
	underRaceDetector bool
)

func TestMain(m *testing.M) {
	// Little is live at a time, so by default the collector would take a large share of the run.
	debug.SetGCPercent(400)
	m.Run()
}

// world is what every history has: a source of chance, a cluster, and the promises that were broken.
type world struct {
	random  *rand.Rand
	store   *store
	kubelet *kubelet
	broken  []error
}

func newWorld(seed uint64) *world {
	s := newStore(time.Unix(1e9, 0))
	return &world{random: rand.New(rand.NewPCG(seed, 0)), store: s, kubelet: newKubelet(s)}
}

func (w *world) chance(percent int) bool { return w.random.IntN(100) < percent }

func pick[T any](w *world, options ...T) T { return options[w.random.IntN(len(options))] }

func (w *world) fail(format string, args ...any) {
	err := fmt.Errorf(format, args...)
	w.broken = append(w.broken, err)
	if *traceFlag {
		fmt.Println("BROKEN:", err)
	}
}

// must records an error of the real code that no modelled fault explains.
func (w *world) must(err error) {
	if err != nil && !errors.Is(err, errCrashed) && !isStale(err) {
		w.fail("unexpected error: %w", err)
	}
}

func (w *world) isSound() bool { return len(w.broken) == 0 }

func (w *world) firstBroken() error {
	if w.isSound() {
		return nil
	}
	return w.broken[0]
}

// tick lets a second pass, and the kubelet report on every pod.
func (w *world) tick() {
	w.store.now = w.store.now.Add(time.Second)
	w.kubelet.syncAll()
}

// ends counts rollouts by their last phase.
type ends map[v1alpha1.Phase]uint64

// history is one seeded run. It adds its rollouts to the ends, and returns the first promise that it broke.
type history func(seed uint64, ended ends) error

func isQuick() bool { return *historiesFlag == 0 && (underRaceDetector || testing.Short()) }

// runHistories runs the given percentage of -histories, and requires enough rollouts of either end.
func runHistories(t *testing.T, percent uint64, run history) {
	t.Helper()
	if *seedFlag >= 0 {
		if err := run(uint64(*seedFlag), ends{}); err != nil {
			t.Error(err)
		}
		return
	}
	count := *historiesFlag
	switch {
	case isQuick():
		count = fewHistories
	case count == 0:
		count = defaultHistories
	}
	count = count * percent / 100

	ended := ends{}
	failures := 0
	for i := range count {
		seed := *firstSeedFlag + i
		if err := run(seed, ended); err != nil {
			t.Errorf("-seed %d: %v", seed, err)
			failures++
		}
		if failures == 20 {
			t.FailNow()
		}
	}
	t.Logf("%d histories, whose rollouts ended: %v", count, ended)
	if min(ended[v1alpha1.PhaseSucceeded], ended[v1alpha1.PhaseRolledBack]) < count/10 {
		t.Error("the histories are too much alike to show anything")
	}
}

// replay runs a history that once found a bug, and lies beyond the default range.
func replay(t *testing.T, seed uint64, run history) {
	t.Helper()
	if err := run(seed, ends{}); err != nil {
		t.Errorf("-seed %d: %v", seed, err)
	}
}

// expectCaught requires that one of the first histories breaks a promise.
func expectCaught(t *testing.T, bug string, run history) {
	t.Helper()
	for seed := range uint64(200) {
		if err := run(seed, ends{}); err != nil {
			t.Logf("%s: seed %d: %v", bug, seed, err)
			return
		}
	}
	t.Errorf("%q went unnoticed", bug)
}

func count[T any](items []T, test func(T) bool) (n int32) {
	for _, item := range items {
		if test(item) {
			n++
		}
	}
	return n
}
