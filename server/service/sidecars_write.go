package service

import (
	"context"
	"encoding/json"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	strictjson "sigs.k8s.io/json"

	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/sidecars"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
	"tidegate.dev/tidegate/k8s/progress"
	"tidegate.dev/tidegate/server/auth"
	"tidegate.dev/tidegate/store"
)

// acceptWait is how long a write waits for the controller. The write stands either way.
const acceptWait = 3 * time.Second

// PutSidecarSet creates or replaces a set. Spec is that of the CRD.
func (s *Service) PutSidecarSet(
	ctx context.Context,
	ref Ref,
	spec map[string]any,
	w Write,
) (_ *store.SidecarSet, created bool, err error) {
	if err := authorizePut(ctx, ref, auth.Admin); err != nil {
		return nil, false, err
	}
	wanted := &v1alpha1.SidecarSet{}
	wanted.Namespace, wanted.Name = ref.Namespace, ref.Name
	if err := decodeStrictly(spec, &wanted.Spec); err != nil {
		return nil, false, err
	}
	if refusal, err := sidecars.Check(ctx, s.kube, wanted, s.SystemNamespace); apierrors.IsNotFound(err) {
		return nil, false, refuse(NotFound, "there is no namespace %s", ref.Namespace)
	} else if err != nil {
		return nil, false, err
	} else if refusal != nil {
		return nil, false, refuse(Invalid, "%s", JoinFaults(refusal.Faults))
	}
	set, created, err := put(ctx, s, ref, w, func(set *v1alpha1.SidecarSet) error {
		set.Spec = *wanted.Spec.DeepCopy()
		return s.unheld(ctx, set, v1alpha1.KindSidecarSet)
	})
	if err != nil {
		return nil, false, err
	}
	if !w.DryRun {
		s.awaitAccepted(ctx, set)
		s.views.Stored(set)
	}
	sidecar.Accept(set)
	return s.sidecarSetReply(ctx, set), created, nil
}

// awaitAccepted lets a caller create pods, or a rollout, as soon as it has the reply.
func (s *Service) awaitAccepted(ctx context.Context, set *v1alpha1.SidecarSet) {
	ctx, cancel := context.WithTimeout(ctx, acceptWait)
	defer cancel()
	changes, err := s.kube.Watch(
		ctx,
		&v1alpha1.SidecarSetList{},
		client.InNamespace(set.Namespace),
		client.MatchingFields{"metadata.name": set.Name},
	)
	if err != nil {
		return
	}
	defer changes.Stop()
	for change := range changes.ResultChan() {
		if stored, ok := change.Object.(*v1alpha1.SidecarSet); ok &&
			stored.Status.ObservedGeneration >= set.Generation {
			if stored.Generation == set.Generation {
				*set = *stored
			}
			return
		}
	}
}

// sidecarSetReply shows a set without counts if its pods cannot be read. The write stands.
func (s *Service) sidecarSetReply(ctx context.Context, set *v1alpha1.SidecarSet) *store.SidecarSet {
	fleet, err := sidecars.ScanFleet(ctx, read.Live(s.kube), sidecar.NewSet(set), time.Now(), nil)
	if err != nil {
		fleet = &sidecar.Fleet{Set: sidecar.NewSet(set)}
	}
	return progress.SidecarSetView(fleet, "")
}

// DeleteSidecarSet removes a set. Its pods keep their sidecars until they are recreated.
func (s *Service) DeleteSidecarSet(ctx context.Context, ref Ref, w Write) (*store.SidecarSet, error) {
	set, err := removeUnheld[v1alpha1.SidecarSet](ctx, s, v1alpha1.KindSidecarSet, ref, w)
	if err != nil {
		return nil, missing(err, kindSidecarSet, ref)
	}
	return s.sidecarSetReply(ctx, set), nil
}

// SidecarSetSpec returns what a PUT would take to leave the set as it is. It holds env values.
func (s *Service) SidecarSetSpec(ctx context.Context, ref Ref) (spec map[string]any, err error) {
	var set v1alpha1.SidecarSet
	return s.readSpec(ctx, kindSidecarSet, ref, &set, &set.Spec)
}

// decodeStrictly reads a spec that is too large to describe to the transports.
func decodeStrictly(from map[string]any, to any) error {
	var text json.RawMessage
	if err := convert(from, &text); err != nil {
		return err
	}
	unknown, err := strictjson.UnmarshalStrict(text, to)
	if err != nil {
		return refuse(Invalid, "%v", err)
	}
	var faults []string
	for _, field := range unknown {
		faults = append(faults, field.Error())
	}
	if len(faults) > 0 {
		return refuse(Invalid, "%s", JoinFaults(faults))
	}
	return nil
}
