package service

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// latestInSeries walks a fixed series of names, such as those of one rollout's undos. It returns the first unused
// name, and the rollout that has the one before, or nil. Two copies of a request pick the same name, and so collide.
func (s *Service) latestInSeries(
	ctx context.Context, namespace string, nameOf func(attempt int) string,
) (latest *v1alpha1.Rollout, unused string, err error) {
	for attempt := 0; ; attempt++ {
		name := nameOf(attempt)
		var r v1alpha1.Rollout
		err := s.kube.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &r)
		if apierrors.IsNotFound(err) {
			return latest, name, nil
		}
		if err != nil {
			return nil, "", err
		}
		latest = &r
	}
}
