package packed

import (
	"bytes"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// store has all objects of one kind. One reflector writes to it.
type store[T any, P message[T]] struct {
	kind schema.GroupVersionKind
	// trim changes an object in place before it is stored.
	trim   toolscache.TransformFunc
	packer *packer
	// synced is closed once the first list is in.
	synced       *signal
	lastUnpacked atomic.Pointer[unpacked[T]]

	mu sync.RWMutex
	// entries are in order of namespace and name.
	entries []*entry[T]
	indexes map[string]*index[T]

	// notifying is taken before mu, and held from a change until all handlers have heard of it. So whoever holds it may
	// read entries. The handlers have no queues, which would be full of unpacked objects after a list.
	notifying sync.Mutex
	handlers  []toolscache.ResourceEventHandler
}

// change is nil before an addition, and nil after a deletion.
type change[T any] struct{ before, after *entry[T] }

func newStore[T any, P message[T]](
	kind schema.GroupVersionKind, trim toolscache.TransformFunc, packer *packer,
) *store[T, P] {
	return &store[T, P]{
		kind: kind, trim: trim, packer: packer, synced: newSignal(kind.Kind), indexes: map[string]*index[T]{},
	}
}

// Add implements toolscache.ReflectorStore.
func (s *store[T, P]) Add(item any) error { return s.Update(item) }

// Update implements toolscache.ReflectorStore.
func (s *store[T, P]) Update(item any) error {
	object, err := s.trimmed(item)
	if err != nil {
		return err
	}
	e := newEntry[T](object)
	e.object.Store(object)
	e.keepFor(sweepsAfterTouch)
	s.notifying.Lock()
	defer s.notifying.Unlock()
	s.notify(s.put(e))
	return nil
}

func (s *store[T, P]) put(e *entry[T]) change[T] {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := change[T]{after: e}
	if i, exists := s.search(e.key()); exists {
		c.before = s.entries[i]
		e.keepFor(c.before.sweepsLeft.Load())
		s.entries[i] = e
	} else {
		s.entries = slices.Insert(s.entries, i, e)
	}
	s.reindex(c)
	return c
}

// Delete implements toolscache.ReflectorStore.
func (s *store[T, P]) Delete(item any) error {
	lastState, err := s.trimmed(item)
	if err != nil {
		return err
	}
	s.notifying.Lock()
	defer s.notifying.Unlock()
	s.remove(client.ObjectKeyFromObject(lastState))
	for _, handler := range s.handlers {
		handler.OnDelete(lastState)
	}
	return nil
}

func (s *store[T, P]) remove(key client.ObjectKey) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i, exists := s.search(key); exists {
		s.reindex(change[T]{before: s.entries[i]})
		s.entries = slices.Delete(s.entries, i, i+1)
	}
}

// listed returns the entry for an object of a list, for Replace. An object that has not changed keeps its entry, so
// that listing again takes no more memory and causes no events.
func (s *store[T, P]) listed(object P) (*entry[T], error) {
	object, err := s.trimmed(object)
	if err != nil {
		return nil, err
	}
	protobuf, err := object.Marshal()
	if err != nil {
		return nil, err
	}
	if known := s.find(client.ObjectKeyFromObject(object)); known != nil {
		if was, err := s.protobufOf(known); err == nil && bytes.Equal(was, protobuf) {
			return known, nil
		}
	}
	e := newEntry[T](object)
	e.packed = s.packer.pack(familyOf(object), protobuf)
	return e, nil
}

// Replace implements toolscache.ReflectorStore, for entries that listed has returned. A reader sees all the old ones or
// all the new ones.
func (s *store[T, P]) Replace(items []any, _ string) error {
	entries := make([]*entry[T], len(items))
	for i, item := range items {
		entries[i] = item.(*entry[T])
	}
	slices.SortFunc(entries, func(a, b *entry[T]) int { return a.compare(b.key()) })
	s.notifying.Lock()
	defer s.notifying.Unlock()
	changes := s.swap(entries)
	s.synced.set()
	for _, c := range changes {
		s.notify(c)
	}
	return nil
}

func (s *store[T, P]) swap(entries []*entry[T]) (changes []change[T]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.entries {
		if _, remains := slices.BinarySearchFunc(entries, e.key(), (*entry[T]).compare); !remains {
			changes = append(changes, change[T]{before: e})
		}
	}
	for _, e := range entries {
		if i, exists := s.search(e.key()); !exists {
			changes = append(changes, change[T]{after: e})
		} else if s.entries[i] != e {
			changes = append(changes, change[T]{before: s.entries[i], after: e})
		}
	}
	for _, c := range changes {
		s.reindex(c)
	}
	s.entries = entries
	return changes
}

// Resync implements toolscache.ReflectorStore. The reflector has no period for it.
func (s *store[T, P]) Resync() error { return nil }

func (s *store[T, P]) trimmed(item any) (P, error) {
	item, err := s.trim(item)
	if err != nil {
		return nil, err
	}
	object, ok := item.(P)
	if !ok {
		return nil, fmt.Errorf("a %T is no %s", item, s.kind.Kind)
	}
	return object, nil
}

// search needs mu.
func (s *store[T, P]) search(key client.ObjectKey) (position int, exists bool) {
	return slices.BinarySearchFunc(s.entries, key, (*entry[T]).compare)
}

// reindex needs mu.
func (s *store[T, P]) reindex(c change[T]) {
	if c.before != nil {
		for _, x := range s.indexes {
			x.remove(c.before, s.peek(c.before))
		}
	}
	if c.after != nil {
		for _, x := range s.indexes {
			x.add(c.after, s.peek(c.after))
		}
	}
}

func (s *store[T, P]) addIndex(field string, extract client.IndexerFunc) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.indexes[field] != nil {
		return fmt.Errorf("the cache of %s already has the index %s", s.kind.Kind, field)
	}
	x := &index[T]{extract: extract, entries: map[string][]*entry[T]{}}
	for _, e := range s.entries {
		x.add(e, s.peek(e))
	}
	s.indexes[field] = x
	return nil
}
