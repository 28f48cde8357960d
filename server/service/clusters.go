package service

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/placements"
	"tidegate.dev/tidegate/internal/readside/query"
	"tidegate.dev/tidegate/internal/readside/view"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/member"
	"tidegate.dev/tidegate/store"
)

// ClusterInput registers a cluster.
type ClusterInput struct {
	Labels     map[string]string `json:"labels,omitzero" required:"false" doc:"What placements and overrides select on. Leave it out to keep the present ones."`
	Namespaces []string          `json:"namespaces" doc:"The namespaces whose placements may use the cluster; * is all."`
	Kubeconfig string            `json:"kubeconfig,omitempty" doc:"The text of a kubeconfig with inline credentials. It is never shown again. Leave it out to keep the present one."`
}

func explainClusterNotFound(err error, name string) error {
	if apierrors.IsNotFound(err) {
		return refuse(NotFound, "there is no cluster %s", name)
	}
	return err
}

// Cluster returns one cluster.
func (s *Service) Cluster(ctx context.Context, name string) (*store.Cluster, error) {
	if err := authorizeCluster(ctx, name, NotFound); err != nil {
		return nil, err
	}
	cluster, err := query.OrStale(ctx, s.reader, func(ctx context.Context, r *query.Reader) (*store.Cluster, error) {
		return r.Cluster(ctx, name)
	})
	return cluster, explainClusterNotFound(err, name)
}

// Clusters lists the clusters.
func (s *Service) Clusters(ctx context.Context, paging Paging) (page store.Page[*store.Cluster], err error) {
	if err := AuthorizeClusters(ctx); err != nil {
		return page, err
	}
	return readPage(ctx, s, "", paging, (*query.Reader).Clusters)
}

// PutCluster registers a cluster, or replaces its registration. Each kubeconfig gets a Secret of its
// own, so the API needs no right but to create them. The controller deletes those that go out of use.
func (s *Service) PutCluster(
	ctx context.Context, name string, input ClusterInput, w Write,
) (_ *store.Cluster, created bool, err error) {
	if err := authorizeCluster(ctx, name, Invalid); err != nil {
		return nil, false, err
	}
	spec := v1alpha1.ClusterSpec{Labels: input.Labels, Namespaces: input.Namespaces}
	if err := invalid(spec.Validate()); err != nil {
		return nil, false, err
	}
	var secret *corev1.Secret
	if input.Kubeconfig != "" {
		if err := member.CheckKubeconfig([]byte(input.Kubeconfig)); err != nil {
			return nil, false, invalidField("kubeconfig", "%v", err)
		}
		secret = s.newKubeconfigSecret(name, input.Kubeconfig)
		spec.SecretName = secret.Name
	}
	secretStored := false
	cluster, created, err := put(ctx, s, Ref{Name: name}, w, func(cluster *v1alpha1.Cluster) error {
		if secret == nil {
			spec.SecretName = cluster.Spec.SecretName
		}
		if input.Labels == nil {
			spec.Labels = cluster.Spec.Labels // Losing them with a new credential would empty the cluster.
		}
		if spec.SecretName == "" {
			return invalidField("kubeconfig", "a new cluster needs one")
		}
		cluster.Spec = spec
		// The Secret is stored after the precondition has passed, and only once if the Cluster's write is repeated.
		if secret == nil || secretStored {
			return nil
		}
		secretStored = true
		return s.writer(w).Create(ctx, secret)
	})
	if err != nil {
		return nil, false, err
	}
	return view.Cluster(cluster), created, nil
}

func (s *Service) newKubeconfigSecret(cluster, kubeconfig string) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: s.SystemNamespace,
			Name:      "cluster-" + cluster + "-" + rand.String(8),
			Labels:    map[string]string{v1alpha1.LabelCluster: cluster},
		},
		Immutable:  new(true),
		StringData: map[string]string{v1alpha1.KubeconfigKey: kubeconfig},
	}
}

// DeleteCluster unregisters a cluster. It never talks to it, and deletes nothing there.
func (s *Service) DeleteCluster(ctx context.Context, name string, w Write) (*store.UnregisteredCluster, error) {
	if err := authorizeCluster(ctx, name, NotFound); err != nil {
		return nil, err
	}
	bindings, err := placements.BindingsOf(ctx, read.Live(s.kube), name)
	if err != nil {
		return nil, err
	}
	cluster, err := remove[v1alpha1.Cluster](ctx, s, Ref{Name: name}, w, nil)
	if err != nil {
		return nil, explainClusterNotFound(err, name)
	}
	return view.UnregisteredCluster(cluster, bindings), nil
}
