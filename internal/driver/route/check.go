package route

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/gateway"
	"tidegate.dev/tidegate/internal/kube/podinfo"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/traffic"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Check reads from kube-apiserver whether a rollout can begin to shift requests, and returns why not, or "".
func Check(
	ctx context.Context, kube client.Reader, r *v1alpha1.Rollout, names *v1alpha1.Traffic, w Workload,
) (why string, err error) {
	s, err := gatherOwn(ctx, kube, r, names)
	if err != nil {
		return "", err
	}
	s.templates = w.Templates
	if fault := s.fault(); fault != nil {
		return fault.Error(), nil //nolint:nilerr // It is the answer, and no failure to read.
	}

	var policies gateway.BackendTLSPolicyList
	if err := kube.List(ctx, &policies, client.InNamespace(r.Namespace)); err != nil {
		return "", err
	}
	if policy := policies.For(names.Service); policy != "" {
		return fmt.Sprintf("BackendTLSPolicy %s is attached to Service %s, and would not cover those of the revisions",
			policy, names.Service), nil
	}

	stranger, err := s.findStranger(ctx, kube, w.Deployment.Spec.Selector)
	if err != nil || stranger == "" {
		return "", err
	}
	return fmt.Sprintf("pod %s is behind Service %s and is not of %s, so it would get no more requests",
		stranger, names.Service, r.Spec.Target), nil
}

// checkRoom tries the route with each batch's match, and without any.
func (s *Snapshot) checkRoom() error {
	backends := []traffic.Backend{{Revision: "stable", Weight: 100}, {Revision: "new", Matched: true}}
	for i, batch := range s.rollout.Spec.Batches {
		if i > 0 && len(batch.Match) == 0 {
			continue
		}
		trial := gateway.Loan{Split: traffic.Split{Backends: backends, Match: batch.Match}}
		if _, err := gateway.Rewrite(s.route, s.hold, s.hold.With(s.State.Service, &trial)); err != nil {
			return fmt.Errorf("%s cannot be split: %w", s.State.RouteName(), err)
		}
	}
	return nil
}

// findStranger returns the name of a pod that the Service selects and the Deployment does not, or "".
func (s *Snapshot) findStranger(ctx context.Context, kube client.Reader, own *metav1.LabelSelector) (string, error) {
	selector, err := metav1.LabelSelectorAsSelector(own)
	if err != nil {
		return "", err
	}
	var stranger string
	look := func(pod *corev1.Pod) {
		serves := pod.DeletionTimestamp == nil && podinfo.IsReady(pod)
		if serves && !selector.Matches(labels.Set(pod.Labels)) {
			stranger = pod.Name
		}
	}
	behindService := client.MatchingLabels(s.service.Spec.Selector)
	err = read.EachPod(ctx, kube, look, client.InNamespace(s.rollout.Namespace), behindService)
	return stranger, err
}
