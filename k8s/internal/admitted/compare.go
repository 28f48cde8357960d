package admitted

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Comparison is how admission treats a pod, and its twin that has other labels.
type Comparison struct {
	// Differences has the paths of the fields, other than labels, that come out differently. It has no
	// values, which may be secret.
	Differences []string
	// SetLabels and DropLabels turn the labels that admission gives the pod into those that it gives the twin.
	SetLabels  map[string]string
	DropLabels []string
	// Images are the pod's, by container name.
	Images map[string]string
	// Parts are those that both come out with. AddedParts are the ones among them that admission adds, in order.
	Parts      sets.Set[string]
	AddedParts []string
}

// Compare creates a pod and its twin in dry runs. If they come out differently it does so again, to tell real
// differences from values that admission makes afresh for every pod, such as a time or a random name.
func Compare(ctx context.Context, kube client.Client, pod, twin *corev1.Pod) (*Comparison, error) {
	sent := pair{pod: pod, twin: twin}
	first, err := sent.dryRun(ctx, kube)
	if err != nil {
		return nil, err
	}
	second := first
	if len(lastingDifferences(sent, first, first)) > 0 {
		second, err = sent.dryRun(ctx, kube)
		if err != nil {
			return nil, err
		}
	}
	return newComparison(sent, first, second), nil
}

// pair is a pod and its twin, as they are sent or as one round of dry runs returns them.
type pair struct{ pod, twin *corev1.Pod }

func (p pair) fields() (pod, twin fields) { return fieldsOf(p.pod), fieldsOf(p.twin) }

// dryRun sends both pods at once, since a promotion may be waiting.
func (p pair) dryRun(ctx context.Context, kube client.Client) (pair, error) {
	var result pair
	var podErr, twinErr error
	var group sync.WaitGroup
	group.Go(func() { result.pod, podErr = dryRun(ctx, kube, p.pod) })
	group.Go(func() { result.twin, twinErr = dryRun(ctx, kube, p.twin) })
	group.Wait()
	return result, cmp.Or(podErr, twinErr)
}

func newComparison(sent, first, second pair) *Comparison {
	result := &Comparison{Images: Images(second.pod), SetLabels: map[string]string{}}
	var paths []string
	for _, path := range lastingDifferences(sent, first, second) {
		key, isLabel := strings.CutPrefix(path, labelsPath)
		value, twinHasIt := second.twin.Labels[key]
		switch {
		case !isLabel:
			paths = append(paths, path)
		case twinHasIt:
			result.SetLabels[key] = value
		default:
			result.DropLabels = append(result.DropLabels, key)
		}
	}
	result.Differences = outermost(paths)

	// A part with a random name is in only one of the results.
	result.Parts = Parts(first.pod)
	for _, other := range []*corev1.Pod{first.twin, second.pod, second.twin} {
		result.Parts = result.Parts.Intersection(Parts(other))
	}
	result.AddedParts = sets.List(result.Parts.Difference(Parts(sent.pod)))
	return result
}

// lastingDifferences returns, in order, the fields that were sent alike and differ in the same way in two rounds.
func lastingDifferences(sent, first, second pair) []string {
	sentPod, sentTwin := sent.fields()
	pod, twin := first.fields()
	podAgain, twinAgain := second.fields()

	all := maps.Clone(pod)
	maps.Copy(all, twin)
	var paths []string
	for _, path := range slices.Sorted(maps.Keys(all)) {
		if sentPod[path] != sentTwin[path] || pod[path] == twin[path] {
			continue
		}
		repeated := pod[path] == podAgain[path] && twin[path] == twinAgain[path]
		onlyInPod := podAgain[path] != "" && twin[path] == "" && twinAgain[path] == ""
		onlyInTwin := twinAgain[path] != "" && pod[path] == "" && podAgain[path] == ""
		if repeated || onlyInPod || onlyInTwin {
			paths = append(paths, path)
		}
	}
	return paths
}

// outermost drops the paths that others explain: the fields of a list's item that is itself named, and the
// length of a list whose item is.
func outermost(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		list, isLength := strings.CutSuffix(path, lengthSuffix)
		return slices.ContainsFunc(paths, func(other string) bool {
			if other == path {
				return false
			}
			insideOther := strings.HasSuffix(other, "]") && strings.HasPrefix(path, other)
			return insideOther || (isLength && strings.HasPrefix(other, list+"["))
		})
	})
}
