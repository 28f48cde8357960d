// Package checks runs a baking batch's checks in the background, so that a slow one never holds up a reconcile.
package checks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/check"
)

// Options is what the server's operator has set.
type Options struct {
	Policy check.Policy
	// PrometheusURL may hold a user and password. No message repeats them.
	PrometheusURL    string
	PrometheusAccess PrometheusAccess
	// Secret signs HTTP checks: "whsec_" and the key in base64, or the key itself. Without it they fail.
	Secret []byte
}

// Runner holds runs only until they are in a Rollout's status, so a restart loses nothing that
// the next run does not find again. It is safe for concurrent use.
type Runner struct {
	policy     check.Policy
	webhook    *webhook
	prometheus *prometheus
	done       func(types.NamespacedName)

	mu    sync.Mutex
	bakes map[types.NamespacedName]*bake
}

// bakeID tells a bake from that of another batch, of a retry, and of a later rollout of the same name.
type bakeID struct {
	uid   types.UID
	batch int32
	// startedAt is in microseconds, which is all that a status keeps.
	startedAt int64
}

// bake has the runs of one bake, by the name of their check.
type bake struct {
	id       bakeID
	inFlight map[string]context.CancelFunc
	finished map[string]v1alpha1.CheckStatus
}

// NewRunner returns a Runner that calls done, on the run's goroutine, whenever Runs has something new.
func NewRunner(o Options, done func(types.NamespacedName)) (*Runner, error) {
	hook, err := newWebhook(o.Secret)
	if err != nil {
		return nil, err
	}
	metrics, err := newPrometheus(o.PrometheusURL, o.PrometheusAccess)
	if err != nil {
		return nil, err
	}
	return &Runner{
		policy:     o.Policy,
		webhook:    hook,
		prometheus: metrics,
		done:       done,
		bakes:      map[types.NamespacedName]*bake{},
	}, nil
}

// Start is StartOn for a caller that has not read the target, so {{newRevision}} is never known.
func (r *Runner) Start(ctx context.Context, rollout *v1alpha1.Rollout, due []v1alpha1.Check) {
	r.StartOn(ctx, rollout, nil, due)
}

// StartOn begins the due checks of the current batch, and does not wait for them. It leaves out one
// that is in flight, and one whose latest run is not in the rollout's status yet: a new run would
// replace it, and a failure would go uncounted.
//
// ctx must outlive the reconcile. A run that it cuts short has no verdict, and done is not called.
func (r *Runner) StartOn(ctx context.Context, rollout *v1alpha1.Rollout, target driver.Snapshot, due []v1alpha1.Check) {
	if len(due) == 0 {
		return
	}
	rollout = rollout.DeepCopy()
	about := subjectOf(rollout, target)
	r.start(ctx, rollout, due, func(ctx context.Context, spec v1alpha1.Check) reading {
		return r.run(ctx, about, spec)
	})
}

// subject is what a run asks about.
type subject struct {
	values      check.Values
	description description
	// member is the name that its group has for it, if it has one.
	member string
}

func subjectOf(rollout *v1alpha1.Rollout, target driver.Snapshot) subject {
	return subject{values: valuesOf(rollout, target), description: describe(rollout)}
}

func (r *Runner) start(
	ctx context.Context,
	rollout *v1alpha1.Rollout,
	due []v1alpha1.Check,
	runOne func(context.Context, v1alpha1.Check) reading,
) {
	key := keyOf(rollout)
	id, record := currentBake(rollout)

	r.mu.Lock()
	defer r.mu.Unlock()
	b := r.bakes[key]
	if b != nil && b.id.uid == id.uid && b.id.batch > id.batch {
		return // A stale read must not drop the runs of a later batch.
	}
	if b == nil || b.id != id {
		r.drop(key)
		b = &bake{id: id, inFlight: map[string]context.CancelFunc{}, finished: map[string]v1alpha1.CheckStatus{}}
		r.bakes[key] = b
	}
	// After a change of leader our clock may be behind the bake's, and a run from before the bake is never recorded.
	at := metav1.NewMicroTime(time.UnixMicro(max(time.Now().UnixMicro(), id.startedAt)))
	for _, spec := range due {
		if b.inFlight[spec.Name] != nil || b.unrecorded(spec.Name, record.Checks) {
			continue
		}
		ctx, cancel := context.WithCancel(ctx)
		b.inFlight[spec.Name] = cancel
		spec := *spec.DeepCopy()
		go func() {
			defer cancel()
			result := runOne(ctx, spec)
			kept := r.finish(ctx, b, result.status(spec.Name, at))
			if kept {
				r.done(key)
			}
		}()
	}
}

func (r *Runner) run(ctx context.Context, about subject, spec v1alpha1.Check) reading {
	expanded, kept, err := check.Expand(spec, about.values)
	if errors.Is(err, check.ErrNotKnown) {
		return inconclusive(err.Error() + ", so nothing was asked")
	}
	if err != nil {
		return failed(err.Error())
	}
	// The API refuses such a check, but kubectl can store one, and the policy may have changed since. Both forms must
	// be allowed, so that no value moves a URL into a prefix or out of one.
	path := field.NewPath("check")
	if refusal := cmp.Or(r.policy.Allow(path, spec), r.policy.Allow(path, expanded)); refusal != nil {
		return failed(refusal.Detail)
	}
	result := r.ask(ctx, about.description, expanded)
	if kept != "" {
		result.Message += fmt.Sprintf("; %.80s is no variable, and was sent as it is", kept)
	}
	return result
}

func (r *Runner) ask(ctx context.Context, about description, spec v1alpha1.Check) reading {
	about.Check = spec.Name
	timeout := time.Duration(spec.TimeoutSeconds) * time.Second
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var result reading
	var err error
	switch {
	case spec.HTTP != nil:
		result.Result, err = r.webhook.post(ctx, spec.HTTP.URL, about)
	case spec.Prometheus != nil:
		result, err = r.prometheus.query(ctx, about.Namespace, spec.Prometheus)
	default:
		err = errors.New("the check has neither http nor prometheus")
	}
	switch {
	case err == nil:
		return result
	case ctx.Err() != nil:
		return failed(fmt.Sprintf("no answer within %s", timeout))
	}
	return failed(err.Error())
}

// finish keeps a run unless it was cancelled, which says nothing about the batch.
func (r *Runner) finish(ctx context.Context, b *bake, run v1alpha1.CheckStatus) (kept bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(b.inFlight, run.Name)
	if ctx.Err() != nil {
		return false
	}
	b.finished[run.Name] = run
	return true
}

// Runs returns the latest finished run of each check in the rollout's current bake, by name.
// Failures is left at 0: the status keeps that count.
func (r *Runner) Runs(rollout *v1alpha1.Rollout) []v1alpha1.CheckStatus {
	id, _ := currentBake(rollout)
	r.mu.Lock()
	defer r.mu.Unlock()
	b := r.bakes[keyOf(rollout)]
	if b == nil || b.id != id {
		return nil
	}
	var runs []v1alpha1.CheckStatus
	for _, name := range slices.Sorted(maps.Keys(b.finished)) {
		runs = append(runs, b.finished[name])
	}
	return runs
}

// Forget cancels and drops the runs of a rollout that has ended or is gone.
func (r *Runner) Forget(key types.NamespacedName) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.drop(key)
}

func (r *Runner) drop(key types.NamespacedName) {
	if b := r.bakes[key]; b != nil {
		for _, cancel := range b.inFlight {
			cancel()
		}
		delete(r.bakes, key)
	}
}

// unrecorded reports whether a check has a finished run that the rollout's status does not show yet.
func (b *bake) unrecorded(name string, recorded []v1alpha1.CheckStatus) bool {
	run, ok := b.finished[name]
	return ok && !slices.ContainsFunc(recorded, func(last v1alpha1.CheckStatus) bool {
		return last.Name == name && !run.At.After(last.At.Time)
	})
}

func currentBake(rollout *v1alpha1.Rollout) (id bakeID, record v1alpha1.BatchStatus) {
	id = bakeID{uid: rollout.UID, batch: rollout.Status.CurrentBatch}
	if int(id.batch) < len(rollout.Status.Batches) {
		record = rollout.Status.Batches[id.batch]
	}
	if record.BakeStartedAt != nil {
		id.startedAt = record.BakeStartedAt.UnixMicro()
	}
	return id, record
}

func keyOf(rollout *v1alpha1.Rollout) types.NamespacedName {
	return types.NamespacedName{Namespace: rollout.Namespace, Name: rollout.Name}
}
