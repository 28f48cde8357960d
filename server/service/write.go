package service

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/server/auth"
)

// AnyVersion is the precondition that the object exists.
const AnyVersion = "*"

// Write is what every write takes beside its body.
type Write struct {
	DryRun bool
	// Versions, unless nil, lists the resourceVersions of which the object must have one.
	Versions []string
}

// allows checks the precondition. Stored is nil for an object that does not exist.
func (w Write) allows(stored client.Object) error {
	switch {
	case w.Versions == nil:
		return nil
	case stored == nil:
		return refuse(
			Conflict,
			"If-Match (resourceVersion in GraphQL): the object does not exist; leave that out to create it",
		)
	case slices.Contains(w.Versions, AnyVersion), slices.Contains(w.Versions, stored.GetResourceVersion()):
		return nil
	}
	return refuse(
		Conflict,
		"If-Match (resourceVersion in GraphQL): %s has changed since you read it, and is at version %s; read it again",
		stored.GetName(),
		stored.GetResourceVersion(),
	)
}

// put creates or replaces an object. Edit gets the stored one, or an empty one with only its name.
func put[T any, P interface {
	*T
	client.Object
}](ctx context.Context, s *Service, ref Ref, w Write, edit func(P) error) (_ P, created bool, err error) {
	for {
		object := P(new(T))
		err = s.kube.Get(ctx, client.ObjectKey(ref), object)
		if created = apierrors.IsNotFound(err); created {
			object.SetNamespace(ref.Namespace)
			object.SetName(ref.Name)
			err = w.allows(nil)
		} else if err == nil {
			err = w.allows(object)
		}
		if err == nil {
			err = edit(object)
		}
		if err != nil {
			return nil, false, err
		}
		if created {
			err = s.writer(w).Create(ctx, object)
		} else {
			err = s.writer(w).Update(ctx, object)
		}
		switch {
		case apierrors.IsNotFound(err) && created:
			return nil, false, refuse(NotFound, "there is no namespace %s", ref.Namespace)
		case apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err):
			continue
		case err == nil && !w.DryRun:
			s.views.Stored(object)
		}
		return object, created, err
	}
}

// unheld refuses an object that has a live rollout.
func (s *Service) unheld(ctx context.Context, object client.Object, kind v1alpha1.TargetKind) error {
	target := v1alpha1.Target{Kind: kind, Name: object.GetName()}
	if object.GetLabels()[v1alpha1.LabelHold] != "" {
		return refuse(
			Conflict,
			"%s is held by rollout %s; wait for it or abort it",
			target,
			object.GetAnnotations()[v1alpha1.AnnotationHeldBy],
		)
	}
	if object.GetUID() == "" {
		return nil
	}
	return s.noLiveRollout(ctx, object.GetNamespace(), target)
}

// removeUnheld is an admin's deletion of an object that a rollout may hold.
func removeUnheld[T any, P interface {
	*T
	client.Object
}](ctx context.Context, s *Service, kind v1alpha1.TargetKind, ref Ref, w Write) (P, error) {
	if _, err := authorizeOn(ctx, ref, auth.Admin); err != nil {
		return nil, err
	}
	object := P(new(T))
	return object, s.remove(ctx, object, w, func() error {
		*object = *new(T)
		if err := s.kube.Get(ctx, client.ObjectKey(ref), object); err != nil {
			return err
		}
		return s.unheld(ctx, object, kind)
	})
}

// remove deletes the very version of the object that read has filled in and judged.
func (s *Service) remove(ctx context.Context, object client.Object, w Write, read func() error) error {
	for {
		err := read()
		if err == nil {
			err = w.allows(object)
		}
		if err == nil {
			err = s.writer(
				w,
			).Delete(
				ctx,
				object,
				client.Preconditions{ResourceVersion: new(object.GetResourceVersion())},
			)
		}
		if err == nil && !w.DryRun {
			s.views.Deleted(object)
		}
		if !apierrors.IsConflict(err) {
			return err
		}
	}
}

func (s *Service) writer(w Write) client.Client {
	if w.DryRun {
		return client.NewDryRunClient(s.kube)
	}
	return s.kube
}
