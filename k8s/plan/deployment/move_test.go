package deployment

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// Each Steer makes Kubernetes rewrite the Deployment and its ReplicaSet, so a ready batch without a gate must need
// none.
func TestTheEndOfABatch(t *testing.T) {
	two := intstr.FromInt32(2)
	for name, c := range map[string]struct {
		action rollout.Action
		want   Move
	}{
		"waits for the next batch to be on record": {
			rollout.Action{Verb: rollout.Advance, Replicas: 2}, Move{},
		},
		"shrinks once for the next": {
			rollout.Action{Verb: rollout.Advance, Replicas: 4}, Move{ShrinkTo: new(int32(8))},
		},
		"gives up its surge before a gate": {
			rollout.Action{Verb: rollout.Advance, Replicas: 2, Park: true},
			Move{Steer: &Steering{Blind: true, MaxUnavailable: intstr.FromInt32(1)}}},
	} {
		state := &State{
			Steering:  Steering{Blind: true, MaxSurge: two},
			Size:      10,
			Observed:  true,
			Surge:     two,
			Available: 10,
			Old:       Side{Want: 10, Pods: 10, Ready: 10, Available: 10},
			New:       Side{Want: 2, Pods: 2, Ready: 2, Blind: true},
		}
		if diff := cmp.Diff(c.want, Next(state, c.action)); diff != "" {
			t.Errorf("it %s: %s", name, diff)
		}
	}
}

func TestABatchThatIsNotReadyStillGivesUpItsSurge(t *testing.T) {
	three := intstr.FromInt32(3)
	state := &State{
		Steering:    Steering{Blind: true, MaxSurge: intstr.FromInt32(1)},
		Size:        10,
		Observed:    true,
		Surge:       three,
		Unavailable: intstr.FromInt32(2),
		Available:   8,
		Old:         Side{Want: 8, Pods: 8, Ready: 8, Available: 8},
		New:         Side{Want: 3, Pods: 3, Ready: 1, Blind: true},
	}
	want := Move{Steer: &Steering{Blind: true, MaxUnavailable: intstr.FromInt32(1)}}
	if diff := cmp.Diff(want, Next(state, rollout.Action{Verb: rollout.Advance, Replicas: 3})); diff != "" {
		t.Error(diff)
	}
}
