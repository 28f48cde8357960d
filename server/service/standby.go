package service

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/kind"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/pools"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// admitStandby refuses standby pods for a target that cannot have them, or for which the caller may not ask. A target
// that does not exist yet passes.
func (s *Service) admitStandby(ctx context.Context, namespace string, target v1alpha1.Target) error {
	host, isHost := drivers.StandbyHostOf(target.Kind)
	workload, isWorkload := drivers.WorkloadOf(target.Kind)
	if !isHost || !isWorkload {
		return invalidField("target", "only a %s can have standby pods", kind.Either(kind.HasStandby))
	}
	object := workload.Type.New()
	if err := s.kube.Get(ctx, client.ObjectKey{Namespace: namespace, Name: target.Name}, object); err != nil {
		return client.IgnoreNotFound(err)
	}
	if why := host.WhyNoStandby(object); why != "" {
		return invalidField("target", "%s %s %s", target.Kind, target.Name, why)
	}
	if isAdmin(ctx, namespace) {
		return nil
	}
	// An operator chooses the image. Standby pods lack some labels, and must not get it out from under a policy.
	around, err := pools.LoadSurroundings(ctx, read.Live(s.kube), namespace)
	if err != nil {
		return err
	}
	if policy := host.EscapedPolicy(object, &around); policy != "" {
		const format = "NetworkPolicy %s would not limit the egress of standby pods, " +
			"so making them needs the role admin in namespace %q"
		return refuse(Forbidden, format, policy, namespace)
	}
	return nil
}
