package rollouts

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"tidegate.dev/tidegate/test/internal/rig"
)

func TestReleaseSaysWhatAStatefulSetsOwnPartitionKeeps(t *testing.T) {
	s := newSite(t)
	s.statefulSet("web:v1", 4, func(spec *appsv1.StatefulSetSpec) {
		spec.UpdateStrategy = appsv1.StatefulSetUpdateStrategy{
			Type:          appsv1.RollingUpdateStatefulSetStrategyType,
			RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{Partition: new(int32(3))},
		}
	})
	s.start("web:v2", `[{replicas: 2, pause: true}]`).AwaitGate(0)
	rig.WantWords(t, s.release("--dry-run", "--keep-new"), "replaces 0 of its 4 pods", "partition keeps 2")
	rig.WantWords(t, s.release(), "replaces 1 of its 4 pods", "partition keeps 1")
	s.holdsAt(3, 1)
}
