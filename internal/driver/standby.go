package driver

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/plan/standby"
)

// StandbyHost is a Driver of a kind of workload that can have standby pods. Its methods take an object of that kind.
type StandbyHost interface {
	// WhyNoStandby returns why this workload cannot have standby pods, as the rest of a sentence about it, or "".
	WhyNoStandby(workload client.Object) string
	// EscapedPolicy names a NetworkPolicy that limits the egress of the workload's pods, if none would limit that of
	// its standby pods. Otherwise it returns "".
	EscapedPolicy(workload client.Object, around *standby.Surroundings) string
}
