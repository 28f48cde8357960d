package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/test/internal/rig"
)

const (
	neighbourNodes      = 200
	neighbourNamespaces = 90
	// revisions is how many ReplicaSets a neighbour has. Only the last has pods.
	revisions = 3
	// nameLetters are those of which Kubernetes makes names.
	nameLetters = "bcdfghjklmnpqrstvwxz2456789"
)

// neighbours adds apps that Tidegate has nothing to do with. Their workloads and pods are written to etcd as
// Kubernetes' controllers and a kubelet would leave them, since those would need many minutes.
type neighbours struct {
	*rig.Rig
	// These are real objects of an app, whose managedFields the neighbours get.
	deployment appsv1.Deployment
	set        appsv1.ReplicaSet
	pod        corev1.Pod
}

// addNeighbours adds Deployments of 10 pods on average, each with a Service. A tenth are in the given namespace, which
// must have an app. It ends kube-controller-manager for good.
func addNeighbours(b *testing.B, r *rig.Rig, namespace string, pods int) {
	rig.Must(b, r.Sandbox.ControllerManager().Kill())
	var deployments appsv1.DeploymentList
	var sets appsv1.ReplicaSetList
	rig.Must(b, r.Kube.List(b.Context(), &deployments, client.InNamespace(namespace), client.Limit(1)))
	rig.Must(b, r.Kube.List(b.Context(), &sets, client.InNamespace(namespace), client.Limit(1)))
	n := &neighbours{Rig: r, deployment: deployments.Items[0], set: sets.Items[0], pod: *r.Pods(b, namespace)[0]}

	each(b, neighbourNodes, func(i int) error { return r.Kube.Create(b.Context(), neighbourNode(i)) })
	namespaces := slices.Repeat([]string{namespace}, neighbourNamespaces/9)
	for i := range neighbourNamespaces {
		name := newApp(-1-i, "", 0).Name
		r.Create(b, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
		namespaces = append(namespaces, name)
	}
	var apps []*app
	var manifests []*appsv1.Deployment
	for i := 0; pods > 0; i++ {
		a := newApp(1000+i, namespaces[i%len(namespaces)], int32(min(2+i%17, pods)))
		apps = append(apps, a)
		manifests = append(manifests, a.deployment(b))
		pods -= int(a.Replicas)
	}
	each(b, len(apps), func(i int) error {
		if err := r.Kube.Create(b.Context(), serviceOf(manifests[i])); err != nil {
			return err
		}
		return n.store(n.objectsOf(apps[i], manifests[i]))
	})
}

func nodeName(i int) string { return fmt.Sprintf("node-10-20-%d-%d.example.com", i%7, i) }

func neighbourNode(i int) *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: nodeName(i), Labels: map[string]string{
		corev1.LabelHostname:           nodeName(i),
		corev1.LabelOSStable:           "linux",
		corev1.LabelArchStable:         "amd64",
		corev1.LabelTopologyZone:       fmt.Sprint("zone-", i%3),
		corev1.LabelInstanceTypeStable: "large",
	}}}
}

func serviceOf(d *appsv1.Deployment) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: *d.ObjectMeta.DeepCopy(),
		Spec: corev1.ServiceSpec{
			Selector: d.Spec.Selector.MatchLabels,
			Ports:    []corev1.ServicePort{{Name: "http", Port: 80, TargetPort: intstr.FromString("http")}},
		},
	}
}

func (a *app) aTime() metav1.Time {
	return metav1.NewTime(time.Now().Add(-time.Duration(a.IntN(30*24*3600)) * time.Second))
}

// stamp gives an object what kube-apiserver would.
func (a *app) stamp(object, like client.Object) {
	object.SetNamespace(a.Namespace)
	object.SetUID(uuid.NewUUID())
	object.SetGeneration(1)
	object.SetCreationTimestamp(a.aTime())
	object.SetManagedFields(like.GetManagedFields())
}

func ownedBy(owner client.Object, kind string) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind(kind))}
}

func (n *neighbours) objectsOf(a *app, d *appsv1.Deployment) []client.Object {
	// A third were applied with kubectl, which leaves a copy of the manifest.
	if a.IntN(3) == 0 {
		manifest, _ := json.Marshal(d) // It was parsed from text.
		d.Annotations[corev1.LastAppliedConfigAnnotation] = string(manifest)
	}
	a.stamp(d, &n.deployment)
	d.Annotations["deployment.kubernetes.io/revision"] = fmt.Sprint(revisions)
	objects := []client.Object{d}
	for revision := 1; revision < revisions; revision++ {
		old := n.replicaSet(a, d, revision, 0)
		old.Spec.Template.Spec.Containers[0].Image = a.anImage()
		old.Spec.Template.Annotations["checksum/config"] = a.Hex(64)
		objects = append(objects, old)
	}
	set := n.replicaSet(a, d, revisions, a.Replicas)
	d.Status = appsv1.DeploymentStatus{
		ObservedGeneration: 1,
		Replicas:           a.Replicas, UpdatedReplicas: a.Replicas,
		ReadyReplicas: a.Replicas, AvailableReplicas: a.Replicas,
		Conditions: []appsv1.DeploymentCondition{{
			Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue, Reason: "MinimumReplicasAvailable",
			Message: "Deployment has minimum availability.", LastUpdateTime: a.aTime(), LastTransitionTime: a.aTime(),
		}, {
			Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "NewReplicaSetAvailable",
			Message:        fmt.Sprintf("ReplicaSet %q has successfully progressed.", set.Name),
			LastUpdateTime: a.aTime(), LastTransitionTime: a.aTime(),
		}},
	}
	digests := []string{a.Hex(64), a.Hex(64)}
	for range a.Replicas {
		objects = append(objects, n.runningPod(a, set, digests))
	}
	return append(objects, set)
}

func (n *neighbours) replicaSet(a *app, d *appsv1.Deployment, revision int, size int32) *appsv1.ReplicaSet {
	hash := labels.Set{appsv1.DefaultDeploymentUniqueLabelKey: a.letters(10, nameLetters)}
	set := &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Name:            d.Name + "-" + hash[appsv1.DefaultDeploymentUniqueLabelKey],
			Labels:          labels.Merge(d.Spec.Template.Labels, hash),
			OwnerReferences: ownedBy(d, "Deployment"),
			Annotations: map[string]string{
				"deployment.kubernetes.io/revision":         fmt.Sprint(revision),
				"deployment.kubernetes.io/desired-replicas": fmt.Sprint(a.Replicas),
				"deployment.kubernetes.io/max-replicas":     fmt.Sprint(a.Replicas + 2),
			},
		},
		Spec: appsv1.ReplicaSetSpec{
			Replicas: &size,
			Selector: &metav1.LabelSelector{MatchLabels: labels.Merge(d.Spec.Selector.MatchLabels, hash)},
			Template: *d.Spec.Template.DeepCopy(),
		},
		Status: appsv1.ReplicaSetStatus{
			ObservedGeneration: 1,
			Replicas:           size, FullyLabeledReplicas: size, ReadyReplicas: size, AvailableReplicas: size,
		},
	}
	set.TypeMeta = metav1.TypeMeta{APIVersion: "apps/v1", Kind: "ReplicaSet"}
	set.Spec.Template.Labels = set.Labels
	a.stamp(set, &n.set)
	return set
}

func (n *neighbours) runningPod(a *app, set *appsv1.ReplicaSet, digests []string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: *set.Spec.Template.ObjectMeta.DeepCopy(), Spec: set.Spec.Template.Spec}
	pod.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}
	pod.GenerateName = set.Name + "-"
	pod.Name = pod.GenerateName + a.letters(5, nameLetters)
	pod.OwnerReferences = ownedBy(set, "ReplicaSet")
	a.stamp(pod, &n.pod)
	node := a.IntN(neighbourNodes)
	pod.Spec.NodeName = nodeName(node)
	later := func() metav1.Time {
		return metav1.NewTime(pod.CreationTimestamp.Add(time.Duration(a.IntN(30)) * time.Second))
	}
	hostIP, podIP := fmt.Sprintf("10.20.%d.%d", node%7, node), fmt.Sprintf("10.64.%d.%d", node, a.Number(250))
	pod.Status = corev1.PodStatus{
		Phase: corev1.PodRunning, QOSClass: corev1.PodQOSBurstable, StartTime: &pod.CreationTimestamp,
		HostIP: hostIP, HostIPs: []corev1.HostIP{{IP: hostIP}}, PodIP: podIP, PodIPs: []corev1.PodIP{{IP: podIP}},
	}
	for _, condition := range n.pod.Status.Conditions {
		condition.LastTransitionTime = later()
		pod.Status.Conditions = append(pod.Status.Conditions, condition)
	}
	for i, container := range pod.Spec.Containers {
		repository, _, _ := strings.Cut(container.Image, ":")
		status := corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, Ready: true, Started: new(true),
			ImageID:     fmt.Sprintf("%s@sha256:%s", repository, digests[i]),
			ContainerID: "containerd://" + a.Hex(64),
			State:       corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: later()}},
			Resources:   &container.Resources, AllocatedResources: container.Resources.Requests,
		}
		for _, mount := range container.VolumeMounts {
			mounted := corev1.VolumeMountStatus{Name: mount.Name, MountPath: mount.MountPath, ReadOnly: mount.ReadOnly}
			status.VolumeMounts = append(status.VolumeMounts, mounted)
		}
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, status)
	}
	return pod
}

// store writes objects to etcd in one transaction.
func (n *neighbours) store(objects []client.Object) error {
	encoder := protobuf.NewSerializer(n.Kube.Scheme(), n.Kube.Scheme())
	var puts []any
	for _, object := range objects {
		var value bytes.Buffer
		if err := encoder.Encode(object, &value); err != nil {
			return err
		}
		resource, _ := meta.UnsafeGuessKindToResource(object.GetObjectKind().GroupVersionKind())
		key := path.Join("/registry", resource.Resource, object.GetNamespace(), object.GetName())
		puts = append(puts, map[string]any{"requestPut": map[string][]byte{"key": []byte(key), "value": value.Bytes()}})
	}
	body, err := json.Marshal(map[string]any{"success": puts})
	if err != nil {
		return err
	}
	reply, err := http.Post(n.Sandbox.EtcdURL()+"/v3/kv/txn", "application/json", bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer func() { _ = reply.Body.Close() }()
	text, err := io.ReadAll(reply.Body)
	if err == nil && reply.StatusCode != http.StatusOK {
		err = fmt.Errorf("etcd answers %s: %s", reply.Status, text)
	}
	return err
}
