package packed

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

type podStore = store[corev1.Pod, *corev1.Pod]

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newPodStore(t *testing.T) *podStore {
	s := newStore[corev1.Pod](corev1.SchemeGroupVersion.WithKind("Pod"), read.Trim, newPacker())
	byOwner := func(pod client.Object) []string { return []string{string(read.OwnerOf(pod))} }
	must(t, s.addIndex(read.OwnerIndex, byOwner))
	return s
}

func newPod(namespace, name, owner string, version int) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: name, ResourceVersion: fmt.Sprint(version),
			Labels:          map[string]string{"app": owner, "parity": fmt.Sprint(version % 2)},
			OwnerReferences: []metav1.OwnerReference{{Name: owner, UID: types.UID(owner), Controller: new(true)}},
		},
		Spec:   corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: fmt.Sprint("web:v", version)}}},
		Status: corev1.PodStatus{Phase: corev1.PodRunning},
	}
}

func replace(t *testing.T, s *podStore, pods ...*corev1.Pod) {
	t.Helper()
	var items []any
	for _, pod := range pods {
		e, err := s.listed(pod.DeepCopy())
		must(t, err)
		items = append(items, e)
	}
	must(t, s.Replace(items, ""))
}

func list(t *testing.T, s *podStore, options ...client.ListOption) []*corev1.Pod {
	t.Helper()
	pods, err := s.matching(t.Context(), new(client.ListOptions).ApplyOptions(options))
	must(t, err)
	return pods
}

func countUnpacked(s *podStore) (n int) {
	for _, e := range s.entries {
		if e.object.Load() != nil {
			n++
		}
	}
	return n
}

// isSame compares all but the names of the types, which only a deep copy has.
func isSame(a, b *corev1.Pod) bool {
	if a == nil || b == nil {
		return a == b
	}
	return reflect.DeepEqual([]any{a.ObjectMeta, a.Spec, a.Status}, []any{b.ObjectMeta, b.Spec, b.Status})
}

// podsByKey is a cluster, or what a handler has heard of one.
type podsByKey map[client.ObjectKey]*corev1.Pod

func keyed(pods []*corev1.Pod) podsByKey {
	all := podsByKey{}
	for _, pod := range pods {
		all[client.ObjectKeyFromObject(pod)] = pod
	}
	return all
}

// follow returns a handler that keeps the pods current, and checks that each event follows from the one before.
func (all podsByKey) follow(t *testing.T) toolscache.ResourceEventHandler {
	hear := func(before, after *corev1.Pod, key client.ObjectKey) {
		if !isSame(all[key], before) {
			t.Fatalf("the event is from %v, but the last one left %v", before, all[key])
		}
		all[key] = after
		if after == nil {
			delete(all, key)
		}
	}
	keyOf := func(pod any) client.ObjectKey { return client.ObjectKeyFromObject(pod.(*corev1.Pod)) }
	return toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(pod any) { hear(nil, pod.(*corev1.Pod), keyOf(pod)) },
		UpdateFunc: func(before, after any) { hear(before.(*corev1.Pod), after.(*corev1.Pod), keyOf(after)) },
		DeleteFunc: func(pod any) {
			if missed, ok := pod.(toolscache.DeletedFinalStateUnknown); ok {
				pod = missed.Obj
			}
			hear(pod.(*corev1.Pod), nil, keyOf(pod))
		},
	}
}

func (all podsByKey) want(t *testing.T, what string, got []*corev1.Pod, matches func(*corev1.Pod) bool) {
	t.Helper()
	wanted := maps.Clone(all)
	maps.DeleteFunc(wanted, func(_ client.ObjectKey, pod *corev1.Pod) bool { return !matches(pod) })
	if len(got) != len(wanted) || !maps.EqualFunc(wanted, keyed(got), isSame) {
		t.Fatalf("%s has %d pods of %d: %s", what, len(got), len(wanted), cmp.Diff(wanted, keyed(got)))
	}
}

// history changes a cluster at random, and tells a store as a reflector would.
type history struct {
	*rand.Rand
	store          *podStore
	cluster, heard podsByKey
	version        int
}

func (h *history) anyPod() *corev1.Pod {
	h.version++
	namespace := []string{"shop", "shop-2", "sho"}[h.IntN(3)]
	return newPod(namespace, fmt.Sprint("web-", h.IntN(6)), fmt.Sprint("set-", h.IntN(4)), h.version)
}

// change returns the call that tells of it.
func (h *history) change() (tell func() error) {
	pod := h.anyPod()
	key := client.ObjectKeyFromObject(pod)
	if gone := h.cluster[key]; gone != nil && h.IntN(3) == 0 {
		delete(h.cluster, key)
		return func() error { return h.store.Delete(gone.DeepCopy()) }
	}
	h.cluster[key] = pod
	return func() error { return h.store.Update(pod.DeepCopy()) }
}

func (h *history) step(t *testing.T) {
	like := h.anyPod()
	inNamespace := client.InNamespace(like.Namespace)
	ofOwner := client.MatchingFields{read.OwnerIndex: string(read.OwnerOf(like))}
	isNear := func(pod *corev1.Pod) bool { return pod.Namespace == like.Namespace }
	isSibling := func(pod *corev1.Pod) bool { return read.OwnerOf(pod) == read.OwnerOf(like) }
	switch h.IntN(12) {
	case 0:
		for range h.IntN(6) {
			h.change() // The watch is broken.
		}
		replace(t, h.store, slices.Collect(maps.Values(h.cluster))...)
	case 1, 2:
		for range h.IntN(2 * sweepsAfterList) {
			h.store.sweep()
		}
	case 3:
		h.cluster.want(t, "an owner", list(t, h.store, ofOwner), isSibling)
	case 4:
		isBoth := func(pod *corev1.Pod) bool { return isNear(pod) && isSibling(pod) }
		h.cluster.want(t, "an owner in a namespace", list(t, h.store, inNamespace, ofOwner), isBoth)
	case 5:
		isOdd := func(pod *corev1.Pod) bool { return isNear(pod) && pod.Labels["parity"] == "1" }
		h.cluster.want(t, "a label", list(t, h.store, inNamespace, client.MatchingLabels{"parity": "1"}), isOdd)
	case 6:
		got := []*corev1.Pod{{}}
		err := h.store.get(t.Context(), client.ObjectKeyFromObject(like), got[0], &client.GetOptions{})
		must(t, client.IgnoreNotFound(err))
		if err != nil {
			got = nil
		}
		h.cluster.want(t, "a name", got, func(pod *corev1.Pod) bool { return isNear(pod) && pod.Name == like.Name })
	default:
		must(t, h.change()())
	}
}

func TestReadsAndEventsFollowAnyHistory(t *testing.T) {
	for seed := range uint64(100) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			h := &history{Rand: random, store: newPodStore(t), cluster: podsByKey{}, heard: podsByKey{}}
			h.store.addHandler(h.heard.follow(t))
			replace(t, h.store)
			for range 200 {
				h.step(t)
			}
			isAny := func(*corev1.Pod) bool { return true }
			h.cluster.want(t, "the store", list(t, h.store), isAny)
			h.cluster.want(t, "the handler", slices.Collect(maps.Values(h.heard)), isAny)
		})
	}
}

func TestAReaderNeverMissesAPod(t *testing.T) {
	const size = 20
	generation := func(n int) (pods []*corev1.Pod) {
		for i := range size {
			pods = append(pods, newPod("shop", fmt.Sprint("web-", n+i), "set", n))
		}
		return pods
	}
	s := newPodStore(t)
	replace(t, s, generation(0)...)
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	running.Go(func() {
		for ctx.Err() == nil {
			s.sweep()
		}
	})
	for _, selector := range []fields.Selector{nil, fields.OneTermEqualSelector(read.OwnerIndex, "set")} {
		running.Go(func() {
			for ctx.Err() == nil {
				pods, err := s.matching(ctx, &client.ListOptions{Namespace: "shop", FieldSelector: selector})
				if got := len(keyed(pods)); got != size || err != nil {
					t.Errorf("a reader sees %d pods: %v", got, err)
					return
				}
			}
		})
	}
	for n := range 100 {
		replace(t, s, generation(n)...)
		for _, pod := range generation(n) {
			must(t, s.Update(pod))
		}
	}
}

func TestAStoreThatIsNotFilledAnswersNoRead(t *testing.T) {
	s := newPodStore(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, listErr := s.matching(ctx, &client.ListOptions{})
	getErr := s.get(ctx, client.ObjectKey{Name: "web"}, &corev1.Pod{}, &client.GetOptions{})
	if !apierrors.IsTimeout(listErr) || !apierrors.IsTimeout(getErr) {
		t.Fatalf("got %v and %v", listErr, getErr)
	}
}

func TestAListThatCannotBeAnsweredWholeFails(t *testing.T) {
	s := newPodStore(t)
	replace(t, s, newPod("shop", "web", "set", 1))
	for name, options := range map[string]client.ListOptions{
		"a page":           {Limit: 1},
		"an unknown index": {FieldSelector: fields.OneTermEqualSelector("node", "a")},
		"an inequality":    {FieldSelector: fields.OneTermNotEqualSelector(read.OwnerIndex, "other")},
		"two terms":        {FieldSelector: fields.Set{read.OwnerIndex: "set", "node": "a"}.AsSelector()},
	} {
		if _, err := s.matching(t.Context(), &options); err == nil {
			t.Errorf("%s is answered", name)
		}
	}
}

func TestOnlyWhatIsInUseStaysUnpacked(t *testing.T) {
	s := newPodStore(t)
	wantAfter := func(sweeps, unpacked int) {
		t.Helper()
		for range sweeps {
			s.sweep()
		}
		if got := countUnpacked(s); got != unpacked {
			t.Fatalf("%d pods are unpacked, and not %d", got, unpacked)
		}
	}
	replace(t, s, newPod("shop", "web", "set", 1), newPod("shop", "db", "other", 1))
	must(t, s.get(t.Context(), client.ObjectKey{Namespace: "shop", Name: "db"}, &corev1.Pod{}, &client.GetOptions{}))
	wantAfter(0, 0)

	list(t, s, client.MatchingFields{read.OwnerIndex: "set"})
	must(t, s.Update(newPod("shop", "web", "set", 2)))
	must(t, s.Update(newPod("shop", "db", "other", 2)))
	wantAfter(sweepsAfterTouch, 2)
	wantAfter(1, 1)
	wantAfter(sweepsAfterList-sweepsAfterTouch-1, 1)
	wantAfter(1, 0)
}

func TestListingAgainKeepsWhatHasNotChanged(t *testing.T) {
	s := newPodStore(t)
	packed, unpacked := newPod("shop", "a", "set", 1), newPod("shop", "b", "set", 1)
	replace(t, s, packed)
	must(t, s.Update(unpacked.DeepCopy()))
	before := slices.Clone(s.entries)
	s.addHandler(toolscache.ResourceEventHandlerFuncs{UpdateFunc: func(_, pod any) { t.Errorf("%v is news", pod) }})
	replace(t, s, unpacked, packed)
	if !slices.Equal(before, s.entries) {
		t.Fatal("the pods are stored anew")
	}
}

func TestANewHandlerIsShownWhatTidegateHasMarked(t *testing.T) {
	plain, standby, gated := newPod("shop", "a", "set", 1), newPod("shop", "b", "set", 1), newPod("shop", "c", "set", 1)
	standby.Labels[v1alpha1.LabelStandbyPool] = "warm"
	set := &v1alpha1.SidecarSet{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "agent"}}
	gated.Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: sidecar.NewSet(set).Gate()}}
	s := newPodStore(t)
	replace(t, s, plain, standby, gated)
	heard := podsByKey{}
	s.addHandler(heard.follow(t))
	isAny := func(*corev1.Pod) bool { return true }
	keyed([]*corev1.Pod{standby, gated}).want(t, "the handler", slices.Collect(maps.Values(heard)), isAny)

	for _, label := range []string{v1alpha1.LabelHold, v1alpha1.LabelIntercept, v1alpha1.LabelTraffic} {
		plain.Labels = map[string]string{label: "a"}
		if !isMarked(plain) {
			t.Errorf("%s is no mark", label)
		}
	}
}

func TestAFamilyIsForgottenWithItsLastMember(t *testing.T) {
	s := newPodStore(t)
	replace(t, s, newPod("shop", "a", "stays", 1), newPod("shop", "b", "goes", 1))
	replace(t, s, newPod("shop", "c", "stays", 2))
	runtime.GC()
	s.packer.forgetGoneFamilies()
	if got := slices.Collect(maps.Keys(s.packer.firsts)); !slices.Equal(got, []types.UID{"stays"}) {
		t.Fatalf("the families are %v", got)
	}
	if pod := list(t, s)[0]; pod.Name != "c" {
		t.Fatalf("the pod is %v", pod)
	}
}
