package target

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

// ownNodeReads is how many nodes are read from kube-apiserver one by one, before all are listed.
const ownNodeReads = 8

// Kubelets finds the versions of pods' kubelets. It keeps what it has read, so it is short-lived.
type Kubelets struct {
	source   Source
	versions map[string]string
	listed   bool
}

// Kubelets returns one that has read nothing yet.
func (s Source) Kubelets() *Kubelets { return &Kubelets{source: s, versions: map[string]string{}} }

// VersionFor returns the version of a pod's kubelet. It reads nothing where that does not bear on the pod's sidecars,
// and is then empty, as it is for a node that is gone.
func (k *Kubelets) VersionFor(ctx context.Context, pod *corev1.Pod) (string, error) {
	name := pod.Spec.NodeName
	if version, known := k.versions[name]; known || k.listed || !sidecar.KubeletMatters(pod) {
		return version, nil
	}
	if !k.source.indexed && len(k.versions) >= ownNodeReads {
		err := k.list(ctx)
		return k.versions[name], err
	}
	var node corev1.Node
	err := k.source.dependents.Get(ctx, client.ObjectKey{Name: name}, &node, client.UnsafeDisableDeepCopy)
	if client.IgnoreNotFound(err) != nil {
		return "", err
	}
	k.versions[name] = node.Status.NodeInfo.KubeletVersion
	return k.versions[name], nil
}

func (k *Kubelets) list(ctx context.Context) error {
	for next := ""; !k.listed; {
		var part corev1.NodeList
		if err := k.source.dependents.List(ctx, &part, client.Limit(podsPerRead), client.Continue(next)); err != nil {
			return err
		}
		for i := range part.Items {
			k.versions[part.Items[i].Name] = part.Items[i].Status.NodeInfo.KubeletVersion
		}
		next, k.listed = part.Continue, part.Continue == ""
	}
	return nil
}
