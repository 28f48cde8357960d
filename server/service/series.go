package service

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// latestInSeries walks a fixed series of names, such as those of one rollout's undos. It returns the first unused
// name, and the object that has the one before, or nil. Two copies of a request pick the same name, and so collide.
func latestInSeries[T any, P objectPointer[T]](
	ctx context.Context, s *Service, namespace string, nameOf func(attempt int) string,
) (latest P, unused string, err error) {
	for attempt := 0; ; attempt++ {
		name := nameOf(attempt)
		object := P(new(T))
		err := s.kube.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, object)
		if apierrors.IsNotFound(err) {
			return latest, name, nil
		}
		if err != nil {
			return nil, "", err
		}
		latest = object
	}
}
