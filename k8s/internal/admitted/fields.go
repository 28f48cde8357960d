package admitted

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	labelsPath = "metadata.labels."
	// lengthSuffix ends the path under which a list's length is kept. It shows items that have random names.
	lengthSuffix = "[*]"
)

// tokenVolume is the name that kube-apiserver makes up for each pod's service account token.
var tokenVolume = regexp.MustCompile(`kube-api-access-[a-z0-9]{5}`)

// fields maps paths such as spec.containers[app].image to values, none of which is empty.
type fields map[string]string

// fieldsOf returns what admission can give a pod.
func fieldsOf(pod *corev1.Pod) fields {
	all := fields{}
	for key, value := range pod.Labels {
		all.add(labelsPath+key, value)
	}
	for key, value := range pod.Annotations {
		// Tidegate's own annotations hold times, and what they record shows in the spec.
		if !strings.HasPrefix(key, "tidegate.dev/") {
			all.add("metadata.annotations."+key, value)
		}
	}
	for _, finalizer := range pod.Finalizers {
		all.add("metadata.finalizers["+finalizer+"]", true)
	}

	var spec any
	text, _ := json.Marshal(pod.Spec) // Kubernetes' types always marshal, and what they marshal parses.
	_ = json.Unmarshal(tokenVolume.ReplaceAll(text, []byte("kube-api-access")), &spec)
	all.add("spec", spec)
	return all
}

func (f fields) add(path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			// kube-apiserver itself writes a pod's labels into scheduling rules that have matchLabelKeys.
			if key != "labelSelector" {
				f.add(path+"."+key, field)
			}
		}
	case []any:
		f[path+lengthSuffix] = strconv.Itoa(len(value))
		for i, item := range value {
			itemPath := path + "[" + itemKey(item, i) + "]"
			f[itemPath] = "present"
			f.add(itemPath, item)
		}
	default:
		f[path] = fmt.Sprintf("%#v", value)
	}
}

// itemKey names an item of a list, so that one more item does not make all later ones differ.
func itemKey(item any, index int) string {
	object, _ := item.(map[string]any)
	for _, field := range []string{"mountPath", "name", "conditionType"} {
		if key, ok := object[field].(string); ok {
			return key
		}
	}
	return strconv.Itoa(index)
}

// Parts returns the paths of a pod's containers, variables, mounts, volumes, pull secrets and readiness gates.
// A pod can neither gain nor lose any of them once it exists.
func Parts(pod *corev1.Pod) sets.Set[string] {
	parts := sets.New[string]()
	add := func(list, key string) string {
		path := list + "[" + tokenVolume.ReplaceAllString(key, "kube-api-access") + "]"
		parts.Insert(path)
		return path
	}
	addContainers := func(list string, containers []corev1.Container) {
		for i := range containers {
			path := add(list, containers[i].Name)
			for _, variable := range containers[i].Env {
				add(path+".env", variable.Name)
			}
			for _, mount := range containers[i].VolumeMounts {
				add(path+".volumeMounts", mount.MountPath)
			}
		}
	}
	addContainers("spec.initContainers", pod.Spec.InitContainers)
	addContainers("spec.containers", pod.Spec.Containers)
	for i := range pod.Spec.Volumes {
		add("spec.volumes", pod.Spec.Volumes[i].Name)
	}
	for _, secret := range pod.Spec.ImagePullSecrets {
		add("spec.imagePullSecrets", secret.Name)
	}
	for _, gate := range pod.Spec.ReadinessGates {
		add("spec.readinessGates", string(gate.ConditionType))
	}
	return parts
}
