package target

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// fieldManager is how the admission policy tells our writes from other people's.
const fieldManager = "tidegate"

// patchUnchanged turns before into after, unless the object has changed in any way.
func patchUnchanged(before, after client.Object) Write {
	return patch(
		before,
		after,
		jsonpatch.NewOperation("replace", "/metadata/resourceVersion", before.GetResourceVersion()),
	)
}

// patchSameSpec turns before into after, unless the spec has changed. The status of a workload on
// the move changes too often for patchUnchanged.
func patchSameSpec(before, after client.Object) Write {
	return patch(before, after,
		jsonpatch.NewOperation("test", "/metadata/uid", before.GetUID()),
		jsonpatch.NewOperation("test", "/metadata/generation", before.GetGeneration()))
}

// PatchPod turns a pod into after, or returns ErrStale if it has changed. Both may be trimmed, and neither is changed.
func PatchPod(ctx context.Context, kube client.Client, before, after *corev1.Pod) error {
	// The status is the same in both, and most of a trimmed pod.
	spec := func(pod *corev1.Pod) *corev1.Pod {
		return (&corev1.Pod{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}).DeepCopy()
	}
	return patchUnchanged(spec(before), spec(after))(ctx, kube)
}

// patch sends only the differences, so that fields of a newer Kubernetes, which our types lack, stay.
func patch(before, after client.Object, preconditions ...jsonpatch.Operation) Write {
	return func(ctx context.Context, kube client.Client) error {
		from, fromErr := json.Marshal(before)
		to, toErr := json.Marshal(after)
		if err := errors.Join(fromErr, toErr); err != nil {
			return err
		}
		operations, err := jsonpatch.CreatePatch(from, to)
		if err != nil {
			return err
		}
		return sendPatch(ctx, kube, after, append(preconditions, operations...))
	}
}

// sendPatch leaves what kube-apiserver has stored in the object.
func sendPatch(ctx context.Context, kube client.Client, object client.Object, operations []jsonpatch.Operation) error {
	body, err := json.Marshal(operations)
	if err != nil {
		return err
	}
	return asStale(kube.Patch(ctx, object, client.RawPatch(types.JSONPatchType, body), client.FieldOwner(fieldManager)))
}

// isRefusal reports whether kube-apiserver refused a write for what is in it.
func isRefusal(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
}

// asStale knows a JSON patch that does not apply by its 422 without details. A refusal of the result has them.
func asStale(err error) error {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		return err
	}
	status := refusal.Status()
	unapplied := status.Code == http.StatusUnprocessableEntity &&
		(status.Details == nil || len(status.Details.Causes) == 0)
	if unapplied || apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return ErrStale
	}
	return err
}

// Confirm returns ErrStale unless kube-apiserver has this very version of the object.
func Confirm(ctx context.Context, kube client.Client, object client.Object) error {
	kind, err := kube.GroupVersionKindFor(object)
	if err != nil {
		return err
	}
	var live metav1.PartialObjectMetadata
	live.SetGroupVersionKind(kind)
	if err := kube.Get(ctx, client.ObjectKeyFromObject(object), &live); err != nil {
		return asStale(err)
	}
	if live.ResourceVersion != object.GetResourceVersion() {
		return ErrStale
	}
	return nil
}

// WithoutValues names the fields that kube-apiserver refused, but not what is in them: every viewer
// reads a status, and a field may be an env value.
func WithoutValues(err error) string {
	var fields []string
	if refused, ok := errors.AsType[*apierrors.StatusError](err); ok && refused.Status().Details != nil {
		for _, cause := range refused.Status().Details.Causes {
			if cause.Field != "" {
				kind, _, _ := strings.Cut(cause.Message, ":")
				fields = append(fields, cause.Field+": "+kind)
			}
		}
	}
	if len(fields) == 0 {
		return strings.TrimSuffix(err.Error(), ".")
	}
	return strings.Join(fields, "; ")
}
