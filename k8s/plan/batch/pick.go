package batch

import "tidegate.dev/tidegate/k8s/api/v1alpha1"

// Pick counts the nodes that a batch's nodeSelector, or an earlier batch's, matches. It is zero for a batch that has
// none.
type Pick struct {
	// Matched are among the target's size, and LeftOut are not.
	Matched, LeftOut int32
}

// Narrow follows SetTargets. It keeps a batch from taking other nodes in the place of its own that are left out.
//
// With four zones of 5 nodes and one node down in the first, 25% of the 19 is 5, and the batch takes its zone's 4.
// No batch goes without a node, or its gates would have nothing to judge.
func Narrow(records []v1alpha1.BatchStatus, picks []Pick) {
	var highest int32
	for i := range min(len(records), len(picks)) {
		target := records[i].TargetReplicas
		if records[i].Replicas != Percent(100) {
			target = max(target-picks[i].LeftOut, min(target, max(1, picks[i].Matched)))
		}
		highest = max(highest, target)
		records[i].TargetReplicas = highest
	}
}
