package watch

import "sigs.k8s.io/controller-runtime/pkg/client"

// SpecsDiffer is for OnDifference. It also sees the start of a deletion, which raises the generation.
func SpecsDiffer(before, after client.Object) bool {
	return before.GetUID() != after.GetUID() || before.GetGeneration() != after.GetGeneration()
}
