package service

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/placements"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/member"
	"tidegate.dev/tidegate/k8s/progress"
	"tidegate.dev/tidegate/server/auth"
	"tidegate.dev/tidegate/store"
)

// ClusterInput registers a cluster.
type ClusterInput struct {
	Labels     map[string]string `json:"labels,omitzero" required:"false" doc:"What placements and overrides select on. Leave it out to keep the present ones."`
	Namespaces []string          `json:"namespaces" doc:"The namespaces whose placements may use the cluster; * is all."`
	Kubeconfig string            `json:"kubeconfig,omitempty" doc:"The text of a kubeconfig with inline credentials. It is never shown again. Leave it out to keep the present one."`
}

// AuthorizeClusters is Authorize for clusters, which are in no namespace.
func AuthorizeClusters(ctx context.Context) error { return authorizeClusters(ctx) }

func authorizeClusters(ctx context.Context) error {
	caller, err := callerOf(ctx)
	if err == nil && !caller.Grants.Allows(auth.Everywhere, auth.Admin) {
		return refuse(Forbidden, "clusters need the role admin on *, which your token does not grant")
	}
	return err
}

// authorizeCluster answers a name that no cluster can have with the code.
func authorizeCluster(ctx context.Context, name string, code Code) error {
	err := authorizeClusters(ctx)
	if err == nil && len(validation.IsDNS1123Label(name)) > 0 {
		return refuse(code, "name: %.70q must be up to 63 lower-case letters, digits and '-'", name)
	}
	return err
}

func missingCluster(err error, name string) error {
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
	view, err := progress.OrStale(
		ctx,
		s.views,
		func(ctx context.Context, views *progress.Reader) (*store.Cluster, error) {
			return views.Cluster(ctx, name)
		},
	)
	return view, missingCluster(err, name)
}

// Clusters lists the clusters.
func (s *Service) Clusters(ctx context.Context, paging Paging) (page store.Page[*store.Cluster], err error) {
	if err := authorizeClusters(ctx); err != nil {
		return page, err
	}
	return readPage(ctx, s, "", paging, (*progress.Reader).Clusters)
}

// PutCluster registers a cluster, or replaces its registration. Each kubeconfig gets a Secret of its
// own, so the API needs no right but to create them. The controller deletes those that go out of use.
func (s *Service) PutCluster(
	ctx context.Context,
	name string,
	input ClusterInput,
	w Write,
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
			return nil, false, refuse(Invalid, "kubeconfig: %v", err)
		}
		secret = &corev1.Secret{
			Immutable:  new(true),
			StringData: map[string]string{v1alpha1.KubeconfigKey: input.Kubeconfig},
			ObjectMeta: metav1.ObjectMeta{
				Namespace: s.SystemNamespace,
				Name:      "cluster-" + name + "-" + rand.String(8),
				Labels:    map[string]string{v1alpha1.LabelCluster: name},
			},
		}
		spec.SecretName = secret.Name
	}
	cluster, created, err := put(ctx, s, Ref{Name: name}, w, func(cluster *v1alpha1.Cluster) (err error) {
		if input.Kubeconfig == "" {
			spec.SecretName = cluster.Spec.SecretName
		}
		if input.Labels == nil {
			spec.Labels = cluster.Spec.Labels // Losing them with a new credential would empty the cluster.
		}
		if cluster.Spec = spec; spec.SecretName == "" {
			return refuse(Invalid, "kubeconfig: a new cluster needs one")
		}
		if secret != nil {
			err, secret = s.writer(w).Create(ctx, secret), nil
		}
		return err
	})
	if err != nil {
		return nil, false, err
	}
	return progress.ClusterView(cluster), created, nil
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
	var cluster v1alpha1.Cluster
	if err := s.remove(
		ctx,
		&cluster,
		w,
		func() error { return s.kube.Get(ctx, client.ObjectKey{Name: name}, &cluster) },
	); err != nil {
		return nil, missingCluster(err, name)
	}
	view := &store.UnregisteredCluster{Cluster: *progress.ClusterView(&cluster), LeftBehind: []store.LeftObject{}}
	for i := range bindings {
		b := progress.BindingView(&bindings[i])
		for _, object := range append(b.Objects, b.Kept...) {
			view.LeftBehind = append(
				view.LeftBehind,
				store.LeftObject{Namespace: b.Namespace, Placement: b.Placement, PlacedObject: object},
			)
		}
	}
	return view, nil
}
