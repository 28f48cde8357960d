package packed

import (
	"cmp"
	"fmt"
	"strings"
	"sync/atomic"
	"time"
	"unique"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// sweepInterval is how often objects that are not in use are packed.
	sweepInterval = 2 * time.Second
	// sweepsAfterTouch is how many sweeps leave an object alone after a change or a Get. Event handlers get the owners
	// of every pod in the cluster, so a Get shows no more interest than a change does.
	sweepsAfterTouch = 1
	// sweepsAfterList is that number for an object that was listed.
	sweepsAfterList = 15
)

// message is a pointer to one of Kubernetes' own types, which have a protobuf form.
type message[T any] interface {
	*T
	client.Object
	DeepCopyInto(*T)
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

// entry is one version of an object: unpacked, packed or both.
type entry[T any] struct {
	namespace, name string
	// object is nil only while packed is set. Packed is set once, and read only after object has been seen nil.
	object atomic.Pointer[T]
	packed blob
	// sweepsLeft counts down to the sweep that packs the object.
	sweepsLeft atomic.Int32
	isMarked   bool
}

func newEntry[T any](object client.Object) *entry[T] {
	namespace := unique.Make(object.GetNamespace()).Value()
	return &entry[T]{namespace: namespace, name: object.GetName(), isMarked: isMarked(object)}
}

// GetObjectKind implements runtime.Object, so that a reflector takes a list of entries.
func (e *entry[T]) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

// DeepCopyObject implements runtime.Object. What an entry stands for never changes.
func (e *entry[T]) DeepCopyObject() runtime.Object { return e }

func (e *entry[T]) key() client.ObjectKey {
	return client.ObjectKey{Namespace: e.namespace, Name: e.name}
}

func (e *entry[T]) compare(key client.ObjectKey) int {
	return cmp.Or(strings.Compare(e.namespace, key.Namespace), strings.Compare(e.name, key.Name))
}

func (e *entry[T]) keepFor(sweeps int32) {
	if e.sweepsLeft.Load() < sweeps {
		e.sweepsLeft.Store(sweeps)
	}
}

// unpacked is an entry's object, for the moment.
type unpacked[T any] struct {
	entry  *entry[T]
	object *T
}

// peek returns an entry's object, and leaves it packed if it is.
func (s *store[T, P]) peek(e *entry[T]) P {
	if object := e.object.Load(); object != nil {
		return object
	}
	// The handlers of one event all ask for the same objects.
	if last := s.lastUnpacked.Load(); last != nil && last.entry == e {
		return last.object
	}
	object := P(new(T))
	if err := object.Unmarshal(e.packed.bytes()); err != nil {
		// These bytes never left the process. To go on would show a decision fewer objects than there are.
		panic(fmt.Sprintf("unpacking %s %s: %v", s.kind.Kind, e.key(), err))
	}
	s.lastUnpacked.Store(&unpacked[T]{entry: e, object: object})
	return object
}

// use returns an entry's object, and keeps it unpacked for a while.
func (s *store[T, P]) use(e *entry[T]) P {
	e.keepFor(sweepsAfterList)
	if object := e.object.Load(); object != nil {
		return object
	}
	object := s.peek(e)
	e.object.Store(object)
	return object
}

// protobufOf returns an entry's bytes, which must not be changed.
func (s *store[T, P]) protobufOf(e *entry[T]) ([]byte, error) {
	if object := e.object.Load(); object != nil {
		return P(object).Marshal()
	}
	return e.packed.bytes(), nil
}

// sweep packs the objects whose time is up. Only one goroutine calls it.
func (s *store[T, P]) sweep() {
	for _, e := range s.countDown() {
		if e.packed.base == nil {
			object := P(e.object.Load())
			protobuf, err := object.Marshal()
			if err != nil {
				continue // It stays as it is, which costs only memory.
			}
			e.packed = s.packer.pack(familyOf(object), protobuf)
		}
		e.object.Store(nil)
	}
}

func (s *store[T, P]) countDown() (due []*entry[T]) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, e := range s.entries {
		if e.object.Load() != nil && e.sweepsLeft.Add(-1) < 0 {
			due = append(due, e)
		}
	}
	return due
}
