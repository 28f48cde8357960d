package write

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gomodules.xyz/jsonpatch/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/ownership"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// liftHold tries again after a conflict, because its patch names entries of managedFields by their index, and they
// are reordered whenever Kubernetes writes the status. It stores nothing if the workload or its hold is already gone.
func (e Executor) liftHold(ctx context.Context, lift LiftHold) (stored client.Object, err error) {
	live := lift.Object
	isStale := func(err error) bool { return errors.Is(err, ErrStale) }
	err = retry.OnError(retry.DefaultRetry, isStale, func() error {
		live, _ = forPatch(live, live)
		reply, err := e.send(ctx, live, lift.Operations(live))
		if !isStale(err) {
			stored = reply
			return err
		}
		live = emptyLike(live)
		if err := e.kube.Get(ctx, client.ObjectKeyFromObject(live), live); err != nil {
			return client.IgnoreNotFound(err)
		}
		if !lift.isStillOn(live) {
			return nil // A server or `tidegate release` was quicker.
		}
		return ErrStale
	})
	return stored, err
}

// isStillOn reports whether the live object has a hold, and no other rollout has taken it since.
func (l LiftHold) isStillOn(live client.Object) bool {
	holder := live.GetLabels()[v1alpha1.LabelHold]
	takenByAnother := holder != "" && holder != l.Object.GetLabels()[v1alpha1.LabelHold]
	return live.GetAnnotations()[v1alpha1.AnnotationHold] != "" && !takenByAnother
}

// Operations returns the JSON patch for the object as it is now.
func (l LiftHold) Operations(live client.Object) []jsonpatch.Operation {
	operations := []jsonpatch.Operation{
		test(holdPath, l.Object.GetAnnotations()[v1alpha1.AnnotationHold]),
		remove(holdPath),
	}
	for _, key := range []string{v1alpha1.AnnotationHeldBy, v1alpha1.AnnotationObservedGeneration} {
		if _, ok := live.GetAnnotations()[key]; ok {
			operations = append(operations, remove(metadataPath("annotations", key)))
		}
	}
	for _, key := range []string{v1alpha1.LabelHold, v1alpha1.LabelIntercept} {
		if _, ok := live.GetLabels()[key]; ok {
			operations = append(operations, remove(metadataPath("labels", key)))
		}
	}
	entries := live.GetManagedFields()
	return append(operations, replaceEntries(entries, l.Owners.Entries(entries))...)
}

// replaceEntries tests and writes only the entries that differ, since other managers may change theirs at any time.
func replaceEntries(before, after ownership.Entries) (operations []jsonpatch.Operation) {
	// Going backwards, a removal changes the index of no entry that is still to come.
	for i, entry := range slices.Backward(before) {
		path := fmt.Sprint("/metadata/managedFields/", i)
		switch match := indexOfManager(after, entry); {
		case match < 0:
			operations = append(operations, test(path, entry), remove(path))
		case !equality.Semantic.DeepEqual(after[match], entry):
			operations = append(operations, test(path, entry), jsonpatch.NewOperation("replace", path, after[match]))
		}
	}
	if len(before) == 0 {
		// Someone has turned the tracking of managers off, so there is no list to add to.
		return operations
	}
	for _, entry := range after {
		if indexOfManager(before, entry) < 0 {
			operations = append(operations, jsonpatch.NewOperation("add", "/metadata/managedFields/-", entry))
		}
	}
	return operations
}

func indexOfManager(entries ownership.Entries, like metav1.ManagedFieldsEntry) int {
	return slices.IndexFunc(entries, func(entry metav1.ManagedFieldsEntry) bool {
		return ownership.SameManager(entry, like)
	})
}

func remove(path string) jsonpatch.Operation { return jsonpatch.NewOperation("remove", path, nil) }
