package kubelet

import (
	"context"
	"encoding/binary"
	"net/netip"
	"runtime"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

const (
	nodeName = "sandbox"
	// hostIP is reserved for documentation. The Node lists no address, so kube-apiserver never dials it.
	hostIP = "192.0.2.1"
	// firstPodIP is 10.128.0.0, which leaves room for eight million pods before an address repeats.
	firstPodIP, podIPCount = 10<<24 | 128<<16, 1 << 23
)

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
			Capacity: capacity, Allocatable: capacity,
			NodeInfo: corev1.NodeSystemInfo{OperatingSystem: "linux", Architecture: runtime.GOARCH, KubeletVersion: version},
			Conditions: []corev1.NodeCondition{{
				Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady",
				LastHeartbeatTime: stamp(now), LastTransitionTime: stamp(now),
			}},
		},
	}
}

// schedule stands in for kube-scheduler. Of its rules it knows only nodeSelector and scheduling gates.
func (k *Kubelet) schedule(ctx context.Context, pod *corev1.Pod) error {
	if pod.DeletionTimestamp != nil || ended(pod.Status.Phase) ||
		len(pod.Spec.SchedulingGates) > 0 || pod.Spec.SchedulerName != corev1.DefaultSchedulerName {
		return nil
	}
	if labels.SelectorFromSet(pod.Spec.NodeSelector).Matches(k.nodeLabels()) {
		// With the resourceVersion, a stale pod earns a conflict instead of a second binding.
		return k.core.Pods(pod.Namespace).Bind(ctx, &corev1.Binding{
			ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID, ResourceVersion: pod.ResourceVersion},
			Target:     corev1.ObjectReference{Kind: "Node", Name: nodeName},
		}, metav1.CreateOptions{})
	}
	status := pod.Status.DeepCopy()
	setCondition(status, corev1.PodScheduled, verdict{
		reason:  corev1.PodReasonUnschedulable,
		message: "0/1 nodes are available: 1 node(s) didn't match Pod's node affinity/selector.",
	}, pod.Generation, time.Now())
	return k.writeStatus(ctx, pod, status)
}

func (k *Kubelet) nodeLabels() labels.Set {
	if node, found, _ := k.nodes.GetByKey(nodeName); found {
		return node.(*corev1.Node).Labels
	}
	return nil
}

func (k *Kubelet) nextPodIP() string {
	var ip [4]byte
	binary.BigEndian.PutUint32(ip[:], firstPodIP+k.podIPs.Add(1)%podIPCount)
	return netip.AddrFrom4(ip).String()
}
