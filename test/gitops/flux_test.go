package gitops

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/polling"
	"github.com/fluxcd/pkg/ssa"
	"github.com/fluxcd/pkg/ssa/normalize"
	"github.com/fluxcd/pkg/ssa/utils"
	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

const driftInterval = 50 * time.Millisecond

// flux drives the engine of Flux's kustomize-controller.
type flux struct {
	*site
	engine *ssa.ResourceManager

	// mu keeps the search for drift from comparing a commit that is not applied yet.
	mu      sync.Mutex
	desired *unstructured.Unstructured
	// looks counts the searches for drift, and overtaken those in which the workload changed between Flux's two reads.
	looks, overtaken int
}

func TestFluxWaitsThroughGatesFailsWithTheRolloutAndSeesNoDrift(t *testing.T) {
	eachKind(t, func(s *site) {
		f := s.newFlux()
		f.commit("v1").WantSuccess()
		s.keepsServing()
		f.forbidDrift()

		health := f.commit("v2")
		rollout := s.nextGate(pods{"v1": 3, "v2": 1})
		health.WantWaiting()
		f.wantApply(ssa.UnchangedAction)
		rollout.Do("resume")
		health.WantSuccess()
		s.wantPods(pods{"v2": size})
		s.awaitHandedBack()

		s.usePlan(hasty)
		health = f.commit(broken)
		rollout = s.nextRollout()
		health.WantFailure("failed early due to stalled resources")
		s.wantPods(pods{"v2": size})
		rollout.Await(store.PhaseRolledBack, "ProgressDeadlineExceeded")
		f.wantApply(ssa.UnchangedAction)
		s.usePlan(oneAtTheGate)

		f.commit("v3")
		superseded := s.nextGate(pods{"v2": 3, "v3": 1})
		health = f.commit("v4")
		rollout = s.nextGate(pods{"v2": 3, "v4": 1})
		superseded.Await(store.PhaseFailed, "Superseded")
		health.WantWaiting()
		rollout.Do("abort")
		health.WantFailure("failed early due to stalled resources")

		// This is a `git revert`.
		f.commit("v2").WantSuccess()
		s.wantPods(pods{"v2": size})
		s.awaitHandedBack()
		f.wantApply(ssa.UnchangedAction)
		s.wantNoNewRollout()
	})
}

func (s *site) newFlux() *flux {
	poller := polling.NewStatusPoller(s.Kube, s.Kube.RESTMapper(), polling.Options{})
	owner := ssa.Owner{Field: "kustomize-controller", Group: "kustomize.toolkit.fluxcd.io"}
	return &flux{site: s, engine: ssa.NewResourceManager(s.Kube, poller, owner)}
}

// commit applies a manifest with the tag, and starts Flux's health check. The manifest sets a borrowed field.
func (f *flux) commit(tag string) *rig.Wait {
	f.t.Helper()
	object, err := utils.ReadObject(strings.NewReader(f.manifest(tag, f.ownStrategy())))
	rig.Must(f.t, err)
	objects := []*unstructured.Unstructured{object}
	rig.Must(f.t, normalize.UnstructuredList(objects))
	f.engine.SetOwnerLabels(objects, "shop", "flux-system")

	f.mu.Lock()
	defer f.mu.Unlock()
	f.desired = object
	applied := f.apply().ToObjMetadataSet()
	options := ssa.WaitOptions{Interval: 100 * time.Millisecond, Timeout: 5 * time.Minute, FailFast: true}
	return rig.InBackground(f.t, func() error {
		return f.engine.WaitForSetWithContext(f.t.Context(), applied, options)
	})
}

func (f *flux) apply() *ssa.ChangeSet {
	f.t.Helper()
	objects := []*unstructured.Unstructured{f.desired.DeepCopy()}
	changes, err := f.engine.ApplyAll(f.t.Context(), objects, ssa.DefaultApplyOptions())
	rig.Must(f.t, err)
	return changes
}

// wantApply applies the last commit again, as Flux does at each interval.
func (f *flux) wantApply(want ssa.Action) {
	f.t.Helper()
	if got := f.apply().Entries[0].Action; got != want {
		f.t.Errorf("the workload is %s, want %s", got, want)
	}
}

// forbidDrift looks for drift until the test ends.
func (f *flux) forbidDrift() {
	search := rig.InBackground(f.t, func() error {
		ticker := time.NewTicker(driftInterval)
		defer ticker.Stop()
		for {
			select {
			case <-f.t.Context().Done():
				return nil
			case <-ticker.C:
			}
			if err := f.lookForDrift(context.WithoutCancel(f.t.Context())); err != nil {
				return err
			}
		}
	})
	f.t.Cleanup(func() {
		err := search.Result()
		f.t.Logf("Of %d looks for drift, a write overtook %d.", f.looks, f.overtaken)
		if f.looks == f.overtaken {
			err = errors.Join(err, errors.New("no look for drift was complete"))
		}
		if err != nil {
			f.t.Error(err)
		}
	})
}

// lookForDrift has Flux read the workload, and compare it with a dry run of its apply. Those are two requests, so
// anybody's write between them shows as a difference. Such a look is repeated by the next, and proves nothing.
func (f *flux) lookForDrift(ctx context.Context) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	entry, live, merged, err := f.engine.Diff(ctx, f.desired.DeepCopy(), ssa.DefaultDiffOptions())
	f.looks++
	switch {
	case err != nil:
		return err
	case entry.Action == ssa.UnchangedAction:
		return nil
	case entry.Action != ssa.ConfiguredAction:
		return fmt.Errorf("the workload would be %s", entry.Action)
	case live.GetResourceVersion() != merged.GetResourceVersion():
		f.overtaken++
		return nil
	}
	return fmt.Errorf("there is drift (-live +applied):\n%s", cmp.Diff(live.Object, merged.Object))
}
