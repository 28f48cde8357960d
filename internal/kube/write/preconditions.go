package write

import (
	"context"
	"maps"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

var holdPath = metadataPath("annotations", v1alpha1.AnnotationHold)

// tests returns the operations by which kube-apiserver checks a precondition, as part of the patch itself.
func (e Executor) tests(ctx context.Context, required Precondition, was client.Object) ([]jsonpatch.Operation, error) {
	switch required {
	case SameVersion:
		// A patched object that has an old resourceVersion is refused as a conflict.
		keepVersion := jsonpatch.NewOperation("replace", "/metadata/resourceVersion", was.GetResourceVersion())
		return []jsonpatch.Operation{keepVersion}, nil
	case SameGeneration:
		tests := []jsonpatch.Operation{
			test("/metadata/uid", was.GetUID()),
			test("/metadata/generation", was.GetGeneration()),
		}
		hold, hasHold := was.GetAnnotations()[v1alpha1.AnnotationHold]
		if hasHold && was.GetLabels()[v1alpha1.LabelHold] != "" {
			// The webhook may have changed the hold alone, which gives a StatefulSet no new generation.
			tests = append(tests, test(holdPath, hold))
		}
		return tests, nil
	case SameSpecAndHold:
		spec, err := e.wholeSpec(ctx, was)
		if err != nil {
			return nil, err
		}
		return append(sameHoldTests(was), test("/spec", spec)), nil
	case SameHold:
		return sameHoldTests(was), nil
	case SameHoldAnnotation:
		return []jsonpatch.Operation{test(holdPath, was.GetAnnotations()[v1alpha1.AnnotationHold])}, nil
	case Always:
	}
	return nil, nil
}

// sameHoldTests require the same object, with the same labels and the same hold. If it had no hold, the labels show
// that it still has none.
func sameHoldTests(was client.Object) []jsonpatch.Operation {
	// A nil map is sent as null, which passes where the field is absent. A test with no value at all
	// would make kube-apiserver 1.34 panic.
	tests := []jsonpatch.Operation{test("/metadata/uid", was.GetUID()), test("/metadata/labels", was.GetLabels())}
	if hold, held := was.GetAnnotations()[v1alpha1.AnnotationHold]; held {
		tests = append(tests, test(holdPath, hold))
	}
	others := maps.Clone(was.GetAnnotations())
	delete(others, v1alpha1.AnnotationHold)
	delete(others, v1alpha1.AnnotationHeldBy)
	if len(others) == 0 {
		// The patch may then add or remove the whole map, and must not take someone's new annotation with it.
		tests = append(tests, test("/metadata/resourceVersion", was.GetResourceVersion()))
	}
	return tests
}

// wholeSpec reads the stored spec, with the fields that our types lack, since a test must name all of it.
// It returns ErrStale if that spec differs in a field that we know, or the object is being deleted.
func (e Executor) wholeSpec(ctx context.Context, was client.Object) (spec any, err error) {
	kind, err := e.kube.GroupVersionKindFor(was)
	if err != nil {
		return nil, err
	}
	var live unstructured.Unstructured
	live.SetGroupVersionKind(kind)
	if err := e.kube.Get(ctx, client.ObjectKeyFromObject(was), &live); err != nil {
		return nil, AsStale(err)
	}
	typed := emptyLike(was)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, typed); err != nil {
		return nil, err
	}
	expected, err := runtime.DefaultUnstructuredConverter.ToUnstructured(was)
	if err != nil {
		return nil, err
	}
	found, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	if err != nil {
		return nil, err
	}
	if !equality.Semantic.DeepEqual(expected["spec"], found["spec"]) || live.GetDeletionTimestamp() != nil {
		return nil, ErrStale
	}
	return live.Object["spec"], nil
}

// Confirm returns ErrStale unless kube-apiserver has this very version of the object. It is the precondition for a
// write that was worked out from one object and changes another.
func Confirm(ctx context.Context, kube client.Client, object client.Object) error {
	kind, err := kube.GroupVersionKindFor(object)
	if err != nil {
		return err
	}
	var live metav1.PartialObjectMetadata
	live.SetGroupVersionKind(kind)
	if err := kube.Get(ctx, client.ObjectKeyFromObject(object), &live); err != nil {
		return AsStale(err)
	}
	if live.ResourceVersion != object.GetResourceVersion() {
		return ErrStale
	}
	return nil
}

func test(path string, value any) jsonpatch.Operation {
	return jsonpatch.NewOperation("test", path, value)
}

// metadataPath returns the JSON pointer to a label or an annotation.
func metadataPath(field, key string) string {
	return "/metadata/" + field + "/" + strings.ReplaceAll(key, "/", "~1")
}
