package admitted

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

func TestComparison(t *testing.T) {
	// A webhook's call is 0 and 1 in the first round, and 2 and 3 in the second. The twin's are odd.
	type webhook func(pod *corev1.Pod, call int)
	onlyTwin := func(edit webhook) webhook {
		return func(pod *corev1.Pod, call int) {
			if pod.Labels["app"] == "web" {
				edit(pod, call)
			}
		}
	}
	proxy := func(pod *corev1.Pod, _ int) {
		pod.Spec.Containers = append([]corev1.Container{{Name: "proxy", Image: "proxy"}}, pod.Spec.Containers...)
	}
	randomValue := func(pod *corev1.Pod, call int) {
		pod.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "ID", Value: fmt.Sprint(call)}}
	}
	randomName := func(pod *corev1.Pod, call int) {
		pod.Spec.Volumes = []corev1.Volume{{Name: fmt.Sprint("certs-", call)}}
	}

	for name, c := range map[string]struct {
		webhook webhook
		want    Comparison
	}{
		"a proxy for both":        {proxy, Comparison{AddedParts: []string{"spec.containers[proxy]"}}},
		"a proxy for one":         {onlyTwin(proxy), Comparison{Differences: []string{"spec.containers[proxy]"}}},
		"a random value for both": {randomValue, Comparison{AddedParts: []string{"spec.containers[app].env[ID]"}}},
		"a random value for one": {
			onlyTwin(randomValue), Comparison{Differences: []string{"spec.containers[app].env[ID]"}},
		},
		"a random name for both": {randomName, Comparison{}},
		"a random name for one":  {onlyTwin(randomName), Comparison{Differences: []string{"spec.volumes[*]"}}},
		"a webhook that is passed over once": {
			func(pod *corev1.Pod, call int) {
				if call != 0 {
					proxy(pod, call)
				}
			},
			Comparison{},
		},
		"another value": {
			func(pod *corev1.Pod, _ int) {
				pod.Annotations = map[string]string{"network": "net-" + pod.Labels["app"]}
			},
			Comparison{Differences: []string{"metadata.annotations.network"}},
		},
		"other labels": {
			func(pod *corev1.Pod, call int) {
				pod.Labels["service"] = "of-" + pod.Labels["app"]
				pod.Labels["id"] = fmt.Sprint(call)
				if pod.Labels["app"] == "" {
					pod.Labels["stray"] = "true"
				}
			},
			Comparison{SetLabels: map[string]string{"service": "of-web"}, DropLabels: []string{"stray"}},
		},
		"matchLabelKeys": {
			func(pod *corev1.Pod, _ int) {
				selector := &metav1.LabelSelector{MatchLabels: pod.Labels}
				pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{LabelSelector: selector}}
			},
			Comparison{},
		},
	} {
		newPod := func(labels map[string]string) *corev1.Pod {
			spec := corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "web"}}}
			return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: spec}
		}
		sent := pair{pod: newPod(map[string]string{"standby": "web"}), twin: newPod(map[string]string{"app": "web"})}
		round := func(call int) pair {
			result := pair{pod: sent.pod.DeepCopy(), twin: sent.twin.DeepCopy()}
			c.webhook(result.pod, call)
			c.webhook(result.twin, call+1)
			return result
		}
		got := newComparison(sent, round(0), round(2))
		c.want.Parts = sets.New("spec.containers[app]").Insert(c.want.AddedParts...)
		diff := cmp.Diff(&c.want, got, cmpopts.EquateEmpty(), cmpopts.IgnoreFields(Comparison{}, "Images"))
		if diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
