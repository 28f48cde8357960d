package target

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/internal/ownership"
)

// writer is Tidegate among a workload's field managers.
func (w *heldWorkload) writer() ownership.Writer {
	return ownership.Writer{Manager: fieldManager, Borrowed: w.workload.borrowedFields()}
}

// release hands the workload back in two writes: first the spec, then its ownership, since a write
// takes every field that it changes. The hold goes with the second, so a crash between them loses nothing.
func (w *heldWorkload) release(keep bool) Write {
	return func(ctx context.Context, kube client.Client) error {
		restored, h := w.workload.clone(), *w.hold
		if !h.HandedBack {
			if err := w.restoreSpec(ctx, kube, restored, &h, keep); err != nil {
				return err
			}
		}
		if tidy := w.workload.tidy(&h, restored.parts().template); tidy != nil {
			if err := tidy(ctx, kube); err != nil && !errors.Is(err, ErrStale) && !isRefusal(err) {
				return err
			}
		}
		return w.liftHold(ctx, kube, restored.parts(), &h)
	}
}

// restoreSpec never leaves an unapproved template behind: with its own strategy back, the workload
// would roll it out. It leaves what was stored in edited and h.
func (w *heldWorkload) restoreSpec(ctx context.Context, kube client.Client, edited workload, h *hold, keep bool) error {
	next := edited.parts()
	if !keep {
		unapproved, err := w.hasNewTemplate(ctx, kube)
		if err != nil {
			return err
		}
		if unapproved {
			previous, err := asStored(ctx, kube, w.workload, w.previous)
			if err != nil {
				return err
			}
			*next.template, h.Previous, h.Reverted = *previous.DeepCopy(), *previous, true
		}
	}
	if w.isAsWeWroteIt() {
		h.Applied = nil // Whatever admission has made of our values is ours too.
	}
	edited.handBack(h)
	h.HandedBack = true
	mark(next.meta, w.rollout, raw(h).Raw)
	strict := patchUnchanged(w.workload.parts().object, next.object)
	return orDespiteNoise(strict, w.workload, next.object)(ctx, kube)
}

// hasNewTemplate also knows the new template in the form that an admission policy has given it since the claim.
func (w *heldWorkload) hasNewTemplate(ctx context.Context, kube client.Client) (bool, error) {
	live := w.workload.parts().template
	if same(live, w.next) || same(live, w.previous) {
		return same(live, w.next), nil
	}
	if w.hold.Rewritten || w.isAsWeWroteIt() {
		return !w.hold.Reverted, nil
	}
	// A crash may have kept us from recording the rewrite.
	stored, err := asStored(ctx, kube, w.workload, w.next)
	if isRefusal(err) {
		// kube-apiserver would not take the new template any more, so the one in place is another.
		return false, nil
	}
	return err == nil && same(live, stored), err
}

// liftHold removes the marks and restores managedFields. The write names entries by their place, which
// moves whenever Kubernetes writes the status, so it is worked out again if that has happened.
func (w *heldWorkload) liftHold(ctx context.Context, kube client.Client, live parts, h *hold) error {
	isStale := func(err error) bool { return errors.Is(err, ErrStale) }
	return retry.OnError(retry.DefaultRetry, isStale, func() error {
		err := sendPatch(ctx, kube, live.object, w.lifting(live, h))
		if !isStale(err) {
			return err
		}
		if err := kube.Get(ctx, client.ObjectKeyFromObject(live.object), live.object); err != nil {
			return client.IgnoreNotFound(err)
		}
		if stored := readHold(live.meta, h.Rollout); stored == nil {
			return nil // A server or `tidegate release` was quicker.
		}
		return ErrStale
	})
}

func (w *heldWorkload) lifting(live parts, h *hold) []jsonpatch.Operation {
	holdPath := metadataPath("annotations", v1alpha1.AnnotationHold)
	operations := []jsonpatch.Operation{
		jsonpatch.NewOperation("test", holdPath, live.meta.Annotations[v1alpha1.AnnotationHold]),
		jsonpatch.NewOperation("remove", holdPath, nil),
	}
	if _, ok := live.meta.Annotations[v1alpha1.AnnotationHeldBy]; ok {
		operations = append(
			operations,
			jsonpatch.NewOperation("remove", metadataPath("annotations", v1alpha1.AnnotationHeldBy), nil),
		)
	}
	if _, ok := live.meta.Labels[v1alpha1.LabelHold]; ok {
		operations = append(
			operations,
			jsonpatch.NewOperation("remove", metadataPath("labels", v1alpha1.LabelHold), nil),
		)
	}
	restored := w.writer().Restore(live.meta.ManagedFields, h.Owners, &h.Previous, live.template)
	return append(operations, replaceEntries(live.meta.ManagedFields, restored)...)
}

// replaceEntries tests and writes only the entries that differ. Other managers may change theirs at any time.
func replaceEntries(before, after ownership.Entries) (operations []jsonpatch.Operation) {
	// Going backwards, a removal moves no entry that is still to come.
	for i, entry := range slices.Backward(before) {
		path := fmt.Sprint("/metadata/managedFields/", i)
		match := indexOfManager(after, entry)
		if match >= 0 && same(after[match], entry) {
			continue
		}
		operations = append(operations, jsonpatch.NewOperation("test", path, entry))
		if match >= 0 {
			operations = append(operations, jsonpatch.NewOperation("replace", path, after[match]))
		} else {
			operations = append(operations, jsonpatch.NewOperation("remove", path, nil))
		}
	}
	for _, entry := range after {
		// Without any entry, someone has turned the tracking off, and there is no list to add to.
		if len(before) > 0 && indexOfManager(before, entry) < 0 {
			operations = append(operations, jsonpatch.NewOperation("add", "/metadata/managedFields/-", entry))
		}
	}
	return operations
}

func indexOfManager(entries ownership.Entries, like metav1.ManagedFieldsEntry) int {
	return slices.IndexFunc(
		entries,
		func(entry metav1.ManagedFieldsEntry) bool { return ownership.SameManager(entry, like) },
	)
}

// metadataPath returns the JSON pointer to a label or an annotation.
func metadataPath(field, key string) string {
	return "/metadata/" + field + "/" + strings.ReplaceAll(key, "/", "~1")
}

// asStored returns what kube-apiserver would store if the workload were given a template. An
// admission policy may rewrite it, for example from tags to digests.
func asStored(
	ctx context.Context,
	kube client.Client,
	current workload,
	template *corev1.PodTemplateSpec,
) (*corev1.PodTemplateSpec, error) {
	trial := current.clone().parts()
	*trial.template = *template.DeepCopy()
	err := patch(current.parts().object, trial.object)(ctx, client.NewDryRunClient(kube))
	return trial.template, err
}
