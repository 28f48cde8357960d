package versions

import (
	"fmt"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// daemonSetRolloutAndRejection applies tags, which another webhook turns into digests in each write.
func daemonSetRolloutAndRejection(s *site) {
	for _, zone := range []string{"a", "b", "c"} {
		s.AddNode(s.t, s.namespace, zone, map[string]string{"zone": zone})
	}
	const plan = "{batches: [{replicas: 1, nodeSelector: {zone: b}, pause: true}]}"
	s.ApplyPolicy(s.t, s.namespace, "all", "{selector: {}, onTemplateChange: Rollout, plan: "+plan+"}")
	set := rig.DaemonSet(s.namespace, "web", "web:v1")
	set.Spec.Template.Spec.Containers[0].SecurityContext = rig.Restricted()
	s.CreateReady(s.t, set)
	s.keepsReady(2)
	apply := func(image string) *rig.Rollout {
		const format = "apiVersion: apps/v1\nkind: DaemonSet\nmetadata: {name: web}\n" +
			"spec: {template: {spec: {containers: [{name: app, image: %q}]}}}"
		_, err := s.KubectlStdin(fmt.Sprintf(format, image),
			"apply", "--server-side", "--force-conflicts", "-n", s.namespace, "-f", "-")
		rig.Must(s.t, err)
		return s.api.Rollout(s.t, s.namespace, s.Holder(s.t, s.namespace, "daemonset/web"))
	}

	apply("web:v2").AwaitGate(0)
	for _, pod := range s.awaitServing("app", map[string]int{v1: 2, v2: 1}) {
		if isNew := containerOf(pod, "app").Image == v2; isNew != (pod.Spec.NodeName == s.namespace+"-b") {
			s.t.Errorf("node %s runs %s", pod.Spec.NodeName, containerOf(pod, "app").Image)
		}
	}
	same := apply("web:v2")
	same.Do("resume")
	same.Await(store.PhaseSucceeded, "Completed")
	s.awaitServing("app", map[string]int{v2: 3})

	aborted := apply("web:v3")
	aborted.AwaitGate(0)
	aborted.Do("abort")
	aborted.Await(store.PhaseRolledBack, "Aborted")
	apply("web:v3")
	s.AddNode(s.t, s.namespace, "d", nil)
	s.awaitServing("app", map[string]int{v2: 4})
}
