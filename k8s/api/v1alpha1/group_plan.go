package v1alpha1

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
)

var allPods = intstr.FromString("100%")

// Default fills in what kube-apiserver would, and appends the last batch if it is missing.
func (s *RolloutGroupSpec) Default() {
	var defaults RolloutSpec
	defaults.Default()
	s.ProgressDeadlineSeconds = cmp.Or(s.ProgressDeadlineSeconds, defaults.ProgressDeadlineSeconds)
	s.OnFailure = cmp.Or(s.OnFailure, defaults.OnFailure)
	s.Batches = DefaultGroupBatches(s.Members, s.Batches)
}

// DefaultGroupBatches returns a copy of a group's plan as it would be stored: checks have their defaults, and unless
// the batches bring every member to "100%", a last one does.
func DefaultGroupBatches(members []GroupMember, batches []GroupBatch) []GroupBatch {
	plan := make([]GroupBatch, len(batches), len(batches)+1)
	for i := range batches {
		batches[i].DeepCopyInto(&plan[i])
		plan[i].Checks = DefaultBatches([]Batch{{Checks: batches[i].Checks}})[0].Checks
		if len(plan[i].NodeSelector) == 0 {
			plan[i].NodeSelector = nil
		}
	}
	last := GroupBatch{Members: map[string]intstr.IntOrString{}}
	isNeeded := false
	for i := range members {
		last.Members[members[i].Name] = allPods
		isNeeded = isNeeded || !completes(plan, members[i].Name)
	}
	if isNeeded {
		plan = append(plan, last)
	}
	return plan
}

func completes(batches []GroupBatch, member string) bool {
	return slices.ContainsFunc(batches, func(b GroupBatch) bool { return b.Members[member] == allPods })
}

// MemberSpec returns the spec of a member's Rollout, without its group, and which of the group's batches each of its
// own is. Its own are those that name it, up to its first "100%". They have no checks, since the group runs those.
func (s *RolloutGroupSpec) MemberSpec(member *GroupMember) (spec RolloutSpec, indexes []int32) {
	own := member.DeepCopy()
	spec = RolloutSpec{
		Target:                  own.Target,
		Images:                  own.Images,
		Patch:                   own.Patch,
		Restart:                 own.Restart,
		ToRevision:              own.ToRevision,
		UndoOf:                  own.UndoOf,
		ImagesOnly:              own.ImagesOnly,
		MaxSurge:                own.MaxSurge,
		MaxUnavailable:          own.MaxUnavailable,
		ProgressDeadlineSeconds: s.ProgressDeadlineSeconds,
		OnFailure:               s.OnFailure,
	}
	highest := map[intstr.Type]intstr.IntOrString{}
	for i := range s.Batches {
		b := &s.Batches[i]
		replicas, isNamed := b.Members[member.Name]
		if !isNamed {
			continue
		}
		// The CRD cannot afford to refuse a count that goes down. It moves nothing.
		if earlier := highest[replicas.Type]; number(replicas) < number(earlier) {
			replicas = earlier
		}
		highest[replicas.Type] = replicas
		batch := Batch{Replicas: replicas, Pause: b.Pause, BakeSeconds: b.BakeSeconds}
		if member.Target.facts().PicksNodes {
			batch.NodeSelector = maps.Clone(b.NodeSelector)
		}
		spec.Batches = append(spec.Batches, batch)
		indexes = append(indexes, int32(i))
		if replicas == allPods {
			break
		}
	}
	return spec, indexes
}

// number returns what a count or a percentage says, or 0 if it is malformed.
func number(amount intstr.IntOrString) int {
	n, _ := intstr.GetScaledValueFromIntOrPercent(&amount, 100, true)
	return n
}

// EncodeShares writes the members of a group's batch as its status has them, such as api=1,worker=50%.
func EncodeShares(shares map[string]intstr.IntOrString) intstr.IntOrString {
	pairs := make([]string, 0, len(shares))
	for _, name := range slices.Sorted(maps.Keys(shares)) {
		share := shares[name]
		pairs = append(pairs, name+"="+share.String())
	}
	return intstr.FromString(strings.Join(pairs, ","))
}

// DecodeShares reverses EncodeShares. It returns nil for the replicas of a Rollout's batch.
func DecodeShares(replicas intstr.IntOrString) (shares map[string]intstr.IntOrString) {
	for pair := range strings.SplitSeq(replicas.StrVal, ",") {
		name, share, isPair := strings.Cut(pair, "=")
		if !isPair {
			continue
		}
		if shares == nil {
			shares = map[string]intstr.IntOrString{}
		}
		shares[name] = intstr.Parse(share)
	}
	return shares
}
