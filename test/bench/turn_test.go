package bench

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"tidegate.dev/tidegate/k8s/sandbox"
	"tidegate.dev/tidegate/test/internal/rig"
)

// turn is one controller's go at a piece of work, while no other release controller runs.
type turn struct {
	*rig.Rig
	// user is the controller's name in the audit log.
	user string
	// process is nil where Kubernetes does the work by itself.
	process *sandbox.Process
	// workloads is how many are rolled out.
	workloads int
}

// measure times the work. The other figures include the quiet second that follows it, and the controller's memory and
// processor time also its start.
func (t turn) measure(b *testing.B, work func()) figures {
	settle(b, t.Rig)
	requests := t.FollowRequests()
	before := t.controlPlaneSeconds(b)
	stopProfile := profileAPIServer(b, t.Rig, t.user)
	begin := time.Now()
	work()
	measured := figures{"seconds": time.Since(begin).Seconds()}
	stopProfile()
	settle(b, t.Rig)

	measured["control-plane-cpu-seconds"] = t.controlPlaneSeconds(b) - before
	if t.process != nil {
		usage := rig.UsageOf(b, t.process)
		measured["cpu-seconds"] = usage.CPUSeconds
		measured["MiB"] = usage.PeakMiB
	}
	made := requests()
	for _, request := range made {
		if !isWrite(request) {
			continue
		}
		measured["everyones-writes"] += 1 / float64(t.workloads)
		if request.User == t.user {
			measured["writes"] += 1 / float64(t.workloads)
		}
	}
	saveProfile(b, t.user, "requests", []byte(tally(made)))
	return measured
}

// inTurns has ours go first in every other round, because a cluster warms up.
func inTurns(round int, ours, theirs func()) {
	if round%2 == 0 {
		ours()
		theirs()
	} else {
		theirs()
		ours()
	}
}

// isWrite includes a refused one, and leaves leases aside.
func isWrite(request rig.AuditEntry) bool { return request.Writes() && request.Resource != "leases" }

func (t turn) controlPlaneSeconds(b *testing.B) float64 {
	return rig.UsageOf(b, t.Sandbox.APIServer()).CPUSeconds + rig.UsageOf(b, t.Sandbox.ControllerManager()).CPUSeconds
}

// tally returns a line for each sort of request, with their number.
func tally(requests []rig.AuditEntry) string {
	counts := map[string]int{}
	for _, r := range requests {
		counts[fmt.Sprintf("%s %s %s/%s %d", r.User, r.Verb, r.Resource, r.Subresource, r.Code)]++
	}
	var lines strings.Builder
	for _, sort := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&lines, "%7d %s\n", counts[sort], sort)
	}
	return lines.String()
}

// deleteEmptyReplicaSets keeps one turn's history from slowing the next.
func deleteEmptyReplicaSets(b *testing.B, r *rig.Rig) {
	var sets appsv1.ReplicaSetList
	rig.Must(b, r.Kube.List(b.Context(), &sets))
	empty := slices.DeleteFunc(sets.Items, func(set appsv1.ReplicaSet) bool { return *set.Spec.Replicas > 0 })
	each(b, len(empty), func(i int) error { return r.Kube.Delete(b.Context(), &empty[i]) })
}

// compare adds to what was measured a baseline's figures under its name, and the ratios to those.
func compare(measured figures, name string, baseline figures) {
	for unit, value := range baseline {
		measured[name+"-"+unit] = value
		if ours, has := measured[unit]; has {
			measured["x-"+name+"-"+unit] = ours / value
		}
	}
}
