package placement

import (
	"cmp"
	"crypto/sha256"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// seat is a registered cluster that matches the placement or has its binding.
type seat struct {
	Standing
	cluster *v1alpha1.Cluster
	// stored is nil for a newcomer. Spec is what the decision makes of it.
	stored *v1alpha1.Binding
	spec   v1alpha1.BindingSpec
	chosen bool
	// place is the value of the label that orders the clusters.
	place string
	// due is the assignment that the cluster should have by now.
	due v1alpha1.Assignment
}

// seats returns the chosen clusters and those that are leaving, in order, and the bindings whose cluster is unregistered.
func (f *Fleet) seats() (seats []*seat, stranded []*v1alpha1.Binding) {
	bindings := map[string]*v1alpha1.Binding{}
	for i := range f.Bindings {
		bindings[f.Bindings[i].Spec.Cluster] = &f.Bindings[i]
	}
	var matching []*seat
	selector, orderBy := selectorOf(f.Spec.ClusterSelector), f.Strategy().OrderBy
	for i := range f.Clusters {
		cluster := &f.Clusters[i]
		has := cluster.SelectableLabels()
		s := &seat{cluster: cluster, stored: bindings[cluster.Name], place: has[orderBy],
			spec: v1alpha1.BindingSpec{Placement: f.Name, Cluster: cluster.Name}}
		if delete(bindings, cluster.Name); s.stored != nil {
			s.spec, s.Standing = s.stored.Spec, StandingOf(s.stored)
		}
		if s.Unreachable = s.Unreachable || Unreachable(cluster); s.Unreachable {
			s.Available = false
		}
		if seats = append(
			seats,
			s,
		); f.DeletionTimestamp == nil && cluster.Admits(f.Namespace) &&
			selector.Matches(labels.Set(has)) {
			matching = append(matching, s)
		}
	}
	f.choose(matching)
	seats = slices.DeleteFunc(seats, func(s *seat) bool { return !s.chosen && s.stored == nil })
	slices.SortFunc(seats, func(a, b *seat) int {
		// Among equals, a broken cluster goes first: it has least to lose, and may free the budget.
		return cmp.Or(
			comparePlaces(a.place, b.place),
			rank(a.Unreachable)-rank(b.Unreachable),
			rank(b.Broken)-rank(a.Broken),
			strings.Compare(a.cluster.Name, b.cluster.Name),
		)
	})
	for i := range f.Bindings {
		if b := &f.Bindings[i]; bindings[b.Spec.Cluster] != nil {
			stranded = append(stranded, b)
		}
	}
	return seats, stranded
}

// choose keeps a cluster for as long as it matches, reachable or not. Among new ones it goes by a
// hash of both names, which spreads placements and gives the same answer every time.
func (f *Fleet) choose(matching []*seat) {
	if n := f.Spec.NumberOfClusters; n != nil && int(*n) < len(matching) {
		lots := map[*seat]string{}
		for _, s := range matching {
			sum := sha256.Sum256([]byte(f.Namespace + "/" + f.Name + "/" + s.cluster.Name))
			lots[s] = string(sum[:])
		}
		isIn := func(s *seat) bool { return s.stored != nil && s.spec.State != v1alpha1.BindingUnscheduled }
		slices.SortFunc(matching, func(a, b *seat) int {
			return cmp.Or(
				rank(isIn(b))-rank(isIn(a)),
				rank(b.Available)-rank(a.Available),
				rank(a.Unreachable)-rank(b.Unreachable),
				strings.Compare(lots[a], lots[b]),
			)
		})
		matching = matching[:max(*n, 0)]
	}
	for _, s := range matching {
		s.chosen = true
	}
}

// comparePlaces puts numbers first, by value, then other text, and last the clusters without the label.
func comparePlaces(a, b string) int {
	x, notX := strconv.Atoi(a)
	y, notY := strconv.Atoi(b)
	return cmp.Or(
		rank(a == "")-rank(b == ""),
		rank(notX != nil)-rank(notY != nil),
		cmp.Compare(x, y),
		strings.Compare(a, b),
	)
}

// BindingName is unique, because a cluster's name has no dot.
func BindingName(placement, cluster string) string { return placement + "." + cluster }

// Owner returns the reference that makes an object the placement's.
func (f *Fleet) Owner() []metav1.OwnerReference {
	return []metav1.OwnerReference{
		{
			APIVersion: v1alpha1.GroupVersion.String(),
			Kind:       string(v1alpha1.KindPlacement),
			Name:       f.Name,
			UID:        f.UID,
			Controller: new(true),
		},
	}
}
