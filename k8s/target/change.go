package target

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"
	strictjson "sigs.k8s.io/json"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Change is what a rollout does to its target, without the values that only an admin may see.
type Change struct {
	// Images and PreviousImages hold the containers that the rollout names or whose image it changes.
	Images, PreviousImages map[string]string
	// BeyondImages is true if anything but a workload's images may change.
	BeyondImages bool
}

// RecordedChange returns the change as far as the Rollout alone tells it.
func RecordedChange(r *v1alpha1.Rollout) Change {
	if previous, next, err := claimedTemplates(r); err == nil {
		return compare(r, previous, next)
	}
	return compare(r, nil, nil)
}

func (w *heldWorkload) Change() Change { return compare(w.rollout, w.previous, w.next) }

func compare(r *v1alpha1.Rollout, previous, next *corev1.PodTemplateSpec) Change {
	change := Change{
		Images:         map[string]string{},
		PreviousImages: map[string]string{},
		BeyondImages: r.Spec.Patch != nil || r.Spec.Target.Kind == v1alpha1.KindSidecarSet ||
			r.Spec.Target.Kind == v1alpha1.KindPlacement,
	}
	maps.Copy(change.Images, r.Spec.Images)
	if previous == nil || next == nil {
		return change
	}
	before, after := imagesOf(&previous.Spec), imagesOf(&next.Spec)
	// A placement's claim has narrower keys in the place of one that replaces different tags.
	maps.DeleteFunc(change.Images, func(name, _ string) bool { return after[name] == "" })
	for name, image := range after {
		if _, named := r.Spec.Images[name]; !named && image != before[name] {
			change.Images[name] = image
		}
		if change.Images[name] != "" && before[name] != "" {
			change.PreviousImages[name] = before[name]
		}
	}
	if r.Spec.UndoOf != "" && !change.BeyondImages {
		onlyImages := previous.DeepCopy()
		change.BeyondImages = setImages(&onlyImages.Spec, change.Images) != nil || !same(onlyImages, next)
	}
	return change
}

// nextTemplate returns the template that the rollout asks for, or why there is none.
func nextTemplate(
	ctx context.Context,
	source Source,
	r *v1alpha1.Rollout,
	live parts,
) (*corev1.PodTemplateSpec, *v1alpha1.Cause, error) {
	var next *corev1.PodTemplateSpec
	var invalid error
	if r.Spec.UndoOf == "" {
		next, invalid = applyChange(live.template, &r.Spec)
	} else {
		var undone v1alpha1.Rollout
		err := source.objects.Get(ctx, types.NamespacedName{Namespace: r.Namespace, Name: r.Spec.UndoOf}, &undone)
		if err != nil && !apierrors.IsNotFound(err) {
			return nil, nil, err
		}
		next, invalid = replacedBy(&undone, r)
	}
	if invalid == nil {
		invalid = checkTemplate(next, live)
	}
	if invalid != nil {
		return nil, obstacle(v1alpha1.ReasonInvalidChange, "%v.", invalid), nil
	}
	return next, nil, nil
}

func replacedBy(undone, r *v1alpha1.Rollout) (*corev1.PodTemplateSpec, error) {
	switch name := r.Spec.UndoOf; {
	case undone.UID == "":
		return nil, fmt.Errorf("undoOf: there is no rollout %s", name)
	case undone.Spec.Target != r.Spec.Target:
		return nil, fmt.Errorf("undoOf: rollout %s changed %s, not %s", name, undone.Spec.Target, r.Spec.Target)
	case !undone.Status.Phase.Ended():
		return nil, fmt.Errorf("undoOf: rollout %s has not ended; abort it instead", name)
	case undone.Status.Claim == nil:
		return nil, fmt.Errorf("undoOf: rollout %s replaced no template", name)
	}
	h, _, err := holdFromClaim(undone)
	return h.Previous.DeepCopy(), err
}

// UndoStands reports whether a target still has the template that a finished undo gave it, and no rollout holds it.
func UndoStands(ctx context.Context, reader client.Reader, undo *v1alpha1.Rollout, now time.Time) (bool, error) {
	again := &v1alpha1.Rollout{ObjectMeta: metav1.ObjectMeta{Namespace: undo.Namespace}, Spec: undo.Spec}
	scanned, err := Scan(ctx, reader, again, now, nil)
	if err != nil || scanned.Observe().Obstacle != nil {
		return false, err
	}
	// Admission may have rewritten the template, and the undo's claim has it as it was stored.
	if w, ok := scanned.(*heldWorkload); ok && undo.Status.Claim != nil {
		_, stored, err := claimedTemplates(undo)
		return err == nil && same(w.previous, stored), err
	}
	return scanned.Observe().NoChange, nil
}

func applyChange(current *corev1.PodTemplateSpec, spec *v1alpha1.RolloutSpec) (*corev1.PodTemplateSpec, error) {
	next := current.DeepCopy()
	if spec.Patch != nil {
		var err error
		if next, err = applyPatch(current, spec.Patch.Raw); err != nil {
			return nil, fmt.Errorf("patch: %w", err)
		}
	}
	return next, setImages(&next.Spec, spec.Images)
}

func applyPatch(current *corev1.PodTemplateSpec, patch json.RawMessage) (next *corev1.PodTemplateSpec, err error) {
	// The merge compares merge keys with ==, which panics where a user has sent a list or an object as one.
	defer func() {
		if recover() != nil {
			err = errors.New("it is not a strategic merge into a pod template")
		}
	}()
	next = &corev1.PodTemplateSpec{}
	merged, err := strategicpatch.StrategicMergePatch(raw(current).Raw, patch, next)
	if err != nil {
		// The merge's own errors quote parts of the template, which may be env values.
		return nil, errors.New(
			"it is not a strategic merge into a pod template; check its field names, and that each list item has its key, such as name",
		)
	}
	unknown, err := strictjson.UnmarshalStrict(merged, next)
	if err == nil && len(unknown) > 0 {
		err = fmt.Errorf("%w; the patch is merged into the pod template, so it starts at metadata or spec", unknown[0])
	}
	return next, err
}

func setImages(pod *corev1.PodSpec, images map[string]string) error {
	containers := containersOf(pod)
	for _, name := range slices.Sorted(maps.Keys(images)) {
		container := containers[name]
		if container == nil {
			return fmt.Errorf(
				"images[%s]: the target has no container %q; it has %s",
				name,
				name,
				strings.Join(slices.Sorted(maps.Keys(containers)), ", "),
			)
		}
		container.Image = images[name]
	}
	return nil
}

func checkTemplate(next *corev1.PodTemplateSpec, live parts) error {
	if selector, err := metav1.LabelSelectorAsSelector(
		live.selector,
	); err != nil ||
		!selector.Matches(labels.Set(next.Labels)) {
		return errors.New("patch: the new template's labels would not match the target's selector")
	}
	before, after := imagesOf(&live.template.Spec), imagesOf(&next.Spec)
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if image, known := before[name]; known && image == after[name] {
			continue
		}
		if _, known := before[name]; !known && after[name] == "" {
			return fmt.Errorf("patch: the target has no container %q; it has %s. To add a container, give it an image",
				name, strings.Join(slices.Sorted(maps.Keys(before)), ", "))
		}
		if err := v1alpha1.ValidateImage(field.NewPath("images").Key(name), after[name]); err != nil {
			return err
		}
	}
	return nil
}

func containersOf(pod *corev1.PodSpec) map[string]*corev1.Container {
	byName := map[string]*corev1.Container{}
	for _, list := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range list {
			byName[list[i].Name] = &list[i]
		}
	}
	return byName
}

func imagesOf(pod *corev1.PodSpec) map[string]string {
	images := map[string]string{}
	for name, container := range containersOf(pod) {
		images[name] = container.Image
	}
	return images
}
