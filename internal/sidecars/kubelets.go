package sidecars

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

// singleNodeReads is how many nodes are read from kube-apiserver one by one, before all are listed.
const singleNodeReads = 8

// Kubelets finds the versions of pods' kubelets. It never reads a node twice, so it must be short-lived.
type Kubelets struct {
	from      read.Source
	versions  map[string]string
	listedAll bool
}

// NewKubelets returns one that has read nothing yet.
func NewKubelets(from read.Source) *Kubelets {
	return &Kubelets{from: from, versions: map[string]string{}}
}

// VersionFor returns the version of a pod's kubelet. It reads nothing where that does not bear on the pod's sidecars,
// and is then empty, as it is for a node that is gone.
func (k *Kubelets) VersionFor(ctx context.Context, pod *corev1.Pod) (string, error) {
	name := pod.Spec.NodeName
	if version, known := k.versions[name]; known || k.listedAll || !sidecar.KubeletMatters(pod) {
		return version, nil
	}
	if !k.from.Indexed && len(k.versions) >= singleNodeReads {
		err := k.listAll(ctx)
		return k.versions[name], err
	}
	var node corev1.Node
	err := k.from.Dependents.Get(ctx, client.ObjectKey{Name: name}, &node, client.UnsafeDisableDeepCopy)
	if client.IgnoreNotFound(err) != nil {
		return "", err
	}
	k.versions[name] = node.Status.NodeInfo.KubeletVersion
	return k.versions[name], nil
}

func (k *Kubelets) listAll(ctx context.Context) error {
	token := ""
	for !k.listedAll {
		var page corev1.NodeList
		if err := k.from.Dependents.List(ctx, &page, client.Limit(read.PageSize), client.Continue(token)); err != nil {
			return err
		}
		for i := range page.Items {
			k.versions[page.Items[i].Name] = page.Items[i].Status.NodeInfo.KubeletVersion
		}
		token = page.Continue
		k.listedAll = token == ""
	}
	return nil
}
