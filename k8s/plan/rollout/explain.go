package rollout

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/internal/names"
)

const causeNotReady = "NotReady"

func anyTrouble(Trouble) bool { return true }

func isUnready(t Trouble) bool { return !t.Ready }

// explainStall says why a batch does not move. New pods come first; old ones matter only when a
// budget waits for them.
func explainStall(seen *Observation) string {
	isNew := func(t Trouble) bool { return t.Updated && !t.Ready }
	if slices.ContainsFunc(seen.Troubles, isNew) {
		return explain(seen, isNew)
	}
	return explain(seen, isUnready)
}

func explain(seen *Observation, matters func(Trouble) bool) string {
	parts := join(listPods(seen.Troubles, matters), seen.Blocked)
	switch {
	case parts != "":
		return parts
	case !seen.Current:
		return "Kubernetes has not acted on the target's latest spec; check kube-controller-manager"
	}
	return "the pods that are missing have not been created; see the target's events"
}

// explainKnown names only definite causes, without the details that change from one attempt to the next.
func explainKnown(status *v1alpha1.RolloutStatus, seen *Observation, now time.Time) string {
	var known []Trouble
	for _, t := range seen.Troubles {
		if t.Updated != seen.Reverting && t.Cause != "" && isFailing(t, status, now) {
			t.Detail = ""
			known = append(known, t)
		}
	}
	return join(listPods(known, anyTrouble), seen.Blocked)
}

// listPods groups pods by cause: "ImagePullBackOff in web-a, web-b, web-c and 2 more (not found)".
func listPods(troubles []Trouble, matters func(Trouble) bool) string {
	groups := map[string][]Trouble{}
	for _, t := range troubles {
		if matters(t) {
			cause := cmp.Or(t.Cause, causeNotReady)
			groups[cause] = append(groups[cause], t)
		}
	}
	var parts []string
	for cause, group := range groups {
		slices.SortFunc(group, func(a, b Trouble) int { return strings.Compare(a.Pod, b.Pod) })
		var pods names.Few
		for _, t := range group {
			pods = pods.With(t.Pod)
		}
		part := cause + " in " + pods.String()
		if group[0].Detail != "" {
			part += " (" + group[0].Detail + ")"
		}
		parts = append(parts, part)
	}
	slices.Sort(parts)
	return strings.Join(parts, "; ")
}

func join(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "; " + b
}
