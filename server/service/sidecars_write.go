package service

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/readside/view"
	"tidegate.dev/tidegate/internal/sidecars"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
	"tidegate.dev/tidegate/server/auth"
	"tidegate.dev/tidegate/store"
)

// acceptWait is how long a write waits for the controller. The write stands either way.
const acceptWait = 3 * time.Second

// PutSidecarSet creates or replaces a set. Spec is that of the CRD.
func (s *Service) PutSidecarSet(
	ctx context.Context, ref Ref, spec map[string]any, w Write,
) (_ *store.SidecarSet, created bool, err error) {
	if err := authorizePut(ctx, ref, auth.Admin); err != nil {
		return nil, false, err
	}
	wanted := &v1alpha1.SidecarSet{ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name}}
	if err := decodeStrictly(spec, &wanted.Spec); err != nil {
		return nil, false, err
	}
	if err := s.admitSidecarSet(ctx, wanted); err != nil {
		return nil, false, err
	}
	set, created, err := put(ctx, s, ref, w, func(set *v1alpha1.SidecarSet) error {
		set.Spec = *wanted.Spec.DeepCopy()
		return s.checkNotHeld(ctx, set, v1alpha1.KindSidecarSet)
	})
	if err != nil {
		return nil, false, err
	}
	if !w.DryRun {
		set = s.awaitAccepted(ctx, set)
		s.reader.Stored(set)
	}
	sidecar.Accept(set)
	return s.sidecarSetReply(ctx, set), created, nil
}

// admitSidecarSet refuses a set that would make pods invalid.
func (s *Service) admitSidecarSet(ctx context.Context, set *v1alpha1.SidecarSet) error {
	refusal, err := sidecars.Check(ctx, s.kube, set, s.SystemNamespace)
	switch {
	case apierrors.IsNotFound(err):
		return refuse(NotFound, "there is no namespace %s", set.Namespace)
	case err != nil:
		return err
	case refusal != nil:
		faults := make([]FieldError, len(refusal.Causes))
		for i, fault := range refusal.Causes {
			faults[i] = FieldError(fault)
		}
		return InvalidFields(faults...)
	}
	return nil
}

// awaitAccepted waits for the controller to act on a set that has just been written, so that the caller can create
// pods or a rollout as soon as it has the reply. It returns the set with that status, or else as it was written.
func (s *Service) awaitAccepted(ctx context.Context, written *v1alpha1.SidecarSet) *v1alpha1.SidecarSet {
	ctx, cancel := context.WithTimeout(ctx, acceptWait)
	defer cancel()
	byName := client.MatchingFields{"metadata.name": written.Name}
	changes, err := s.kube.Watch(ctx, &v1alpha1.SidecarSetList{}, client.InNamespace(written.Namespace), byName)
	if err != nil {
		return written
	}
	defer changes.Stop()
	for change := range changes.ResultChan() {
		stored, isSet := change.Object.(*v1alpha1.SidecarSet)
		if !isSet || stored.Status.ObservedGeneration < written.Generation {
			continue
		}
		// If someone has replaced the spec meanwhile, the reply still shows the caller's own.
		if stored.Generation != written.Generation {
			return written
		}
		return stored
	}
	return written
}

// sidecarSetReply shows a set without counts if its pods cannot be read. The write stands.
func (s *Service) sidecarSetReply(ctx context.Context, set *v1alpha1.SidecarSet) *store.SidecarSet {
	fleet, err := sidecars.ScanFleet(ctx, read.Live(s.kube), sidecar.NewSet(set), time.Now(), nil)
	if err != nil {
		fleet = &sidecar.Fleet{Set: sidecar.NewSet(set)}
	}
	return view.SidecarSet(fleet, "")
}

// DeleteSidecarSet removes a set. Its pods keep their sidecars until they are recreated.
func (s *Service) DeleteSidecarSet(ctx context.Context, ref Ref, w Write) (*store.SidecarSet, error) {
	if err := authorizeOn(ctx, ref, auth.Admin); err != nil {
		return nil, err
	}
	set, err := remove(ctx, s, ref, w, func(set *v1alpha1.SidecarSet) error {
		return s.checkNotHeld(ctx, set, v1alpha1.KindSidecarSet)
	})
	if err != nil {
		return nil, explainNotFound(err, nounSidecarSet, ref)
	}
	return s.sidecarSetReply(ctx, set), nil
}

// SidecarSetSpec returns what a PUT would take to leave the set as it is. It holds env values.
func (s *Service) SidecarSetSpec(ctx context.Context, ref Ref) (spec map[string]any, err error) {
	var set v1alpha1.SidecarSet
	return s.readSpec(ctx, nounSidecarSet, ref, &set, &set.Spec)
}
