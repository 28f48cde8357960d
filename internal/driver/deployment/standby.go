package deployment

import (
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/plan/standby"
)

// WhyNoStandby implements driver.StandbyHost.
func (Driver) WhyNoStandby(workload client.Object) string {
	return standby.Unfit(workload.(*appsv1.Deployment))
}

// EscapedPolicy implements driver.StandbyHost.
func (Driver) EscapedPolicy(workload client.Object, around *standby.Surroundings) string {
	return around.Unconfined(workload.(*appsv1.Deployment))
}
