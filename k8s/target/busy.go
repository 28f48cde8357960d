package target

import (
	"context"
	"errors"
	"maps"
	"math"

	"gomodules.xyz/jsonpatch/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// unknownGeneration is that of a write that could not know its own. No status counts as current
// until noteGeneration has replaced it.
const unknownGeneration = math.MaxInt64

// orDespiteNoise makes the strict write, or if that is stale only through what does not concern us,
// turns before into after all the same. Each new annotation gives a Deployment a new generation, so a
// controller that annotates it often enough would otherwise stall its rollout.
func orDespiteNoise(strict Write, before workload, after client.Object) Write {
	return func(ctx context.Context, kube client.Client) error {
		if err := strict(ctx, kube); !errors.Is(err, ErrStale) {
			return err
		}
		was := before.parts().object
		spec, err := liveSpec(ctx, kube, before)
		if err != nil {
			return err
		}
		return patch(was, after, append(sameHold(was), jsonpatch.NewOperation("test", "/spec", spec))...)(ctx, kube)
	}
}

// liveSpec returns the spec with the fields that our types lack, or ErrStale if it is not the workload's.
func liveSpec(ctx context.Context, kube client.Client, w workload) (spec any, err error) {
	was, now := w.parts().object, w.clone().parts().object
	kind, err := kube.GroupVersionKindFor(was)
	if err != nil {
		return nil, err
	}
	var live unstructured.Unstructured
	live.SetGroupVersionKind(kind)
	if err := kube.Get(ctx, client.ObjectKeyFromObject(was), &live); err != nil {
		return nil, asStale(err)
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, now); err != nil {
		return nil, err
	}
	known, knownErr := runtime.DefaultUnstructuredConverter.ToUnstructured(was)
	found, foundErr := runtime.DefaultUnstructuredConverter.ToUnstructured(now)
	if err := errors.Join(knownErr, foundErr); err != nil {
		return nil, err
	}
	if !same(known["spec"], found["spec"]) || live.GetDeletionTimestamp() != nil {
		return nil, ErrStale
	}
	return live.Object["spec"], nil
}

// sameHold requires the same object, with the same labels and the same hold. The label tells if there is none.
func sameHold(was client.Object) []jsonpatch.Operation {
	// A nil map is sent as null, which passes where the field is absent. A test with no value at all
	// would make kube-apiserver 1.34 panic.
	tests := []jsonpatch.Operation{
		jsonpatch.NewOperation("test", "/metadata/uid", was.GetUID()),
		jsonpatch.NewOperation("test", "/metadata/labels", was.GetLabels()),
	}
	others := maps.Clone(was.GetAnnotations())
	if held, ok := others[v1alpha1.AnnotationHold]; ok {
		tests = append(
			tests,
			jsonpatch.NewOperation("test", metadataPath("annotations", v1alpha1.AnnotationHold), held),
		)
	}
	delete(others, v1alpha1.AnnotationHold)
	if delete(others, v1alpha1.AnnotationHeldBy); len(others) == 0 {
		// A patch then adds or removes the whole map, and must not take a new annotation with it.
		tests = append(tests, jsonpatch.NewOperation("test", "/metadata/resourceVersion", was.GetResourceVersion()))
	}
	return tests
}

// noteGeneration records a generation that is at least that of our last write, since it shows that write.
func (w *heldWorkload) noteGeneration() Write {
	h, was, next := *w.hold, w.workload.parts(), w.workload.clone().parts()
	h.Generation = was.meta.Generation
	next.meta.Annotations[v1alpha1.AnnotationHold] = string(raw(&h).Raw)
	return patch(was.object, next.object, sameHold(was.object)...)
}
