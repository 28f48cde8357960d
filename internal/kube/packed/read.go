package packed

import (
	"context"
	"fmt"
	"slices"
	"sort"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// awaitSync keeps a store that is not filled yet from passing for a cluster without objects.
func (s *store[T, P]) awaitSync(ctx context.Context) error {
	if toolscache.IsDone(s.synced) {
		return nil
	}
	select {
	case <-s.synced.Done():
		return nil
	case <-ctx.Done():
		return apierrors.NewTimeoutError(fmt.Sprintf("the cache of %s is not filled yet", s.kind.Kind), 0)
	}
}

func (s *store[T, P]) find(key client.ObjectKey) *entry[T] {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if i, exists := s.search(key); exists {
		return s.entries[i]
	}
	return nil
}

func (s *store[T, P]) get(ctx context.Context, key client.ObjectKey, into client.Object, o *client.GetOptions) error {
	if err := s.awaitSync(ctx); err != nil {
		return err
	}
	e := s.find(key)
	if e == nil {
		return apierrors.NewNotFound(schema.GroupResource{Group: s.kind.Group, Resource: s.kind.Kind}, key.Name)
	}
	e.keepFor(sweepsAfterTouch)
	s.copyInto(into.(P), s.peek(e), o.UnsafeDisableDeepCopy)
	return nil
}

// copyInto copies as controller-runtime's cache does.
func (s *store[T, P]) copyInto(into, object P, isShallow *bool) {
	*into = *object
	if !ptr.Deref(isShallow, false) {
		object.DeepCopyInto(into)
		into.GetObjectKind().SetGroupVersionKind(s.kind)
	}
}

// matching returns the store's own objects, which must not be changed.
func (s *store[T, P]) matching(ctx context.Context, o *client.ListOptions) ([]P, error) {
	if o.Limit > 0 || o.Continue != "" {
		return nil, fmt.Errorf("the cache of %s has no pages", s.kind.Kind)
	}
	if err := s.awaitSync(ctx); err != nil {
		return nil, err
	}
	entries, err := s.candidates(o.Namespace, o.FieldSelector)
	if err != nil {
		return nil, err
	}
	objects := make([]P, 0, len(entries))
	for _, e := range entries {
		object := s.use(e)
		if o.LabelSelector == nil || o.LabelSelector.Matches(labels.Set(object.GetLabels())) {
			objects = append(objects, object)
		}
	}
	return objects, nil
}

func (s *store[T, P]) candidates(namespace string, selector fields.Selector) ([]*entry[T], error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if selector == nil {
		return slices.Clone(s.inNamespace(namespace)), nil
	}
	terms := selector.Requirements()
	if len(terms) != 1 || terms[0].Operator == selection.NotEquals || s.indexes[terms[0].Field] == nil {
		return nil, fmt.Errorf("the cache of %s has no index for %q", s.kind.Kind, selector)
	}
	entries := slices.Clone(s.indexes[terms[0].Field].entries[terms[0].Value])
	isElsewhere := func(e *entry[T]) bool { return namespace != "" && e.namespace != namespace }
	return slices.DeleteFunc(entries, isElsewhere), nil
}

// inNamespace needs mu.
func (s *store[T, P]) inNamespace(namespace string) []*entry[T] {
	if namespace == "" {
		return s.entries
	}
	first, _ := s.search(client.ObjectKey{Namespace: namespace})
	rest := s.entries[first:]
	return rest[:sort.Search(len(rest), func(i int) bool { return rest[i].namespace != namespace })]
}
