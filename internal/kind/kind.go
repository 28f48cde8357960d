// Package kind is the table of the kinds of target that a rollout can drive.
//
// It has only facts, and imports nothing of this module, so that every layer can ask it instead of naming a
// kind. How a kind is read and written is in its folder under internal/driver.
package kind

import (
	"slices"
	"strings"
)

// Kind is what the rest of Tidegate knows about one kind of target.
type Kind struct {
	// Name is the value of a rollout's target.kind.
	Name string
	// ShortName is kubectl's abbreviation, if it has one.
	ShortName string
	// Group and Resource name the kind in RBAC rules and admission policies. Tidegate's own kinds have their
	// REST routes under Resource too.
	Group, Resource string
	// Unit is what the batches of a rollout count.
	Unit string

	// Workload is true for a kind that has a pod template, which a rollout may patch.
	Workload bool
	// OwnsPodsThrough is the kind that stands between a workload and its pods, with one object for each pod template.
	// It is empty if the workload owns its pods itself.
	OwnsPodsThrough string
	// Surges is true for a workload that may run more pods than it asks for while it replaces them. The budgets
	// of sidecar upgrades then need its size, so it must be among the sized kinds of internal/sidecars.
	Surges bool
	// ReplacesPodsOnceGone is true for a workload that starts a pod's replacement only when the pod no longer exists.
	ReplacesPodsOnceGone bool
	// AdoptsTemplateAtZero is true for a workload that makes its template status.currentRevision when it has no pod,
	// and from then on makes every pod from that, whatever its partition.
	AdoptsTemplateAtZero bool
	// PicksNodes is true for a kind whose batches take a nodeSelector.
	PicksNodes bool
	// ShiftsTraffic is true for a kind whose rollouts take traffic, and whose batches a weight and a match.
	ShiftsTraffic bool
	// WhyNoPatch tells someone who has sent a patch what to do instead. It is empty for a workload.
	WhyNoPatch string
	// OperatorMayRollImages is true if the role operator is enough for a rollout that changes only images.
	// Every other rollout needs admin.
	OperatorMayRollImages bool
	// Standby is true for a kind that can have a pool of standby pods.
	Standby bool
	// WarmRollouts is true for such a kind whose rollouts take prewarm and keepWarm.
	WarmRollouts bool
	Budgets      Budgets

	// Guarded names the fields of the spec that others may not change while a rollout holds the target.
	Guarded []string
}

// Budgets says which values of maxSurge and maxUnavailable a kind refuses. The zero value takes any.
type Budgets struct {
	// NoSurge refuses a maxSurge above 0.
	NoSurge bool
	// NeedsUnavailable refuses a maxUnavailable of 0.
	NeedsUnavailable bool
	// OneAtATime refuses any maxUnavailable but 1.
	OneAtATime bool
	// Why is the message of such a refusal.
	Why string
}

// All returns every kind. The result must not be changed.
func All() []Kind { return table }

// Of returns the kind with that name. For an unknown name it returns the zero Kind, which allows nothing.
func Of[Name ~string](name Name) (_ Kind, known bool) {
	i := slices.IndexFunc(table, func(k Kind) bool { return k.Name == string(name) })
	if i < 0 {
		return Kind{}, false
	}
	return table[i], true
}

// Parse returns the kind that a person means by a word such as Deployment, deployments or deploy.
func Parse(word string) (_ Kind, known bool) {
	word = strings.ToLower(word)
	for _, k := range table {
		if word != "" && slices.Contains([]string{strings.ToLower(k.Name), k.Resource, k.ShortName}, word) {
			return k, true
		}
	}
	return Kind{}, false
}

// Names returns the names of the kinds that match, or of all kinds if match is nil.
func Names(match func(Kind) bool) []string {
	var names []string
	for _, k := range table {
		if match == nil || match(k) {
			names = append(names, k.Name)
		}
	}
	return names
}

// Either words the same names for a message, as in "Deployment, StatefulSet or Placement".
func Either(match func(Kind) bool) string {
	names := Names(match)
	last := len(names) - 1
	if last < 1 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:last], ", ") + " or " + names[last]
}

// IsWorkload is a match for Names and Either.
func IsWorkload(k Kind) bool { return k.Workload }

// HasStandby is a match for Names and Either.
func HasStandby(k Kind) bool { return k.Standby }

// HasWarmRollouts is a match for Names and Either.
func HasWarmRollouts(k Kind) bool { return k.WarmRollouts }

// PicksNodes is a match for Names and Either.
func PicksNodes(k Kind) bool { return k.PicksNodes }

// ShiftsTraffic is a match for Names and Either.
func ShiftsTraffic(k Kind) bool { return k.ShiftsTraffic }
