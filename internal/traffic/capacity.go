// Package traffic works out how a rollout shares requests between revisions, and which pods that needs. It does no I/O.
//
// A Goal is where a batch wants pods and requests to end up. A Split is what the route says now. State.NextSplit moves
// the second towards the first, as far as the ready pods allow, and State.Floor says which pods may then go.
package traffic

import "tidegate.dev/tidegate/k8s/plan/batch"

// all is the weight of every request.
const all = 100

// Capacity relates pods to requests.
type Capacity struct {
	Size, Surge int32
	// Full is how many pods can carry every request: as many as maxUnavailable leaves, and at least 1.
	Full int32
}

// NewCapacity takes a workload's size and budgets. Unready is how many pods it was doing without before the rollout.
func NewCapacity(size int32, budget batch.Budget, unready int32) Capacity {
	return Capacity{Size: size, Surge: budget.Surge, Full: max(1, size-max(budget.Unavailable, unready))}
}

// WeightOf returns the weight that some pods can carry. It rounds up, or 1 and 2 pods of 3 could not share 100.
func (c Capacity) WeightOf(pods int32) int32 {
	return int32(min(all, (all*int64(pods)+int64(c.Full)-1)/int64(c.Full)))
}

// PodsFor returns the fewest pods that can carry a weight. Where 10 carry all, 30 needs 3 and 31 needs 4.
func (c Capacity) PodsFor(weight int32) int32 {
	if weight <= 0 {
		return 0
	}
	return int32(int64(weight-1)*int64(c.Full)/all) + 1
}

// hasNoRoom is true if no pod can be added, and none can go.
func (c Capacity) hasNoRoom() bool { return c.Size > 0 && c.Size+c.Surge <= c.Full }

// shareOf returns the weight that follows from a number of new pods.
func (c Capacity) shareOf(pods int32) int32 {
	if pods == 0 {
		return 0
	}
	size := int64(c.Size)
	return max(1, int32((2*all*int64(pods)+size)/(2*size)))
}
