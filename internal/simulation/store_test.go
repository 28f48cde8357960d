package simulation

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/read"
)

// view is the objects of one namespace, by type and in order of name. Neither the objects nor the slices are ever
// changed, so a copy of the map is a snapshot. It implements client.Reader.
type view map[reflect.Type][]client.Object

func (v view) search(kind reflect.Type, name string) (index int, found bool) {
	byName := func(object client.Object, name string) int { return strings.Compare(object.GetName(), name) }
	return slices.BinarySearchFunc(v[kind], name, byName)
}

// find returns the stored object with the type and the name of another, or nil.
func (v view) find(like client.Object) client.Object {
	kind := reflect.TypeOf(like)
	if i, found := v.search(kind, like.GetName()); found {
		return v[kind][i]
	}
	return nil
}

// get returns an object, which must not be changed, or nil.
func get[T client.Object](s *store, name string) (object T) {
	kind := reflect.TypeFor[T]()
	if i, found := s.search(kind, name); found {
		return s.view[kind][i].(T)
	}
	return object
}

// all returns the objects of a type, which must not be changed.
func all[T client.Object](s *store) []T {
	stored := s.view[reflect.TypeFor[T]()]
	objects := make([]T, len(stored))
	for i, object := range stored {
		objects[i] = object.(T)
	}
	return objects
}

// ownedBy returns the objects of a type that an owner controls.
func ownedBy[T client.Object](s *store, owner metav1.Object) []T {
	uid := owner.GetUID()
	return slices.DeleteFunc(all[T](s), func(object T) bool { return !isOwnedBy(object, uid) })
}

// byAge puts the object first that was created first.
func byAge[T metav1.Object](a, b T) int {
	return cmp.Or(cmp.Compare(len(a.GetUID()), len(b.GetUID())), cmp.Compare(a.GetUID(), b.GetUID()))
}

// isOwnedBy relies on each object here having at most one owner.
func isOwnedBy(object metav1.Object, owner types.UID) bool {
	owners := object.GetOwnerReferences()
	return len(owners) > 0 && owners[0].UID == owner
}

// shallow returns a copy that shares its maps, slices and pointers with the original.
func shallow[T any](object *T) *T { return new(*object) }

func (v view) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	kind := reflect.TypeOf(into)
	i, found := v.search(kind, key.Name)
	if !found {
		return apierrors.NewNotFound(schema.GroupResource{Resource: kind.Elem().Name()}, key.Name)
	}
	reflect.ValueOf(into).Elem().Set(reflect.ValueOf(v[kind][i].DeepCopyObject()).Elem())
	return nil
}

// List makes shallow copies, as a cache does when it is asked to. It returns everything in one page.
func (v view) List(_ context.Context, into client.ObjectList, options ...client.ListOption) error {
	query := (&client.ListOptions{}).ApplyOptions(options)
	items := reflect.ValueOf(into).Elem().FieldByName("Items")
	matching := slices.Clone(v[reflect.PointerTo(items.Type().Elem())])
	if selector := query.LabelSelector; selector != nil {
		matching = slices.DeleteFunc(matching, func(object client.Object) bool {
			return !selector.Matches(labels.Set(object.GetLabels()))
		})
	}
	if query.FieldSelector != nil && len(matching) > 0 {
		owner, isByOwner := query.FieldSelector.RequiresExactMatch(read.OwnerIndex)
		if !isByOwner {
			return fmt.Errorf("the simulation has no index for %s", query.FieldSelector)
		}
		matching = slices.DeleteFunc(matching, func(object client.Object) bool {
			return !isOwnedBy(object, types.UID(owner))
		})
	}
	items.Grow(len(matching))
	items.SetLen(len(matching))
	for i, object := range matching {
		items.Index(i).Set(reflect.ValueOf(object).Elem())
	}
	return nil
}

// store models kube-apiserver's storage. It keeps each object that it is given, which must not be changed afterwards.
type store struct {
	view
	now time.Time
	// kinds has the view's keys in a fixed order, so that a seed always gives the same history.
	kinds   []reflect.Type
	version int
	// admit is mutating admission. It sees what is created, and Tidegate's patches.
	admit func(client.Object)
	// admitOwn and admitStatus are Tidegate's webhook. They return what to store for its patch and for a status.
	admitOwn, admitStatus func(client.Object) client.Object
	// watchers are told of each write, except that of a status. Before or after is nil if there is no such object.
	watchers []func(before, after client.Object)
}

func newStore(now time.Time) *store {
	asSent := func(object client.Object) client.Object { return object }
	return &store{view: view{}, now: now, admit: func(client.Object) {}, admitOwn: asSent, admitStatus: asSent}
}

func (s *store) create(object client.Object) {
	if object.GetName() == "" {
		object.SetName(object.GetGenerateName() + strconv.Itoa(s.version))
	}
	object.SetNamespace(namespace)
	object.SetUID(types.UID("uid-" + strconv.Itoa(s.version)))
	object.SetCreationTimestamp(metav1.NewTime(s.now))
	object.SetGeneration(1)
	s.admit(object)
	s.put(object)
	s.notify(nil, object)
}

// update stores an object whose metadata or spec may have changed. It has no precondition.
func (s *store) update(object client.Object) {
	before := s.find(object)
	object.SetGeneration(before.GetGeneration())
	if raisesGeneration(before, object) {
		object.SetGeneration(before.GetGeneration() + 1)
	}
	s.put(object)
	s.notify(before, object)
}

func raisesGeneration(before, after client.Object) bool {
	if _, isDeployment := after.(*appsv1.Deployment); isDeployment {
		if !maps.Equal(before.GetAnnotations(), after.GetAnnotations()) {
			return true
		}
	}
	return !hasSameSpec(before, after)
}

func hasSameSpec(a, b client.Object) bool {
	return reflect.DeepEqual(field(a, "Spec").Addr().Interface(), field(b, "Spec").Addr().Interface())
}

func field(object client.Object, name string) reflect.Value {
	return reflect.ValueOf(object).Elem().FieldByName(name)
}

// updateStatus stores an object of which only the status has changed.
func (s *store) updateStatus(object client.Object) {
	admitted := s.admitStatus(object)
	if admitted == object || !reflect.DeepEqual(admitted, s.find(object)) {
		s.put(admitted)
	}
}

func (s *store) delete(object client.Object) {
	s.lose(object)
	s.notify(object, nil)
}

// lose removes an object without telling the watchers. It is for accidents, which break no promise.
func (s *store) lose(object client.Object) {
	kind := reflect.TypeOf(object)
	if i, found := s.search(kind, object.GetName()); found {
		s.version++
		s.view[kind] = slices.Delete(slices.Clone(s.view[kind]), i, i+1)
		s.trace("removed", object)
	}
}

func (s *store) put(object client.Object) {
	s.version++
	object.SetResourceVersion(strconv.Itoa(s.version))
	kind := reflect.TypeOf(object)
	if !slices.Contains(s.kinds, kind) {
		s.kinds = append(s.kinds, kind)
	}
	stored := s.view[kind]
	i, replaces := s.search(kind, object.GetName())
	rest := stored[i:]
	if replaces {
		rest = rest[1:]
	}
	s.view[kind] = slices.Concat(stored[:i], []client.Object{object}, rest)
	s.trace("stored", object)
}

func (s *store) notify(before, after client.Object) {
	for _, watcher := range s.watchers {
		watcher(before, after)
	}
}
