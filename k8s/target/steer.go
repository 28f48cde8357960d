package target

import (
	"context"

	"gomodules.xyz/jsonpatch/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// claim waits for Kubernetes: until it has acted on the spec, a second revision may be about to start.
func (w *heldWorkload) claim() Write {
	if !w.seen.Current {
		return nil
	}
	h := hold{
		Rollout:  w.rollout.UID,
		Previous: *w.previous,
		Original: w.workload.borrowed(),
		Unready:  max(0, w.seen.Size-w.seen.Ready),
	}
	h.Owners = w.writer().Record(w.workload.parts().meta.ManagedFields, w.previous, w.next)
	edited := w.workload.clone()
	edited.take(&h)
	return w.write(patchUnchanged, w.workload, edited, h)
}

// steer replaces the current workload with a copy whose borrowed fields have been edited.
func (w *heldWorkload) steer(current, edited workload, reverted bool) Write {
	return func(ctx context.Context, kube client.Client) error {
		h := *w.hold
		if reverted && !h.Reverted {
			// The previous template may be older than a policy that rewrites it. Recorded as sent,
			// it would then pass for someone else's change.
			previous, err := asStored(ctx, kube, current, w.previous)
			if err != nil {
				return err
			}
			h.Previous = *previous
		}
		h.Reverted = reverted
		return w.write(patchSameSpec, current, edited, h)(ctx, kube)
	}
}

// write stores the edited workload with its hold.
func (w *heldWorkload) write(strictly func(before, after client.Object) Write, current, edited workload, h hold) Write {
	late, strict := h, edited.clone()
	h.Generation, late.Generation = current.parts().meta.Generation+1, unknownGeneration
	write := orDespiteNoise(strictly(current.parts().object, w.stamp(strict, h)), current, w.stamp(edited, late))
	sent := edited.parts().template.DeepCopy()
	return func(ctx context.Context, kube client.Client) error {
		if err := write(ctx, kube); err != nil || w.hold == nil {
			return err
		}
		// One of the two has been replaced by what kube-apiserver stored.
		for _, stored := range []workload{strict, edited} {
			if !same(stored.parts().template, sent) {
				return noteRewritten(stored, late)(ctx, kube)
			}
		}
		return nil
	}
}

// noteRewritten records that the template in place is ours, though it is not what we sent. Once anything has
// raised the generation, it would pass for someone else's change, and be left to roll out unapproved.
func noteRewritten(stored workload, h hold) Write {
	was, next := stored.parts(), stored.clone().parts()
	h.Rewritten, h.Applied = true, new(stored.borrowed())
	metav1.SetMetaDataAnnotation(next.meta, v1alpha1.AnnotationHold, string(raw(&h).Raw))
	holdPath := metadataPath("annotations", v1alpha1.AnnotationHold)
	return patch(
		was.object,
		next.object,
		jsonpatch.NewOperation("test", holdPath, was.meta.Annotations[v1alpha1.AnnotationHold]),
	)
}

func (w *heldWorkload) stamp(edited workload, h hold) client.Object {
	next, template := edited.parts(), w.next
	if h.Reverted {
		template = &h.Previous
	}
	*next.template, h.Applied = *template.DeepCopy(), new(edited.borrowed())
	mark(next.meta, w.rollout, raw(&h).Raw)
	return next.object
}
