package progress

import (
	"context"
	"errors"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/read"
)

const (
	// singleReads is how many reads of one kind and namespace go to Kubernetes one by one. For so few,
	// that is cheaper than listing the namespace.
	singleReads = 3
	// shelvedPods is the most pods that one request keeps. Beyond them, each reader lists its own.
	shelvedPods = 2000
	// podReads is how many of those lists one request has under way.
	podReads = 4
	// shelfToken begins the continue token of a list from a shelf. A position follows.
	shelfToken = "shelf:"
)

var errNoRoom = errors.New("there are too many pods to keep")

type batchKey struct{}

// batch holds the lists that one request has made.
type batch struct {
	mu      sync.Mutex
	shelves map[shelfName]*shelf
	pods    *podRoom
}

// podRoom bounds the pods that one request holds.
type podRoom struct{ shelved, reading *semaphore.Weighted }

func newPodRoom() *podRoom {
	return &podRoom{shelved: semaphore.NewWeighted(shelvedPods), reading: semaphore.NewWeighted(podReads)}
}

type shelfName struct {
	kind      schema.GroupVersionKind
	namespace string
}

type shelf struct {
	reads int
	items func() ([]runtime.Object, error)
}

// Batched returns a context in which reads from Kubernetes share their calls: the pods of a hundred
// rollouts cost one list. It keeps what it has read, so it is for one request that writes nothing.
func Batched(ctx context.Context) context.Context { return withBatch(ctx, newPodRoom()) }

// withBatch keeps a batch that the context already has.
func withBatch(ctx context.Context, pods *podRoom) context.Context {
	if ctx.Value(batchKey{}) != nil {
		return ctx
	}
	return context.WithValue(ctx, batchKey{}, &batch{shelves: map[shelfName]*shelf{}, pods: pods})
}

// batching reads through the context's batch, if it has one.
type batching struct{ client.Client }

// shelf returns nil if the read should be made singly.
func (b batching) shelf(ctx context.Context, object runtime.Object, namespace string) *shelf {
	shared, ok := ctx.Value(batchKey{}).(*batch)
	if _, unstructured := object.(runtime.Unstructured); !ok || unstructured {
		return nil
	}
	kind, err := b.GroupVersionKindFor(object)
	if err != nil {
		return nil
	}
	kind.Kind = strings.TrimSuffix(kind.Kind, "List") + "List"
	shared.mu.Lock()
	defer shared.mu.Unlock()
	s := shared.shelves[shelfName{kind, namespace}]
	if s == nil {
		s = &shelf{}
		shared.shelves[shelfName{kind, namespace}] = s
	}
	if s.reads++; s.reads <= singleReads {
		return nil
	}
	if s.items == nil {
		s.items = sync.OnceValues(func() ([]runtime.Object, error) {
			// The reader that came first may finish, and end its context, while others still wait.
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), liveTimeout)
			defer cancel()
			if kind.Kind == "PodList" {
				return shared.shelvePods(ctx, b.Client, namespace)
			}
			list, err := b.Scheme().New(kind)
			if err == nil {
				err = b.Client.List(ctx, list.(client.ObjectList), client.InNamespace(namespace))
			}
			if err != nil {
				return nil, err
			}
			return meta.ExtractList(list)
		})
	}
	return s
}

func (b *batch) shelvePods(ctx context.Context, kube client.Reader, namespace string) ([]runtime.Object, error) {
	count, err := read.CountPods(ctx, kube, namespace)
	if err != nil {
		return nil, err
	}
	if !b.pods.shelved.TryAcquire(count) {
		return nil, errNoRoom
	}
	var pods corev1.PodList
	if err := kube.List(ctx, &pods, client.InNamespace(namespace), client.Limit(shelvedPods)); err != nil {
		return nil, err
	}
	if pods.Continue != "" {
		return nil, errNoRoom
	}
	return meta.ExtractList(&pods)
}

// listSingly goes to Kubernetes. A query's fields all run at once, so its lists of pods take turns.
func (b batching) listSingly(ctx context.Context, list client.ObjectList, options []client.ListOption) error {
	shared, batched := ctx.Value(batchKey{}).(*batch)
	if _, pods := list.(*corev1.PodList); pods && batched {
		if err := shared.pods.reading.Acquire(ctx, 1); err != nil {
			return err
		}
		defer shared.pods.reading.Release(1)
	}
	return b.Client.List(ctx, list, options...)
}

func (b batching) Get(
	ctx context.Context,
	key client.ObjectKey,
	object client.Object,
	options ...client.GetOption,
) error {
	s := b.shelf(ctx, object, key.Namespace)
	if s == nil {
		return b.Client.Get(ctx, key, object, options...)
	}
	items, err := s.items()
	if errors.Is(err, errNoRoom) {
		return b.Client.Get(ctx, key, object, options...)
	} else if err != nil {
		return err
	}
	for _, item := range items {
		if item.(client.Object).GetName() == key.Name {
			reflect.ValueOf(object).Elem().Set(reflect.ValueOf(item.DeepCopyObject()).Elem())
			return nil
		}
	}
	return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
}

func (b batching) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	wanted := (&client.ListOptions{}).ApplyOptions(options)
	var s *shelf
	token, resumes := strings.CutPrefix(wanted.Continue, shelfToken)
	if wanted.FieldSelector == nil && (wanted.Continue == "" || resumes) {
		s = b.shelf(ctx, list, wanted.Namespace)
	}
	if s == nil {
		return b.listSingly(ctx, list, options)
	}
	items, err := s.items()
	if errors.Is(err, errNoRoom) {
		return b.listSingly(ctx, list, options)
	} else if err != nil {
		return err
	}
	// A limit is kept to, or a query's fields would each hold a copy of the whole shelf.
	from, _ := strconv.Atoi(token)
	var matching []runtime.Object
	var remaining int64
	for i, item := range items[from:] {
		switch {
		case wanted.LabelSelector != nil && !wanted.LabelSelector.Matches(labels.Set(item.(client.Object).GetLabels())):
		case wanted.Limit == 0 || int64(len(matching)) < wanted.Limit:
			matching, token = append(matching, item.DeepCopyObject()), strconv.Itoa(from+i+1)
		default:
			remaining++
		}
	}
	if remaining > 0 {
		list.SetContinue(shelfToken + token)
		list.SetRemainingItemCount(&remaining)
	}
	return meta.SetList(list, matching)
}
