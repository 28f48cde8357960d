package write

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"gomodules.xyz/jsonpatch/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/optional"
)

// Executor makes writes against kube-apiserver.
type Executor struct{ kube client.Client }

// NewExecutor takes a client that does not read from a cache.
func NewExecutor(kube client.Client) Executor { return Executor{kube: kube} }

// Do makes a write. The result's error is ErrStale if the precondition has failed or the object is gone.
func (e Executor) Do(ctx context.Context, w Write) Result {
	stored, err := e.do(ctx, w)
	if err != nil {
		return Result{Write: w, Err: AsStale(err)}
	}
	return Result{Write: w, Stored: stored}
}

func (e Executor) do(ctx context.Context, w Write) (stored client.Object, err error) {
	switch w := w.(type) {
	case Create:
		stored = w.Object.DeepCopyObject().(client.Object)
		return stored, e.kube.Create(ctx, stored, client.FieldOwner(FieldManager))
	case Patch:
		stored, err = e.patch(ctx, w)
		if errors.Is(err, ErrStale) && w.Otherwise != nil {
			return e.do(ctx, *w.Otherwise)
		}
		return stored, err
	case PatchStatus:
		return e.patchStatus(ctx, w)
	case SetConditions:
		return e.setConditions(ctx, w)
	case Delete:
		unchanged := client.Preconditions{
			UID:             new(w.Object.GetUID()),
			ResourceVersion: new(w.Object.GetResourceVersion()),
		}
		return nil, e.kube.Delete(ctx, emptyLike(w.Object), unchanged)
	case LiftHold:
		return e.liftHold(ctx, w)
	}
	return nil, fmt.Errorf("%T is not a write", w)
}

func (e Executor) patch(ctx context.Context, p Patch) (client.Object, error) {
	p.Before, p.After = forPatch(p.Before, p.After)
	tests, err := e.tests(ctx, p.If, p.Before)
	if err != nil {
		return nil, err
	}
	before, err := json.Marshal(p.Before)
	if err != nil {
		return nil, err
	}
	after, err := json.Marshal(p.After)
	if err != nil {
		return nil, err
	}
	changes, err := jsonpatch.CreatePatch(before, after)
	if err != nil {
		return nil, err
	}
	var options []client.PatchOption
	if p.DryRun {
		options = append(options, client.DryRunAll)
	}
	return e.send(ctx, p.Before, append(tests, changes...), options...)
}

// forPatch returns an object and an edited copy of it in the version to send their difference in.
func forPatch(before, after client.Object) (_, _ client.Object) {
	versioned, isOptional := before.(optional.Object)
	if !isOptional {
		return before, after
	}
	from, to := versioned.ForPatch(after)
	return from.(client.Object), to.(client.Object)
}

// send makes one JSON patch.
func (e Executor) send(
	ctx context.Context, object client.Object, operations []jsonpatch.Operation, options ...client.PatchOption,
) (stored client.Object, err error) {
	body, err := json.Marshal(operations)
	if err != nil {
		return nil, err
	}
	stored = emptyLike(object)
	options = append(options, client.FieldOwner(FieldManager))
	err = e.kube.Patch(ctx, stored, client.RawPatch(types.JSONPatchType, body), options...)
	return stored, AsStale(err)
}

func (e Executor) patchStatus(ctx context.Context, p PatchStatus) (client.Object, error) {
	stored := p.After.DeepCopyObject().(client.Object)
	change := client.MergeFromWithOptions(p.Before, client.MergeFromWithOptimisticLock{})
	return stored, e.kube.Status().Patch(ctx, stored, change, client.FieldOwner(FieldManager))
}

func (e Executor) setConditions(ctx context.Context, s SetConditions) (client.Object, error) {
	body, err := json.Marshal(map[string]any{
		"metadata": metav1.ObjectMeta{ResourceVersion: s.Pod.ResourceVersion},
		"status":   map[string]any{"conditions": s.Conditions},
	})
	if err != nil {
		return nil, err
	}
	stored := emptyLike(s.Pod)
	change := client.RawPatch(types.StrategicMergePatchType, body)
	return stored, e.kube.Status().Patch(ctx, stored, change, client.FieldOwner(FieldManager))
}

// emptyLike returns an object with only the type and the name of another, for a reply to be decoded into.
func emptyLike(object client.Object) client.Object {
	empty := reflect.New(reflect.TypeOf(object).Elem()).Interface().(client.Object)
	empty.GetObjectKind().SetGroupVersionKind(object.GetObjectKind().GroupVersionKind())
	if versioned, isOptional := object.(optional.Object); isOptional {
		kind := object.GetObjectKind().GroupVersionKind().Kind
		empty.GetObjectKind().SetGroupVersionKind(versioned.ReadAs().WithKind(kind))
	}
	empty.SetNamespace(object.GetNamespace())
	empty.SetName(object.GetName())
	return empty
}
