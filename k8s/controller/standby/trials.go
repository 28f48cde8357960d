package standby

import (
	"context"
	"reflect"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/internal/wake"
	"tidegate.dev/tidegate/k8s/internal/admitted"
	plan "tidegate.dev/tidegate/k8s/plan/standby"
)

// Other people's webhooks change without notice, so each trial is repeated.
const (
	// routineRetrial applies while standby pods are admitted as cold ones are.
	routineRetrial = 5 * time.Minute
	// A trial that shows a difference or fails is repeated sooner, since somebody may be mending the cause.
	// The wait grows from the first of these to the second.
	soonestRetrial = 5 * time.Second
	latestRetrial  = 30 * time.Second
	// freshEnough is the age of an outcome on which pods are still created, changed and deleted.
	freshEnough = 2 * time.Second

	rememberedTrials = 1 << 14
	rememberedPods   = 1 << 14
)

// trials runs the dry runs that a plan needs, and remembers their outcomes. The workers can share it, because
// a trial belongs to one workload, and so to one worker at a time.
type trials struct {
	kube client.Client
	// outcomes has the last outcome for each Trial.Key. An old one is due to be repeated, but does not expire, because
	// it stands in while dry runs fail.
	outcomes *lru.Cache[string, outcome]
	// parts has the admitted.Parts of each standby pod.
	parts *lru.Cache[types.UID, sets.Set[string]]
}

type outcome struct {
	plan.Admission
	// askedAt is when the last dry runs ended.
	askedAt time.Time
	// since is when they first had this result.
	since time.Time
}

func newTrials(kube client.Client) *trials {
	// lru.New fails only for a size below 1.
	outcomes, _ := lru.New[string, outcome](rememberedTrials)
	parts, _ := lru.New[types.UID, sets.Set[string]](rememberedPods)
	return &trials{kube: kube, outcomes: outcomes, parts: parts}
}

// dueAt returns when the trial is to be repeated.
func (o *outcome) dueAt() time.Time {
	if o.Failure == "" && len(o.Differences) == 0 {
		return o.askedAt.Add(routineRetrial)
	}
	return o.askedAt.Add(min(max(o.askedAt.Sub(o.since), soonestRetrial), latestRetrial))
}

// plan returns the site's next step. A promotion cannot be taken back, so it rests on dry runs that were made
// after began, the start of this reconcile.
func (t *trials) plan(ctx context.Context, site *plan.Site, began time.Time) *plan.Step {
	wanted := site.Trials()
	dueAt := t.fill(ctx, site, wanted, time.Time{})
	step := site.Plan()
	if !step.Idle() || step.HoldsPodsBack() {
		notBefore := began.Add(-freshEnough)
		if len(step.Promote) > 0 {
			notBefore = began
		}
		dueAt = t.fill(ctx, site, wanted, notBefore)
		step = site.Plan()
	}
	step.WakeAt = wake.Earliest(step.WakeAt, dueAt)
	if step.HoldsPodsBack() {
		step.WakeAt = wake.Earliest(step.WakeAt, began.Add(latestRetrial))
	}
	return step
}

// fill gives the site an outcome for each trial, none older than notBefore. It returns when the next is due.
func (t *trials) fill(ctx context.Context, site *plan.Site, wanted []plan.Trial, notBefore time.Time) time.Time {
	var dueAt time.Time
	site.Admissions = map[string]plan.Admission{}
	for _, trial := range wanted {
		last, _ := t.outcomes.Get(trial.Key)
		if last.askedAt.Before(notBefore) || !last.dueAt().After(time.Now()) {
			last = t.run(ctx, trial, last)
			t.outcomes.Add(trial.Key, last)
		}
		site.Admissions[trial.Key] = last.Admission
		dueAt = wake.Earliest(dueAt, last.dueAt())
	}
	return dueAt
}

// run makes the dry runs of one trial. Last is its previous outcome, or the zero outcome.
func (t *trials) run(ctx context.Context, trial plan.Trial, last outcome) outcome {
	comparison, err := admitted.Compare(ctx, t.kube, trial.Standby, trial.Cold)
	now := time.Now()
	next := outcome{askedAt: now, since: now}
	switch {
	case err == nil:
		next.Admission = plan.Admission{
			Differences: comparison.Differences,
			SetLabels:   comparison.SetLabels,
			DropLabels:  comparison.DropLabels,
			Images:      comparison.Images,
			AddedParts:  comparison.AddedParts,
			Parts:       comparison.Parts,
		}
	case !last.askedAt.IsZero() && last.Failure == "":
		// The last outcome stands. A full quota refuses dry runs just when promotions are of most use.
		next.Admission = last.Admission
	default:
		next.Admission = plan.Admission{
			Failure:     describe(err),
			Refused:     write.IsRefusal(err),
			Unsupported: admitted.Unsupported(err),
		}
	}
	if !last.askedAt.IsZero() && reflect.DeepEqual(next.Admission, last.Admission) {
		next.since = last.since
	}
	return next
}

// recallParts gives the site the parts of its standby pods, which the cache does not keep. It reports whether
// it knew those of all.
func (t *trials) recallParts(site *plan.Site) bool {
	site.Parts = map[types.UID]sets.Set[string]{}
	knewAll := true
	for _, pod := range site.Standby {
		if parts, ok := t.parts.Get(pod.UID); ok {
			site.Parts[pod.UID] = parts
		} else if pod.DeletionTimestamp == nil {
			knewAll = false
		}
	}
	return knewAll
}

// learnParts is recallParts for a site that was read from kube-apiserver. A pod's parts never change.
func (t *trials) learnParts(site *plan.Site) {
	t.recallParts(site)
	for _, pod := range site.Standby {
		if _, known := site.Parts[pod.UID]; !known && pod.DeletionTimestamp == nil {
			site.Parts[pod.UID] = admitted.Parts(pod)
			t.parts.Add(pod.UID, site.Parts[pod.UID])
		}
	}
}

// forgetParts frees what is remembered of the pods that leave a pool in a step.
func (t *trials) forgetParts(step *plan.Step) {
	for _, change := range step.Promote {
		t.parts.Remove(change.Before.UID)
	}
	for _, pod := range step.Delete {
		t.parts.Remove(pod.UID)
	}
}
