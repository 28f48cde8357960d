package service

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/readside/entry"
	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// The marks on a Rollout or a RolloutGroup that the API made. Each value is a hash, so any text fits.
const (
	labelIdempotencyKey = "tidegate.dev/idempotency-key"
	annotationRequest   = "tidegate.dev/request"
)

// newMetadata returns that of a new rollout or group, whose spec has its defaults. Without a name in ref, it picks one
// that begins with stem.
func newMetadata(ctx context.Context, ref Ref, stem string, spec any, key string) (metav1.ObjectMeta, error) {
	metadata := metav1.ObjectMeta{
		Namespace:  ref.Namespace,
		Finalizers: []string{v1alpha1.RolloutFinalizer},
		Labels:     map[string]string{},
		Annotations: map[string]string{
			v1alpha1.AnnotationCreatedBy: actorOf(ctx),
			annotationRequest:            requestHash(ref.Name, spec),
		},
	}
	suffix := rand.String(8)
	if key != "" {
		// Two copies of one request then collide on the name, even at two replicas.
		metadata.Labels[labelIdempotencyKey] = digest(key)
		suffix = metadata.Labels[labelIdempotencyKey][:10]
	}
	metadata.Name = cmp.Or(ref.Name, driver.WithSuffix(stem, suffix))
	if len(validation.IsDNS1123Subdomain(metadata.Name)) > 0 {
		const format = "%.63q must be up to 253 lower-case letters, digits, '-' and '.'"
		return metadata, invalidField("name", format, metadata.Name)
	}
	auditRolloutName(ctx, metadata.Name)
	return metadata, nil
}

// requestHash identifies a request by the name that it gave and its spec with defaults. Stored rollouts have it, so it
// must stay as it is for every request that a release has taken.
func requestHash(name string, spec any) string { return digest([]any{name, spec}) }

// storeOnce stores a new rollout or group that admit accepts, or else returns the one that an earlier copy of the
// request has stored. That copy is looked for after each check that it would make fail, and not first, so that one
// that races this request is found too.
//
// The request's hash is taken by now, so a repeat is one whatever has become of the policies.
func (s *Service) storeOnce(
	ctx context.Context, object client.Object, w Write, admit func() (subject, error),
) (earlier client.Object, err error) {
	x, err := admit()
	if err != nil {
		return s.repeatOrRefuse(ctx, object, err)
	}
	// The key may have been used under another name, and then the write below would not collide.
	if object.GetLabels()[labelIdempotencyKey] != "" {
		earlier, err := s.findRepeat(ctx, object)
		if earlier != nil || err != nil {
			return earlier, err
		}
	}
	err = x.store(func(object client.Object) error { return s.writer(w).Create(ctx, object, asTidegate) })
	if err != nil {
		return s.repeatOrRefuse(ctx, object, err)
	}
	AttemptOf(ctx).override = rules.OverrideIn(x.Spec.Verified)
	s.recordStored(w, object)
	return nil, nil
}

// repeatOrRefuse answers a create that has failed: with the object that the same request made before, or else with
// the failure.
func (s *Service) repeatOrRefuse(ctx context.Context, requested client.Object, failure error) (client.Object, error) {
	earlier, err := s.findRepeat(ctx, requested)
	if earlier != nil || err != nil {
		return earlier, err
	}
	if apierrors.IsAlreadyExists(failure) {
		const format = "name: %s %s was being deleted; send the request again"
		return nil, refuse(Conflict, format, nounOf(requested), requested.GetName())
	}
	return nil, failure
}

// findRepeat returns the object that the same request made before, or nil if its name and key are unused.
func (s *Service) findRepeat(ctx context.Context, requested client.Object) (client.Object, error) {
	earlier, foundBy, err := s.findByKeyOrName(ctx, requested)
	if earlier == nil || err != nil {
		return nil, err
	}
	if !isSameRequest(earlier, requested) {
		const format = "%s: a different request has used it, for %s %s; choose another"
		return nil, refuse(Conflict, format, foundBy, nounOf(earlier), earlier.GetName())
	}
	return earlier, nil
}

// findByKeyOrName returns the stored object that has the requested one's idempotency key or else its name, or nil.
func (s *Service) findByKeyOrName(
	ctx context.Context, requested client.Object,
) (_ client.Object, foundBy string, err error) {
	collection := entry.NameOf(requested).Collection
	if key := requested.GetLabels()[labelIdempotencyKey]; key != "" {
		list := entry.NewList(collection)
		withKey := client.MatchingLabels{labelIdempotencyKey: key}
		if err := s.kube.List(ctx, list, client.InNamespace(requested.GetNamespace()), withKey); err != nil {
			return nil, "", err
		}
		items, err := meta.ExtractList(list)
		if err != nil {
			return nil, "", err
		}
		if len(items) > 0 {
			return items[0].(client.Object), "Idempotency-Key", nil
		}
	}
	named := entry.NewObject(collection)
	if err := s.kube.Get(ctx, client.ObjectKeyFromObject(requested), named); err != nil {
		return nil, "", client.IgnoreNotFound(err)
	}
	return named, "name", nil
}

// isSameRequest compares the requests' hashes, which still match after a resize. An object that kubectl made has no
// hash, so the names and the specs are compared too.
func isSameRequest(stored, requested client.Object) bool {
	if stored.GetAnnotations()[annotationRequest] == requested.GetAnnotations()[annotationRequest] {
		return true
	}
	return stored.GetName() == requested.GetName() && hasSameSpec(stored, requested)
}

// hasSameSpec compares two rollouts, or two groups, apart from the stored one's commands.
func hasSameSpec(stored, requested client.Object) bool {
	if g, isGroup := stored.(*v1alpha1.RolloutGroup); isGroup {
		spec := g.Spec
		spec.Commands = nil
		return equality.Semantic.DeepEqual(spec, requested.(*v1alpha1.RolloutGroup).Spec)
	}
	spec := stored.(*v1alpha1.Rollout).Spec
	spec.Commands = nil
	return equality.Semantic.DeepEqual(spec, requested.(*v1alpha1.Rollout).Spec)
}

func digest(value any) string {
	text, _ := json.Marshal(value) // Every value here has come from JSON.
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}
