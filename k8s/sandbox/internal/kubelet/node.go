package kubelet

import (
	"context"
	"encoding/binary"
	"net/netip"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

const (
	nodeName = "sandbox"
	// labelSimulated, set to "true" on a further Node, has its pods run as its status.nodeInfo.kubeletVersion would.
	labelSimulated = "sandbox.tidegate.dev/simulated"
	// hostIP is reserved for documentation. The Node lists no address, so kube-apiserver never dials it.
	hostIP = "192.0.2.1"
)

// PodRange leaves room for eight million pods before an address repeats.
var PodRange = netip.MustParsePrefix("10.128.0.0/9")

// podIPs is shared by the kubelets of a process, since their pods may listen in one network.
var podIPs atomic.Uint32

func newNode(version string, now time.Time) *corev1.Node {
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse("10000"),
		corev1.ResourceMemory: resource.MustParse("100Ti"),
		corev1.ResourcePods:   resource.MustParse("1M"),
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: nodeName, Labels: map[string]string{
			corev1.LabelHostname: nodeName, corev1.LabelOSStable: "linux", corev1.LabelArchStable: runtime.GOARCH,
		}},
		Status: corev1.NodeStatus{
			Capacity:    capacity,
			Allocatable: capacity,
			NodeInfo: corev1.NodeSystemInfo{
				OperatingSystem: "linux",
				Architecture:    runtime.GOARCH,
				KubeletVersion:  version,
			},
			Conditions: []corev1.NodeCondition{readyCondition(now)},
		},
	}
}

// schedule stands in for kube-scheduler. Of its rules it knows only nodeSelector, required node affinity, taints and
// scheduling gates.
func (k *Kubelet) schedule(ctx context.Context, pod *corev1.Pod) error {
	if pod.DeletionTimestamp != nil || ended(pod.Status.Phase) ||
		len(pod.Spec.SchedulingGates) > 0 || pod.Spec.SchedulerName != corev1.DefaultSchedulerName {
		return nil
	}
	if node := k.pickNode(pod); node != "" {
		// With the resourceVersion, binding a stale copy of the pod fails with a conflict.
		return k.core.Pods(pod.Namespace).Bind(ctx, &corev1.Binding{
			ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID, ResourceVersion: pod.ResourceVersion},
			Target:     corev1.ObjectReference{Kind: "Node", Name: node},
		}, metav1.CreateOptions{})
	}
	status := pod.Status.DeepCopy()
	setCondition(status, corev1.PodScheduled, conditionState{
		reason:  corev1.PodReasonUnschedulable,
		message: "0/1 nodes are available: 1 node(s) didn't match Pod's node affinity/selector.",
	}, pod.Generation, time.Now())
	return k.writeStatus(ctx, pod, status)
}

// pickNode returns the first node that fits, or "". The sandbox's own comes first, so that a node that
// one test adds gets no pod of another.
func (k *Kubelet) pickNode(pod *corev1.Pod) string {
	affinity := nodeaffinity.GetRequiredNodeAffinity(pod)
	for _, name := range append([]string{nodeName}, slices.Sorted(slices.Values(k.nodes.ListKeys()))...) {
		node := k.simulatedNode(name)
		if node == nil {
			continue
		}
		// A term that cannot be parsed matches no node.
		if matches, _ := affinity.Match(node); matches && tolerates(pod, node) {
			return name
		}
	}
	return ""
}

func tolerates(pod *corev1.Pod, node *corev1.Node) bool {
	repels := func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }
	_, repelled := scheduling.FindMatchingUntoleratedTaint(
		logr.Discard(), node.Spec.Taints, pod.Spec.Tolerations, repels, true)
	return !repelled
}

// simulatedNode returns nil for a node that does not exist, or whose pods nothing runs.
func (k *Kubelet) simulatedNode(name string) *corev1.Node {
	object, _, _ := k.nodes.GetByKey(name)
	if node, found := object.(*corev1.Node); found && (name == nodeName || node.Labels[labelSimulated] == "true") {
		return node
	}
	return nil
}

func nextPodIP() string {
	ip := PodRange.Addr().As4()
	count := uint32(1) << (32 - PodRange.Bits())
	binary.BigEndian.PutUint32(ip[:], binary.BigEndian.Uint32(ip[:])+podIPs.Add(1)%count)
	return netip.AddrFrom4(ip).String()
}
