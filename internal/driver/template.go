package driver

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"
	strictjson "sigs.k8s.io/json"

	"tidegate.dev/tidegate/internal/podstatus"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Equal compares as Kubernetes does, so that 1Gi equals 1024Mi. It tries the strict comparison first, which is many
// times faster.
func Equal[T any](a, b T) bool { return reflect.DeepEqual(a, b) || equality.Semantic.DeepEqual(a, b) }

// ImagesTemplate returns a template that has nothing but a container for each image.
func ImagesTemplate(images map[string]string) *corev1.PodTemplateSpec {
	template := &corev1.PodTemplateSpec{}
	for _, name := range slices.Sorted(maps.Keys(images)) {
		template.Spec.Containers = append(template.Spec.Containers, corev1.Container{Name: name, Image: images[name]})
	}
	return template
}

// NextTemplate returns the template that a rollout asks for in the place of the current one, or why there is none.
// Undone comes from GetUndone. The selector is the target's, or nil if it has none.
func NextTemplate(
	r, undone *v1alpha1.Rollout, current *corev1.PodTemplateSpec, selector *metav1.LabelSelector,
) (next *corev1.PodTemplateSpec, invalid *v1alpha1.Cause) {
	var err error
	if r.Spec.UndoOf == "" {
		next, err = applyChange(current, &r.Spec)
	} else {
		next, err = replacedBy(undone, r)
	}
	if err != nil {
		return nil, InvalidChange(err)
	}
	return FitTemplate(r, next, current, selector)
}

// FitTemplate checks a template that a rollout has found, and returns it or, for imagesOnly, the current one with its
// images.
func FitTemplate(
	r *v1alpha1.Rollout, found, current *corev1.PodTemplateSpec, selector *metav1.LabelSelector,
) (next *corev1.PodTemplateSpec, invalid *v1alpha1.Cause) {
	next = found
	if r.Spec.ImagesOnly {
		next = withImagesOf(current, found)
	}
	if err := checkTemplate(next, current, selector); err != nil {
		return nil, InvalidChange(err)
	}
	return next, nil
}

// withImagesOf returns a copy of a template in which each container has the image of its namesake in another.
func withImagesOf(template, other *corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
	next := template.DeepCopy()
	images := podstatus.Images(&other.Spec)
	for _, list := range [][]corev1.Container{next.Spec.InitContainers, next.Spec.Containers} {
		for i := range list {
			list[i].Image = cmp.Or(images[list[i].Name], list[i].Image)
		}
	}
	return next
}

// replacedBy returns the template that the undone rollout replaced.
func replacedBy(undone, undo *v1alpha1.Rollout) (*corev1.PodTemplateSpec, error) {
	name := undo.Spec.UndoOf
	switch {
	case undone == nil:
		return nil, fmt.Errorf("undoOf: there is no rollout %s", name)
	case undone.Spec.Target != undo.Spec.Target:
		return nil, fmt.Errorf("undoOf: rollout %s changed %s, not %s", name, undone.Spec.Target, undo.Spec.Target)
	case !undone.Status.Phase.Ended():
		return nil, fmt.Errorf("undoOf: rollout %s has not ended; abort it instead", name)
	case undone.Status.Claim == nil:
		return nil, fmt.Errorf("undoOf: rollout %s replaced no template", name)
	}
	templates, err := ClaimedTemplates(undone)
	return templates.Previous.DeepCopy(), err
}

func applyChange(current *corev1.PodTemplateSpec, spec *v1alpha1.RolloutSpec) (*corev1.PodTemplateSpec, error) {
	next := current.DeepCopy()
	if spec.Patch != nil {
		patched, err := applyPatch(current, spec.Patch.Raw)
		if err != nil {
			return nil, fmt.Errorf("patch: %w", err)
		}
		next = patched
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
	merged, err := strategicpatch.StrategicMergePatch(Encode(current).Raw, patch, next)
	if err != nil {
		// The merge's own errors quote parts of the template, which may be env values.
		return nil, errors.New("it is not a strategic merge into a pod template; " +
			"check its field names, and that each list item has its key, such as name")
	}
	unknown, err := strictjson.UnmarshalStrict(merged, next)
	if err != nil {
		return nil, err
	}
	if len(unknown) > 0 {
		const hint = "the patch is merged into the pod template, so it starts at metadata or spec"
		return nil, fmt.Errorf("%w; %s", unknown[0], hint)
	}
	return next, nil
}

func setImages(pod *corev1.PodSpec, images map[string]string) error {
	containers := map[string]*corev1.Container{}
	for _, list := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range list {
			containers[list[i].Name] = &list[i]
		}
	}
	for _, name := range slices.Sorted(maps.Keys(images)) {
		container := containers[name]
		if container == nil {
			return fmt.Errorf("images[%s]: the target has no container %q; it has %s", name, name, listKeys(containers))
		}
		container.Image = images[name]
	}
	return nil
}

func checkTemplate(next, current *corev1.PodTemplateSpec, selector *metav1.LabelSelector) error {
	if selector != nil {
		matching, err := metav1.LabelSelectorAsSelector(selector)
		if err != nil || !matching.Matches(labels.Set(next.Labels)) {
			return errors.New("patch: the new template's labels would not match the target's selector")
		}
	}
	before := podstatus.Images(&current.Spec)
	after := podstatus.Images(&next.Spec)
	for _, name := range slices.Sorted(maps.Keys(after)) {
		image, known := before[name]
		if known && image == after[name] {
			continue
		}
		if !known && after[name] == "" {
			return fmt.Errorf("patch: the target has no container %q; it has %s. To add a container, give it an image",
				name, listKeys(before))
		}
		if err := v1alpha1.ValidateImage(field.NewPath("images").Key(name), after[name]); err != nil {
			return err
		}
	}
	return nil
}

func listKeys[V any](byName map[string]V) string {
	return strings.Join(slices.Sorted(maps.Keys(byName)), ", ")
}
