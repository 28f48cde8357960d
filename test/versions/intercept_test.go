package versions

import (
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func interceptedDeployment(s *site) { interceptedChanges(s, "Deployment", s.deployment(3)) }

func interceptedStatefulSet(s *site) {
	set := rig.StatefulSet(s.namespace, "web", "web:v1", 3)
	set.Spec.Template.Spec.Containers[0].SecurityContext = rig.Restricted()
	interceptedChanges(s, "StatefulSet", set)
}

// interceptedChanges applies tags, which another webhook turns into digests in each write.
func interceptedChanges(s *site, kind string, workload client.Object) {
	s.ApplyPolicy(s.t, s.namespace, "all", "{selector: {}, onTemplateChange: Rollout, plan: {"+gated+"}}")
	s.CreateReady(s.t, workload)
	s.keepsReady(2)
	apply := func(image string) {
		const format = "apiVersion: apps/v1\nkind: %s\nmetadata: {name: web}\n" +
			"spec: {template: {spec: {containers: [{name: app, image: %q}]}}}"
		_, err := s.KubectlStdin(fmt.Sprintf(format, kind, image),
			"apply", "--server-side", "--force-conflicts", "-n", s.namespace, "-f", "-")
		rig.Must(s.t, err)
	}
	holder := func() *rig.Rollout { return s.api.Rollout(s.t, s.namespace, s.Holder(s.t, s.namespace, kind+"/web")) }

	apply("web:v2")
	rollout := holder()
	rollout.AwaitGate(0)
	s.awaitServing("app", map[string]int{v1: 2, v2: 1})
	apply("web:v2")
	rollout.Do("resume")
	rollout.Await(store.PhaseSucceeded, "Completed")
	s.awaitServing("app", map[string]int{v2: 3})

	apply("web:v3")
	aborted := holder()
	aborted.AwaitGate(0)
	s.awaitServing("app", map[string]int{v2: 2, v3: 1})
	aborted.Do("abort")
	aborted.Await(store.PhaseRolledBack, "Aborted")
	apply("web:v3")
	s.Scale(s.t, workload, 4)
	s.awaitServing("app", map[string]int{v2: 4})

	apply("web:v2")
	kubectl(s.t, s.Rig, "rollout", "status", kind+"/web", "-n", s.namespace, "--timeout=90s")
	s.awaitServing("app", map[string]int{v2: 4})
}
