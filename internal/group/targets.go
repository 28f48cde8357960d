package group

import (
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
)

// MemberTargets returns how many new pods each of a member's own batches asks for. SizesAtStart has an item for each
// that has started. Picks is nil unless the member's nodes are known.
func MemberTargets(own []v1alpha1.Batch, sizesAtStart []int32, size int32, picks []batch.Pick) []int32 {
	records := make([]v1alpha1.BatchStatus, len(own))
	for i := range records {
		records[i].Replicas = own[i].Replicas
		if i < len(sizesAtStart) {
			records[i].SizeAtStart = sizesAtStart[i]
		}
	}
	batch.SetTargets(records, size)
	batch.Narrow(records, picks)
	targets := make([]int32, len(records))
	for i := range records {
		targets[i] = records[i].TargetReplicas
	}
	return targets
}

// AddTargets adds a member's targets to those of its group's batches. Indexes says which of the group's batches each of
// the member's is. A member keeps its pods in the batches that leave it out: with 2 and 10 at the indexes 1 and 3, it
// adds 0, 2, 2, 10 and 10 to five batches.
func AddTargets(totals, targets, indexes []int32) {
	var before int32
	for own, index := range indexes {
		for i := int(index); i < len(totals); i++ {
			totals[i] += targets[own] - before
		}
		before = targets[own]
	}
}
