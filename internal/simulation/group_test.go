package simulation

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

func TestGroupsReleaseAllOrNone(t *testing.T) {
	t.Parallel()
	runHistories(t, 20, groupHistories(rollout.DecideMember))
}

func TestAMemberThatGetsPodsAsItsGroupEndsIsUntried(t *testing.T) {
	t.Parallel()
	replay(t, 1655, groupHistories(rollout.DecideMember))
}

func TestPlantedBugsOfGroupsAreCaught(t *testing.T) {
	t.Parallel()
	misled := func(mislead func(*v1alpha1.RolloutGroupStatus)) memberDecider {
		return func(
			r *v1alpha1.Rollout, g *v1alpha1.RolloutGroup, seen *rollout.Observation, now time.Time,
		) rollout.Step {
			g = g.DeepCopy()
			mislead(&g.Status)
			return rollout.DecideMember(r, g, seen, now)
		}
	}
	for name, bug := range map[string]memberDecider{
		"all members return at once": misled(func(status *v1alpha1.RolloutGroupStatus) {
			status.ReturnFrom = new(int32)
		}),
		"a member is handed back as soon as it has returned": misled(func(status *v1alpha1.RolloutGroupStatus) {
			if status.Rollback != nil && status.ReturnFrom != nil && *status.ReturnFrom == 0 {
				status.Outcome = &v1alpha1.Outcome{Phase: v1alpha1.PhaseRolledBack}
			}
		}),
	} {
		expectCaught(t, name, groupHistories(bug))
	}
}

// startedBatches returns those of a member's batches that the stored group has started, by the group's indexes.
func (h *groupHistory) startedBatches(index int) (started []int) {
	g := h.stored
	for i, record := range g.Status.Batches {
		if record.State == v1alpha1.BatchPending {
			break
		}
		if _, isNamed := g.Spec.Batches[i].Members[g.Spec.Members[index].Name]; isNamed {
			started = append(started, i)
		}
	}
	return started
}

// checkMember is told of each status of a member.
func (h *groupHistory) checkMember(index int, status *v1alpha1.RolloutStatus) {
	g := &h.stored.Status
	started := h.startedBatches(index)
	hasStarted := func(record v1alpha1.BatchStatus) bool { return record.State != v1alpha1.BatchPending }
	isLost := status.Outcome != nil && status.Outcome.Reason == v1alpha1.ReasonTargetChanged
	switch {
	case int(count(status.Batches, hasStarted)) > len(started):
		h.fail("member %d is ahead of its group", index)
	case status.Phase.Ended() && g.Outcome == nil && !h.members[index].interfered:
		h.fail("member %d was handed back before its group had ended", index)
	case status.Rollback == nil || len(started) == 0 || isLost:
		return
	}
	for other, member := range h.members {
		theirs := h.startedBatches(other)
		isLater := len(theirs) > 0 && len(started) > 0 && theirs[0] > started[0]
		if status.Rollback != nil && isLater && member.run.status().Outcome == nil {
			h.fail("member %d returns before member %d, which started later", index, other)
		}
	}
}

// checkStatus is told of each status of the group.
func (h *groupHistory) checkStatus(before, after *v1alpha1.RolloutGroupStatus) {
	hadPods := false
	for i, record := range after.Batches {
		hadPods = hadPods || record.SizeAtStart > 0
		passedEarlier := i < len(before.Batches) && before.Batches[i].State == v1alpha1.BatchSucceeded
		if record.State != v1alpha1.BatchSucceeded || passedEarlier {
			continue
		}
		if h.stored.Spec.Batches[i].Pause && !h.approvedGates[record.Index] && !h.promoted && hadPods {
			h.fail("batch %d passed without approval", i)
		}
		h.checkArrived(i)
	}
	if before.StartedAt == nil && after.StartedAt != nil {
		for i, member := range h.members {
			if member.run == nil || member.run.status().Claim == nil {
				h.fail("the group has started without member %d", i)
			}
		}
	}
	if hasSucceeded(&after.RolloutStatus) && h.aborted {
		h.fail("it succeeded after an abort")
	}
}

// checkArrived requires that a batch is done only when each of its members is.
func (h *groupHistory) checkArrived(batchIndex int) {
	for i, member := range h.members {
		share, isNamed := h.stored.Spec.Batches[batchIndex].Members[h.stored.Spec.Members[i].Name]
		if !isNamed || !member.isUndisturbed() || member.interfered {
			continue
		}
		size := member.target.size()
		ready := count(member.target.pods(), func(pod *corev1.Pod) bool { return isNewPod(pod) && isReady(pod) })
		if wanted := min(size, batch.RoundUp(share, size)); ready < wanted {
			h.fail("batch %d is done, and member %d has %d of %d new pods ready", batchIndex, i, ready, wanted)
		}
	}
}

// checkEnd requires that all members have gone the group's way.
func (h *groupHistory) checkEnd() {
	status := &h.stored.Status
	isSpoilt := func(m *workloadHistory) bool { return !m.isHealthy() || !m.isUndisturbed() || m.interfered }
	if !h.aborted && !slices.ContainsFunc(h.members, isSpoilt) && status.Phase != v1alpha1.PhaseSucceeded {
		h.fail("a healthy group is %s: %s", status.Phase, status.Message)
	}
	for i, member := range h.members {
		object := member.target.object()
		isNew := isNewSpec(&templateOf(object).Spec)
		// A hold that is lifted just as the group succeeds is like a change that comes after the release.
		if isNew != (status.Phase == v1alpha1.PhaseSucceeded) && (isNew || !member.interfered) {
			h.fail("the group is %s, and member %d has the new template = %t", status.Phase, i, isNew)
		}
		if hasHold(object) || (member.run != nil && !member.run.hasEnded()) {
			h.fail("the group is %s, and member %d is not free", status.Phase, i)
		}
	}
}
