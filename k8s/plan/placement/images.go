package placement

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// A slot names one container of one workload, as "Deployment/web/app".

// ContainerOf returns the name of a slot's container.
func ContainerOf(slot string) string { return slot[strings.LastIndex(slot, "/")+1:] }

// podSpecPaths are where most workloads, a CronJob and a Pod have their pod spec.
var podSpecPaths = [][]string{
	{"spec", "template", "spec"},
	{"spec", "jobTemplate", "spec", "template", "spec"},
	{"spec"},
}

// podSpecOf returns nil for an object that is no workload.
func podSpecOf(object *unstructured.Unstructured) map[string]any {
	for _, path := range podSpecPaths {
		value, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
		if spec, _ := value.(map[string]any); spec["containers"] != nil {
			return spec
		}
	}
	return nil
}

func isJob(object *unstructured.Unstructured) bool {
	return object.GetKind() == "Job" && object.GroupVersionKind().Group == "batch"
}

// slotsOf returns the containers by slot. It leaves Jobs out, whose template cannot change.
func slotsOf(objects ...*unstructured.Unstructured) map[string]map[string]any {
	slots := map[string]map[string]any{}
	for _, object := range slices.DeleteFunc(slices.Clone(objects), isJob) {
		for _, list := range []string{"initContainers", "containers"} {
			containers, _ := podSpecOf(object)[list].([]any)
			for _, item := range containers {
				container, _ := item.(map[string]any)
				if name, ok := container["name"].(string); ok {
					slots[object.GetKind()+"/"+object.GetName()+"/"+name] = container
				}
			}
		}
	}
	return slots
}

// Images returns the manifests' images by slot.
func Images(content *v1alpha1.PlacementContent) map[string]string {
	images := map[string]string{}
	for _, manifest := range content.Manifests {
		maps.Copy(images, ImagesOf(parse(manifest.Raw)))
	}
	return images
}

// ImagesOf returns the objects' images by slot.
func ImagesOf(objects ...*unstructured.Unstructured) map[string]string {
	images := map[string]string{}
	for slot, container := range slotsOf(objects...) {
		images[slot], _ = container["image"].(string)
	}
	return images
}

// WithImages returns a copy of the content with the images of some slots replaced.
func WithImages(content *v1alpha1.PlacementContent, images map[string]string) *v1alpha1.PlacementContent {
	edited := content.DeepCopy()
	for i, manifest := range edited.Manifests {
		object := parse(manifest.Raw)
		for slot, container := range slotsOf(object) {
			if image, named := images[slot]; named {
				container["image"] = image
			}
		}
		edited.Manifests[i] = runtime.RawExtension{Raw: encode(object.Object)}
	}
	return edited
}

// Keeps returns an error if an override would keep one of the images from some cluster.
func (r *Revision) Keeps(images map[string]string, namespace string, overrides []int32) error {
	objects, _ := r.Render(namespace, overrides) // An override that fails does so in its binding.
	containers := slotsOf(objects...)
	for _, slot := range slices.Sorted(maps.Keys(containers)) {
		if image, named := images[slot]; named && containers[slot]["image"] != image {
			key := SlotImages(Images(r.Content)).OwnKeys()[slot]
			return fmt.Errorf("images[%s]: an override sets that image", key)
		}
	}
	return nil
}
