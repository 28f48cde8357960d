package placement

import (
	"cmp"
	"crypto/sha256"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// candidate is a registered cluster, as one decision about a placement sees it.
type candidate struct {
	Health
	cluster *v1alpha1.Cluster
	// stored is the cluster's binding, or nil if it has none yet. spec is what the decision makes of it.
	stored *v1alpha1.Binding
	spec   v1alpha1.BindingSpec
	chosen bool
	// order is the value of the label that orders the clusters.
	order string
	// desired is the assignment that the cluster should have by now, if the budgets allow.
	desired v1alpha1.Assignment
}

func (c *candidate) isBound() bool { return c.spec.State == v1alpha1.BindingBound }

func (c *candidate) hasDesired() bool { return c.spec.Equal(c.desired) }

// mayServe is true unless the cluster is known to be broken or unreachable.
func (c *candidate) mayServe() bool { return !c.Broken && !c.Unreachable }

// keepsAssignment reports whether the decision leaves the stored assignment as it is.
func (c *candidate) keepsAssignment() bool { return c.spec.Equal(c.stored.Spec.Assignment) }

// isEmpty reports whether the stored binding neither asks for objects nor lists any as placed.
func (c *candidate) isEmpty() bool {
	return c.stored.Spec.Revision == "" && len(c.stored.Status.Objects) == 0
}

// candidates returns the clusters that are chosen or have a binding, in the order in which they take a change.
func (f *Fleet) candidates() []*candidate {
	bindings := map[string]*v1alpha1.Binding{}
	for i := range f.Bindings {
		bindings[f.Bindings[i].Spec.Cluster] = &f.Bindings[i]
	}
	selector := selectorOf(f.Spec.ClusterSelector)
	orderBy := f.Strategy().OrderBy
	var all, matching []*candidate
	for i := range f.Clusters {
		cluster := &f.Clusters[i]
		clusterLabels := labels.Set(cluster.SelectableLabels())
		c := f.newCandidate(cluster, bindings[cluster.Name])
		c.order = clusterLabels[orderBy]
		all = append(all, c)
		if f.DeletionTimestamp == nil && cluster.Admits(f.Namespace) && selector.Matches(clusterLabels) {
			matching = append(matching, c)
		}
	}
	for _, c := range f.choose(matching) {
		c.chosen = true
	}

	all = slices.DeleteFunc(all, func(c *candidate) bool { return !c.chosen && c.stored == nil })
	slices.SortFunc(all, func(a, b *candidate) int {
		// Among equals, a broken cluster goes first: it has least to lose, and may free the budget.
		return cmp.Or(
			compareOrder(a.order, b.order),
			trueLast(a.Unreachable, b.Unreachable),
			trueFirst(a.Broken, b.Broken),
			strings.Compare(a.cluster.Name, b.cluster.Name),
		)
	})
	return all
}

// Choice returns the names of the clusters that the spec chooses, and of those that were chosen and no longer are.
func (f *Fleet) Choice() (chosen, dropped []string) {
	for _, c := range f.candidates() {
		if c.chosen {
			chosen = append(chosen, c.cluster.Name)
		} else if c.spec.State != v1alpha1.BindingUnscheduled {
			dropped = append(dropped, c.cluster.Name)
		}
	}
	return chosen, dropped
}

func (f *Fleet) newCandidate(cluster *v1alpha1.Cluster, stored *v1alpha1.Binding) *candidate {
	c := &candidate{
		cluster: cluster,
		stored:  stored,
		spec:    v1alpha1.BindingSpec{Placement: f.Name, Cluster: cluster.Name},
	}
	if stored != nil {
		c.spec = stored.Spec
		c.Health = HealthOf(stored)
	}
	c.Unreachable = c.Unreachable || Unreachable(cluster)
	c.Available = c.Available && !c.Unreachable
	return c
}

// unregisteredBindings returns the bindings whose cluster is no longer registered.
func (f *Fleet) unregisteredBindings() []*v1alpha1.Binding {
	registered := sets.New[string]()
	for i := range f.Clusters {
		registered.Insert(f.Clusters[i].Name)
	}
	var bindings []*v1alpha1.Binding
	for i := range f.Bindings {
		if b := &f.Bindings[i]; !registered.Has(b.Spec.Cluster) {
			bindings = append(bindings, b)
		}
	}
	return bindings
}

// choose returns up to numberOfClusters of the matching clusters. A cluster stays chosen for as long as it matches,
// reachable or not. Among new ones it goes by a hash of both names, which spreads placements and gives the same
// answer every time.
func (f *Fleet) choose(matching []*candidate) []*candidate {
	wanted := f.Spec.NumberOfClusters
	if wanted == nil || int(*wanted) >= len(matching) {
		return matching
	}
	hashes := map[*candidate]string{}
	for _, c := range matching {
		sum := sha256.Sum256([]byte(f.Namespace + "/" + f.Name + "/" + c.cluster.Name))
		hashes[c] = string(sum[:])
	}
	wasChosen := func(c *candidate) bool { return c.stored != nil && c.spec.State != v1alpha1.BindingUnscheduled }
	slices.SortFunc(matching, func(a, b *candidate) int {
		return cmp.Or(
			trueFirst(wasChosen(a), wasChosen(b)),
			trueFirst(a.Available, b.Available),
			trueLast(a.Unreachable, b.Unreachable),
			strings.Compare(hashes[a], hashes[b]),
		)
	})
	return matching[:max(*wanted, 0)]
}

// compareOrder puts numbers first, by value, then other text, and last the clusters without the label.
func compareOrder(a, b string) int {
	numberA, errA := strconv.Atoi(a)
	numberB, errB := strconv.Atoi(b)
	return cmp.Or(
		trueLast(a == "", b == ""),
		trueFirst(errA == nil, errB == nil),
		cmp.Compare(numberA, numberB),
		strings.Compare(a, b),
	)
}

// trueFirst and trueLast compare two booleans for a sort.
func trueFirst(a, b bool) int { return oneIf(b) - oneIf(a) }
func trueLast(a, b bool) int  { return oneIf(a) - oneIf(b) }

func oneIf(is bool) int {
	if is {
		return 1
	}
	return 0
}

func count(candidates []*candidate, match func(*candidate) bool) int {
	n := 0
	for _, c := range candidates {
		n += oneIf(match(c))
	}
	return n
}
