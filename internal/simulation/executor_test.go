package simulation

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

var errCrashed = errors.New("the controller has crashed")

func isStale(err error) bool { return errors.Is(err, write.ErrStale) }

// executor makes the writes of one step of one of Tidegate's controllers. It implements driver.Executor.
type executor struct {
	store *store
	// writesLeft is how many writes get through before the controller crashes.
	writesLeft int
	// meanwhile is what others do just before a write arrives. It may be nil.
	meanwhile func()
}

// newExecutor returns one that, if it is to crash, does so before one of its first few writes.
func (w *world) newExecutor(crashes bool) *executor {
	e := &executor{store: w.store, writesLeft: math.MaxInt}
	if crashes {
		e.writesLeft = pick(w, 0, 0, 1, 1, 2, 3)
	}
	return e
}

func (e *executor) Do(_ context.Context, w write.Write) write.Result {
	if e.writesLeft == 0 {
		return write.Result{Write: w, Err: errCrashed}
	}
	e.writesLeft--
	stored, err := e.do(w)
	return write.Result{Write: w, Stored: stored, Err: err}
}

func (e *executor) do(w write.Write) (stored client.Object, err error) {
	if e.meanwhile != nil {
		e.meanwhile()
	}
	switch w := w.(type) {
	case write.Create:
		return e.create(w)
	case write.Patch:
		stored, err = e.patch(w)
		if isStale(err) && w.Otherwise != nil {
			return e.do(*w.Otherwise)
		}
		return stored, err
	case write.PatchStatus:
		return e.patchStatus(w)
	case write.SetConditions:
		return e.setConditions(w)
	case write.Delete:
		return nil, e.delete(w)
	case write.LiftHold:
		return e.liftHold(w), nil
	}
	return nil, fmt.Errorf("the simulation cannot make a %T", w)
}

// current returns the stored form of an object that was read earlier, or write.ErrStale if it fails the precondition.
func (s *store) current(was client.Object, required write.Precondition) (client.Object, error) {
	live := s.find(was)
	if live == nil || !meets(required, was, live) {
		return nil, write.ErrStale
	}
	return live, nil
}

func meets(required write.Precondition, was, live client.Object) bool {
	isSameObject := live.GetUID() == was.GetUID()
	sameAnnotation := live.GetAnnotations()[v1alpha1.AnnotationHold] == was.GetAnnotations()[v1alpha1.AnnotationHold]
	sameHold := isSameObject && sameAnnotation && maps.Equal(live.GetLabels(), was.GetLabels())
	switch required {
	case write.SameVersion:
		return live.GetResourceVersion() == was.GetResourceVersion()
	case write.SameGeneration:
		wasHeld := hasHold(was) && was.GetLabels()[v1alpha1.LabelHold] != ""
		return isSameObject && live.GetGeneration() == was.GetGeneration() && (sameAnnotation || !wasHeld)
	case write.SameSpecAndHold:
		return sameHold && hasSameSpec(was, live)
	case write.SameHold:
		return sameHold
	case write.SameHoldAnnotation:
		return sameAnnotation
	case write.Always:
		return true
	}
	panic(fmt.Sprint("the simulation lacks precondition ", required))
}

// movesPodsUnguarded reports whether a patch could start or stop pods though the spec that it was planned from has
// changed. The race that would show this is too narrow for the histories to meet it often.
func movesPodsUnguarded(p write.Patch) bool {
	if p.DryRun || p.If == write.SameVersion || p.If == write.SameGeneration || p.If == write.SameSpecAndHold {
		return false
	}
	if before, isReplicaSet := p.Before.(*appsv1.ReplicaSet); isReplicaSet {
		return *before.Spec.Replicas != *p.After.(*appsv1.ReplicaSet).Spec.Replicas
	}
	return !hasSameSpec(p.Before, p.After)
}

func (e *executor) create(c write.Create) (client.Object, error) {
	if e.store.find(c.Object) != nil {
		return nil, write.ErrStale
	}
	stored := c.Object.DeepCopyObject().(client.Object)
	e.store.create(stored)
	return stored, nil
}

func (e *executor) patch(p write.Patch) (client.Object, error) {
	if movesPodsUnguarded(p) {
		panic(fmt.Sprintf("a patch changes the spec of a %T with no precondition on that spec", p.Before))
	}
	live, err := e.store.current(p.Before, p.If)
	if err != nil {
		return nil, err
	}
	patched := live.DeepCopyObject().(client.Object)
	after := p.After.DeepCopyObject().(client.Object)
	for _, part := range []string{"ObjectMeta", "Spec"} {
		applyDifference(field(patched, part), field(p.Before, part), field(after, part))
	}
	e.store.admit(patched)
	patched = e.store.admitOwn(patched)
	if !p.DryRun {
		e.store.update(patched)
	}
	return patched, nil
}

// applyDifference changes in live only what differs between before and after, as a patch does.
// It takes a list as a whole.
func applyDifference(live, before, after reflect.Value) {
	switch {
	case live.Kind() == reflect.Struct && hasOnlyExportedFields(live.Type()):
		for i := range live.NumField() {
			applyDifference(live.Field(i), before.Field(i), after.Field(i))
		}
	case before.IsZero() && after.IsZero(), reflect.DeepEqual(before.Interface(), after.Interface()):
	case live.Kind() == reflect.Map && !live.IsNil():
		for key := range before.Seq() {
			if !after.MapIndex(key).IsValid() {
				live.SetMapIndex(key, reflect.Value{})
			}
		}
		for key, value := range after.Seq2() {
			if was := before.MapIndex(key); !was.IsValid() || !was.Equal(value) {
				live.SetMapIndex(key, value)
			}
		}
	default:
		live.Set(after)
	}
}

// hasOnlyExportedFields is false for values such as a time. Kubernetes' types have only fields of one sort.
func hasOnlyExportedFields(t reflect.Type) bool { return t.NumField() > 0 && t.Field(0).IsExported() }

func (e *executor) patchStatus(p write.PatchStatus) (client.Object, error) {
	live, err := e.store.current(p.Before, write.SameVersion)
	if err != nil {
		return nil, err
	}
	patched := reflect.New(reflect.TypeOf(live).Elem())
	patched.Elem().Set(reflect.ValueOf(live).Elem())
	stored := patched.Interface().(client.Object)
	field(stored, "Status").Set(field(p.After, "Status"))
	e.store.updateStatus(stored)
	return stored, nil
}

func (e *executor) setConditions(s write.SetConditions) (client.Object, error) {
	required := write.SameVersion
	if s.Pod.ResourceVersion == "" {
		required = write.Always
	}
	live, err := e.store.current(s.Pod, required)
	if err != nil {
		return nil, err
	}
	pod := shallow(live.(*corev1.Pod))
	for _, condition := range s.Conditions {
		others := slices.DeleteFunc(slices.Clone(pod.Status.Conditions), func(c corev1.PodCondition) bool {
			return c.Type == condition.Type
		})
		pod.Status.Conditions = append(others, condition)
	}
	// The watchers must see this one, because closing a readiness gate takes a pod out of service.
	e.store.update(pod)
	return pod, nil
}

func (e *executor) delete(d write.Delete) error {
	live, err := e.store.current(d.Object, write.SameVersion)
	if err != nil {
		return err
	}
	e.store.delete(live)
	return nil
}

// liftHold leaves managedFields out, which the store does not keep up to date.
func (e *executor) liftHold(l write.LiftHold) client.Object {
	live, err := e.store.current(l.Object, write.SameHoldAnnotation)
	if err != nil {
		return nil
	}
	lifted := live.DeepCopyObject().(client.Object)
	delete(lifted.GetLabels(), v1alpha1.LabelHold)
	delete(lifted.GetLabels(), v1alpha1.LabelIntercept)
	delete(lifted.GetAnnotations(), v1alpha1.AnnotationObservedGeneration)
	delete(lifted.GetAnnotations(), v1alpha1.AnnotationHold)
	delete(lifted.GetAnnotations(), v1alpha1.AnnotationHeldBy)
	e.store.update(lifted)
	return lifted
}
