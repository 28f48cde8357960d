package rig

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// LabelPool is the label of a node that names the namespace whose DaemonSets run on it. So tests can share a cluster.
const LabelPool = "pool"

// DaemonSet returns a DaemonSet whose pods have the label app=name and one container, "app". It runs on the nodes
// that AddNode has added for its namespace.
func DaemonSet(namespace, name, image string) *appsv1.DaemonSet {
	set := &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: labels(name)},
		Spec: appsv1.DaemonSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels(name)},
			Template: template(name, image),
		},
	}
	set.Spec.Template.Spec.NodeSelector = map[string]string{LabelPool: namespace}
	return set
}

// AddNode adds a simulated node for a namespace's DaemonSets, and returns its name once it is ready. That name is the
// namespace's, a dash and the suffix.
func (r *Rig) AddNode(t testing.TB, namespace, suffix string, with map[string]string, taints ...corev1.Taint) string {
	t.Helper()
	node := &corev1.Node{Spec: corev1.NodeSpec{Taints: taints}}
	node.Name = namespace + "-" + suffix
	node.Labels = map[string]string{LabelPool: namespace, "sandbox.tidegate.dev/simulated": "true"}
	maps.Copy(node.Labels, with)
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	r.Create(t, node)
	return node.Name
}

// SetNodeDown stops or starts a node's kubelet, and waits until the node has or lacks the taint for that.
func (r *Rig) SetNodeDown(t testing.TB, name string, down bool) {
	t.Helper()
	node := r.PatchNode(
		t,
		name,
		fmt.Sprintf(`{"metadata": {"annotations": {"sandbox.tidegate.dev/down": "%t"}}}`, down),
	)
	Eventually(t, "the taints of node "+name, func() error {
		Must(t, r.Kube.Get(t.Context(), client.ObjectKeyFromObject(node), node))
		isUnreachable := func(taint corev1.Taint) bool { return taint.Key == corev1.TaintNodeUnreachable }
		if slices.ContainsFunc(node.Spec.Taints, isUnreachable) != down {
			return fmt.Errorf("they are %v", node.Spec.Taints)
		}
		return nil
	})
}

// PatchNode sends a merge patch.
func (r *Rig) PatchNode(t testing.TB, name, patch string) *corev1.Node {
	t.Helper()
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	Must(t, r.Kube.Patch(t.Context(), node, client.RawPatch(types.MergePatchType, []byte(patch))))
	return node
}

// nodesFor counts the nodes without taints that a DaemonSet's nodeSelector matches.
func (r *Rig) nodesFor(t testing.TB, set *appsv1.DaemonSet) (count int32) {
	var nodes corev1.NodeList
	Must(t, r.Kube.List(t.Context(), &nodes, client.MatchingLabels(set.Spec.Template.Spec.NodeSelector)))
	for i := range nodes.Items {
		if len(nodes.Items[i].Spec.Taints) == 0 {
			count++
		}
	}
	return count
}
