package service

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/progress"
	"tidegate.dev/tidegate/server/auth"
	"tidegate.dev/tidegate/store"
)

// The marks on a Rollout that the API made. Each value is a hash, so any text fits.
const (
	labelTarget         = "tidegate.dev/target"
	labelIdempotencyKey = "tidegate.dev/idempotency-key"
	annotationRequest   = "tidegate.dev/request"
)

// CreateOptions is what a create takes beside its body.
type CreateOptions struct {
	Write
	IdempotencyKey string
}

// Create stores a rollout. If the same request has made one before, it returns that one and false.
func (s *Service) Create(
	ctx context.Context,
	namespace string,
	input *RolloutInput,
	o CreateOptions,
) (_ *store.Rollout, created bool, err error) {
	noteRollout(ctx, input.Name)
	if err := o.allows(nil); err != nil {
		return nil, false, err
	}
	role := auth.Operator
	if len(input.Patch) > 0 || input.Target.Kind == store.KindSidecarSet || input.Target.Kind == store.KindPlacement {
		role = auth.Admin
	}
	actor, err := authorize(ctx, namespace, role)
	if err != nil {
		return nil, false, err
	}
	spec, err := s.spec(input, "")
	if err != nil {
		return nil, false, err
	}
	return s.create(ctx, newRollout(Ref{namespace, input.Name}, &spec, actor, o.IdempotencyKey), o.Write)
}

// Undo starts a rollout back to the template that a finished one replaced. It has that one's
// budgets and deadline and a single batch, unless the plan says otherwise.
func (s *Service) Undo(
	ctx context.Context,
	ref Ref,
	plan PlanInput,
	o CreateOptions,
) (_ *store.Rollout, created bool, err error) {
	undone, actor, err := s.steerable(ctx, ref)
	if err == nil {
		err = o.allows(undone)
	}
	switch {
	case err != nil:
		return nil, false, err
	case !undone.Status.Phase.Ended():
		return nil, false, refuse(Conflict, "rollout %s has not ended; abort it instead", ref.Name)
	case undone.Status.Claim == nil:
		return nil, false, refuse(Conflict, "rollout %s replaced no template, so there is nothing to undo", ref.Name)
	}
	was := progress.View(undone, nil, time.Now())
	if plan.MaxSurge == nil && plan.MaxUnavailable == nil {
		plan.MaxSurge, plan.MaxUnavailable = was.MaxSurge, was.MaxUnavailable
	}
	plan.ProgressDeadlineSeconds = cmp.Or(plan.ProgressDeadlineSeconds, &was.ProgressDeadlineSeconds)
	spec, err := s.spec(&RolloutInput{Target: was.Target, PlanInput: plan}, ref.Name)
	if err != nil {
		return nil, false, err
	}
	if plan.Name == "" && o.IdempotencyKey == "" {
		if plan.Name, err = s.undoName(ctx, undone); err != nil {
			return nil, false, err
		}
	}
	return s.create(ctx, newRollout(Ref{ref.Namespace, plan.Name}, &spec, actor, o.IdempotencyKey), o.Write)
}

// undoName is the same for a double click. It is another once that undo has been aborted or has
// failed, and once the target has moved on from the template that it restored.
func (s *Service) undoName(ctx context.Context, undone *v1alpha1.Rollout) (string, error) {
	var latest v1alpha1.Rollout
	for attempt := 0; ; attempt++ {
		name := suffixed(undone.Name, "undo-"+digest([]any{undone.UID, attempt})[:5])
		var earlier v1alpha1.Rollout
		err := s.kube.Get(ctx, client.ObjectKey{Namespace: undone.Namespace, Name: name}, &earlier)
		switch {
		case err == nil && earlier.Status.Phase.Ended():
			latest = earlier
		case apierrors.IsNotFound(err) && latest.Status.Phase == v1alpha1.PhaseSucceeded:
			stands, err := drivers.UndoStands(ctx, s.kube, &latest, time.Now())
			if stands {
				return latest.Name, nil
			}
			return name, err
		default:
			return name, client.IgnoreNotFound(err)
		}
	}
}

func newRollout(ref Ref, spec *v1alpha1.RolloutSpec, actor, idempotencyKey string) *v1alpha1.Rollout {
	r := &v1alpha1.Rollout{Spec: *spec, ObjectMeta: metav1.ObjectMeta{
		Namespace:  ref.Namespace,
		Name:       ref.Name,
		Finalizers: []string{v1alpha1.RolloutFinalizer},
		Labels:     map[string]string{labelTarget: digest(spec.Target)},
		Annotations: map[string]string{
			v1alpha1.AnnotationCreatedBy: actor,
			annotationRequest:            digest([]any{ref.Name, spec}),
		},
	}}
	suffix := rand.String(8)
	if idempotencyKey != "" {
		// Two copies of one request then collide on the name, even at two replicas.
		r.Labels[labelIdempotencyKey] = digest(idempotencyKey)
		suffix = r.Labels[labelIdempotencyKey][:10]
	}
	r.Name = cmp.Or(r.Name, suffixed(spec.Target.Name, suffix))
	return r
}

func (s *Service) create(
	ctx context.Context,
	r *v1alpha1.Rollout,
	w Write,
) (_ *store.Rollout, created bool, err error) {
	if len(validation.IsDNS1123Subdomain(r.Name)) > 0 {
		return nil, false, refuse(
			Invalid,
			"name: %.63q must be up to 253 lower-case letters, digits, '-' and '.'",
			r.Name,
		)
	}
	noteRollout(ctx, r.Name)
	// The earlier request is looked for last, so that one that is racing this one is found too.
	snapshot, refusal := s.admit(ctx, r)
	if refusal == nil && r.Labels[labelIdempotencyKey] != "" {
		if view, err := s.replay(ctx, r); view != nil || err != nil {
			return view, false, err
		}
	}
	if refusal == nil {
		if refusal = s.writer(w).Create(ctx, r); refusal == nil {
			if !w.DryRun {
				s.views.Stored(r)
			}
			return progress.View(r, snapshot, time.Now()), true, nil
		}
	}
	if view, err := s.replay(ctx, r); view != nil || err != nil {
		return view, false, err
	}
	if apierrors.IsAlreadyExists(refusal) {
		refusal = refuse(Conflict, "name: rollout %s was being deleted; send the request again", r.Name)
	}
	return nil, false, refusal
}

// admit refuses a rollout that the controller would fail at once.
func (s *Service) admit(ctx context.Context, r *v1alpha1.Rollout) (driver.Snapshot, error) {
	if err := s.noLiveRollout(ctx, r.Namespace, r.Spec.Target); err != nil {
		return nil, err
	}
	snapshot, err := drivers.Scan(ctx, s.kube, r, time.Now(), nil)
	if err != nil {
		return nil, err
	}
	if obstacle := snapshot.Observe().Obstacle; obstacle != nil {
		code := Invalid
		if obstacle.Reason == v1alpha1.ReasonTargetBusy {
			code = Conflict
		}
		return nil, refuse(code, "%s", strings.TrimSuffix(obstacle.Message, "."))
	}
	if r.Spec.Prewarm || r.Spec.KeepWarm > 0 {
		if err := s.canStandBy(ctx, client.ObjectKey{Namespace: r.Namespace, Name: r.Spec.Target.Name}); err != nil {
			return nil, err
		}
	}
	if err := authorizeChange(ctx, r, snapshot.Change()); err != nil {
		return nil, err
	}
	faults, err := drivers.CheckPatch(ctx, s.kube, snapshot)
	if len(faults) > 0 && err == nil {
		err = refuse(Invalid, "%s", JoinFaults(faults))
	}
	return snapshot, err
}

// noLiveRollout also finds one that was stored a moment ago, and does not hold its target yet.
func (s *Service) noLiveRollout(ctx context.Context, namespace string, target v1alpha1.Target) error {
	var rollouts v1alpha1.RolloutList
	if err := s.kube.List(
		ctx,
		&rollouts,
		client.InNamespace(namespace),
		client.MatchingLabels{labelTarget: digest(target)},
	); err != nil {
		return err
	}
	for i := range rollouts.Items {
		if r := &rollouts.Items[i]; !r.Status.Phase.Ended() {
			return refuse(Conflict, "%s has the live rollout %s; wait for it or abort it", target, r.Name)
		}
	}
	return nil
}

// replay returns the rollout that the same request made before, or nil if its name and key are unused.
func (s *Service) replay(ctx context.Context, r *v1alpha1.Rollout) (*store.Rollout, error) {
	var keyed v1alpha1.RolloutList
	if key := r.Labels[labelIdempotencyKey]; key != "" {
		if err := s.kube.List(
			ctx,
			&keyed,
			client.InNamespace(r.Namespace),
			client.MatchingLabels{labelIdempotencyKey: key},
		); err != nil {
			return nil, err
		}
	}
	first, by := &v1alpha1.Rollout{}, "name"
	if len(keyed.Items) > 0 {
		first, by = &keyed.Items[0], "Idempotency-Key"
	} else if err := s.kube.Get(ctx, client.ObjectKeyFromObject(r), first); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	// The hash still matches after a resize. The spec covers a rollout that kubectl made.
	spec := first.Spec
	spec.Commands = nil
	if first.Annotations[annotationRequest] != r.Annotations[annotationRequest] &&
		(first.Name != r.Name || !equality.Semantic.DeepEqual(spec, r.Spec)) {
		return nil, refuse(
			Conflict,
			"%s: a different request has used it, for rollout %s; choose another",
			by,
			first.Name,
		)
	}
	// The reader keeps the view that it has made, and other replies are no repeat.
	repeat := *s.reply(ctx, first, Write{})
	repeat.Repeated = true
	return &repeat, nil
}

func suffixed(name, suffix string) string {
	room := validation.DNS1123SubdomainMaxLength - len(suffix) - 1
	return strings.TrimRight(name[:min(len(name), room)], ".-") + "-" + suffix
}

func digest(value any) string {
	text, _ := json.Marshal(value) // Every value here has come from JSON.
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}
