package service

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/readside/view"
	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

// The marks on a Rollout that the API made. Each value is a hash, so any text fits.
const (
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
	ctx context.Context, namespace string, input *RolloutInput, o CreateOptions,
) (_ *store.Rollout, created bool, err error) {
	auditRolloutName(ctx, input.Name)
	if err := o.checkPrecondition(nil); err != nil {
		return nil, false, err
	}
	if err := Authorize(ctx, namespace, roleToCreate(input)); err != nil {
		return nil, false, err
	}
	spec, err := s.parseSpec(input, "")
	if err != nil {
		return nil, false, err
	}
	r, err := newRollout(ctx, Ref{namespace, input.Name}, spec, o.IdempotencyKey)
	if err != nil {
		return nil, false, err
	}
	return s.create(ctx, r, spec, o.Write)
}

// newRollout returns the object that a request asks for. Without a name in ref, it picks one.
func newRollout(
	ctx context.Context, ref Ref, spec *v1alpha1.RolloutSpec, idempotencyKey string,
) (*v1alpha1.Rollout, error) {
	spec = withDefaults(spec)
	r := &v1alpha1.Rollout{Spec: *spec, ObjectMeta: metav1.ObjectMeta{
		Namespace:  ref.Namespace,
		Name:       ref.Name,
		Finalizers: []string{v1alpha1.RolloutFinalizer},
		Labels:     map[string]string{v1alpha1.LabelTarget: spec.Target.Digest()},
		Annotations: map[string]string{
			v1alpha1.AnnotationCreatedBy: actorOf(ctx),
			annotationRequest:            requestHash(ref.Name, spec),
		},
	}}
	suffix := rand.String(8)
	if idempotencyKey != "" {
		// Two copies of one request then collide on the name, even at two replicas.
		r.Labels[labelIdempotencyKey] = digest(idempotencyKey)
		suffix = r.Labels[labelIdempotencyKey][:10]
	}
	r.Name = cmp.Or(r.Name, driver.WithSuffix(spec.Target.Name, suffix))
	if len(validation.IsDNS1123Subdomain(r.Name)) > 0 {
		const format = "%.63q must be up to 253 lower-case letters, digits, '-' and '.'"
		return nil, invalidField("name", format, r.Name)
	}
	auditRolloutName(ctx, r.Name)
	return r, nil
}

// requestHash identifies a request by the name that it gave and its spec with defaults. Stored rollouts have it, so it
// must stay as it is for every request that a release has taken.
func requestHash(name string, spec *v1alpha1.RolloutSpec) string { return digest([]any{name, spec}) }

// create stores a new rollout, unless an earlier copy of the request has. That copy is looked for after each check
// that it would make fail, and not first, so that one that races this request is found too.
//
// Requested is the spec without defaults. The request's hash is taken by now, so a repeat is one whatever has become of
// the policies.
func (s *Service) create(
	ctx context.Context, r *v1alpha1.Rollout, requested *v1alpha1.RolloutSpec, w Write,
) (*store.Rollout, bool, error) {
	AttemptOf(ctx).reason = r.Spec.Reason
	if err := s.admitByPolicies(ctx, r, requested); err != nil {
		return s.repeatOrRefuse(ctx, r, err)
	}
	snapshot, err := s.admitRollout(ctx, r)
	if err != nil {
		return s.repeatOrRefuse(ctx, r, err)
	}
	// The key may have been used under another name, and then the write below would not collide.
	if r.Labels[labelIdempotencyKey] != "" {
		repeat, err := s.findRepeat(ctx, r)
		if repeat != nil || err != nil {
			return repeat, false, err
		}
	}
	inForce := r.Status.Rules
	r.Status = v1alpha1.RolloutStatus{}
	if err := s.writer(w).Create(ctx, r, asTidegate); err != nil {
		return s.repeatOrRefuse(ctx, r, err)
	}
	r.Status.Rules = inForce
	AttemptOf(ctx).override = rules.OverrideIn(r.Spec.Verified)
	s.recordStored(w, r)
	reply := view.Rollout(r, snapshot, time.Now())
	if w.DryRun {
		reply.Changes = fieldChanges(ctx, r.Namespace, snapshot)
	}
	return reply, true, nil
}

// admitByPolicies gives a new rollout its plan, and holds it to the rules.
func (s *Service) admitByPolicies(ctx context.Context, r *v1alpha1.Rollout, requested *v1alpha1.RolloutSpec) error {
	terms, err := s.loadTerms(ctx, r)
	if err != nil {
		return err
	}
	if err := s.takePlan(r, requested, terms); err != nil {
		return err
	}
	return explainViolation(ctx, authorOf(ctx).Create(r, terms.JudgePlan))
}

// admitRollout refuses a rollout that the controller would fail at once, or whose change the caller may not make.
func (s *Service) admitRollout(ctx context.Context, r *v1alpha1.Rollout) (driver.Snapshot, error) {
	if err := s.admitBesideLiveRollouts(ctx, r); err != nil {
		return nil, err
	}
	snapshot, err := drivers.Scan(ctx, s.kube, r, time.Now(), nil)
	if err != nil {
		return nil, err
	}
	if obstacle := snapshot.Observe().Obstacle; obstacle != nil {
		return nil, obstacleRefusal(obstacle, &r.Spec)
	}
	if r.Spec.Prewarm || r.Spec.KeepWarm > 0 {
		if err := s.admitStandby(ctx, r.Namespace, r.Spec.Target); err != nil {
			return nil, err
		}
	}
	if err := authorizeNewChange(ctx, r, snapshot); err != nil {
		return nil, err
	}
	faults, err := drivers.CheckPatch(ctx, s.kube, snapshot)
	if err != nil {
		return nil, err
	}
	if len(faults) > 0 {
		return nil, patchRefusal(faults)
	}
	return snapshot, nil
}

// admitBesideLiveRollouts refuses a rollout whose target has a live one, unless it may supersede that.
func (s *Service) admitBesideLiveRollouts(ctx context.Context, r *v1alpha1.Rollout) error {
	if r.Spec.Supersede {
		return s.markSuperseded(ctx, r)
	}
	return s.checkNoLiveRollout(ctx, r.Namespace, r.Spec.Target)
}

// repeatOrRefuse answers a create that has failed: with the rollout that the same request made before, or else with
// the failure.
func (s *Service) repeatOrRefuse(
	ctx context.Context, r *v1alpha1.Rollout, failure error,
) (_ *store.Rollout, created bool, err error) {
	repeat, err := s.findRepeat(ctx, r)
	if repeat != nil || err != nil {
		return repeat, false, err
	}
	if apierrors.IsAlreadyExists(failure) {
		return nil, false, refuse(Conflict, "name: rollout %s was being deleted; send the request again", r.Name)
	}
	return nil, false, failure
}

// findRepeat returns the rollout that the same request made before, or nil if its name and key are unused.
func (s *Service) findRepeat(ctx context.Context, r *v1alpha1.Rollout) (*store.Rollout, error) {
	earlier, foundBy, err := s.findByKeyOrName(ctx, r)
	if earlier == nil || err != nil {
		return nil, err
	}
	if !isSameRequest(earlier, r) {
		const format = "%s: a different request has used it, for rollout %s; choose another"
		return nil, refuse(Conflict, format, foundBy, earlier.Name)
	}
	// The view is copied, so that no other reply can be marked as a repeat through it.
	repeat := *s.rolloutReply(ctx, earlier, Write{})
	repeat.Repeated = true
	return &repeat, nil
}

// findByKeyOrName returns the stored rollout that has r's idempotency key or else its name, or nil.
func (s *Service) findByKeyOrName(
	ctx context.Context, r *v1alpha1.Rollout,
) (_ *v1alpha1.Rollout, foundBy string, err error) {
	if key := r.Labels[labelIdempotencyKey]; key != "" {
		var list v1alpha1.RolloutList
		withKey := client.MatchingLabels{labelIdempotencyKey: key}
		if err := s.kube.List(ctx, &list, client.InNamespace(r.Namespace), withKey); err != nil {
			return nil, "", err
		}
		if len(list.Items) > 0 {
			return &list.Items[0], "Idempotency-Key", nil
		}
	}
	var named v1alpha1.Rollout
	if err := s.kube.Get(ctx, client.ObjectKeyFromObject(r), &named); err != nil {
		return nil, "", client.IgnoreNotFound(err)
	}
	return &named, "name", nil
}

// isSameRequest compares the requests' hashes, which still match after a resize. A rollout that kubectl made has no
// hash, so the names and the specs are compared too.
func isSameRequest(stored, requested *v1alpha1.Rollout) bool {
	if stored.Annotations[annotationRequest] == requested.Annotations[annotationRequest] {
		return true
	}
	spec := stored.Spec
	spec.Commands = nil
	return stored.Name == requested.Name && equality.Semantic.DeepEqual(spec, requested.Spec)
}

func digest(value any) string {
	text, _ := json.Marshal(value) // Every value here has come from JSON.
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}
