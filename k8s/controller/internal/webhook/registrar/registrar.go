// Package registrar keeps the admission webhook registered with kube-apiserver, under credentials that it renews.
package registrar

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/controller/internal/webhook/ca"
	"tidegate.dev/tidegate/k8s/controller/internal/webhook/endpoint"
	"tidegate.dev/tidegate/k8s/plan/revision"
)

// renewalInterval is how often the certificate authorities' age is checked when nothing changes.
const renewalInterval = 24 * time.Hour

// Registrar is the reconciler of the webhook's Secret and its MutatingWebhookConfiguration.
type Registrar struct {
	endpoint endpoint.Endpoint
	cache    client.Reader
	// kube has no cache.
	kube client.Client
	// mu is needed because other controllers call Register too.
	mu sync.Mutex
	// awaited is the hash of the entries that were last waited for.
	awaited string
}

// New returns a Registrar. Kube must have no cache.
func New(at endpoint.Endpoint, cache client.Reader, kube client.Client) *Registrar {
	return &Registrar{endpoint: at, cache: cache, kube: kube}
}

// Watch asks for a reconcile at the start, and whenever something changes that the registration rests on.
func Watch(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
	// There is only one registration, so all changes share the empty key.
	enqueue := func(client.Object) { changed(types.NamespacedName{}, 0) }
	enqueue(nil)
	return watch.OnChange(
		ctx,
		informers,
		enqueue,
		&v1alpha1.SidecarSet{},
		&v1alpha1.RolloutPolicy{},
		&corev1.Secret{},
		&admissionv1.MutatingWebhookConfiguration{},
	)
}

// Reconcile calls Register, and asks to be called again in time to renew the certificate authority.
func (r *Registrar) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	if err := r.Register(ctx); err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: renewalInterval}, nil
}

// Register brings the Secret up to date, and then the registration, for all the cached SidecarSets and
// RolloutPolicies. It returns once kube-apiserver has loaded that.
func (r *Registrar) Register(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: r.endpoint.SystemNamespace, Name: endpoint.Name}}
	secret, err := createOrPatch(ctx, r, secret, func(s *corev1.Secret) error { return renew(s, time.Now()) })
	if err != nil {
		return fmt.Errorf("keeping Secret %s: %w", r.endpoint.SecretKey(), err)
	}
	var sets v1alpha1.SidecarSetList
	if err := r.cache.List(ctx, &sets); err != nil {
		return err
	}
	var policies v1alpha1.RolloutPolicyList
	if err := r.cache.List(ctx, &policies); err != nil {
		return err
	}

	build := webhookBuilder{endpoint: r.endpoint, secret: secret}
	wanted := build.all(sets.Items, policies.Items)
	hash := revision.Hash(wanted)
	wanted = append(wanted, build.forProbes(hash))

	registration := &admissionv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: endpoint.Name}}
	registration, err = createOrPatch(ctx, r, registration, func(c *admissionv1.MutatingWebhookConfiguration) error {
		mergeRegistration(c, wanted)
		return nil
	})
	if apierrors.IsForbidden(err) && registration.UID == "" {
		const format = "the MutatingWebhookConfiguration %s is gone; apply the chart or the manifests again: %w"
		return fmt.Errorf(format, endpoint.Name, err)
	}
	if err != nil || hash == r.awaited {
		return err
	}
	if err := r.awaitLoaded(ctx, registration); err != nil {
		return err
	}
	r.awaited = hash
	return nil
}

// renew rotates the Secret's certificate authorities, and gives it a token if it has none.
func renew(secret *corev1.Secret, now time.Time) error {
	authorities, err := ca.Parse(secret.Data[endpoint.KeyAuthorities]).Rotated(now)
	if err != nil {
		return err
	}
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	secret.Data[endpoint.KeyAuthorities] = authorities.EncodeWithKeys()
	if len(secret.Data[endpoint.KeyToken]) == 0 {
		secret.Data[endpoint.KeyToken] = []byte(rand.Text())
	}
	return nil
}

// createOrPatch writes the object that blank names, if it is missing or edit changes it. It reads from kube-apiserver
// only when the cached copy calls for a write. It returns the object as far as it is known, also with an error.
func createOrPatch[T client.Object](ctx context.Context, r *Registrar, blank T, edit func(T) error) (T, error) {
	var stored, edited T
	for _, reader := range []client.Reader{r.cache, r.kube} {
		stored = blank.DeepCopyObject().(T)
		if err := reader.Get(ctx, client.ObjectKeyFromObject(blank), stored); client.IgnoreNotFound(err) != nil {
			return stored, err
		}
		edited = stored.DeepCopyObject().(T)
		if err := edit(edited); err != nil {
			return stored, err
		}
		if stored.GetUID() != "" && equality.Semantic.DeepEqual(stored, edited) {
			return stored, nil
		}
	}
	if stored.GetUID() == "" {
		err := r.kube.Create(ctx, edited)
		return edited, err
	}
	// Only the differences are sent, so that fields of a newer Kubernetes, which our types lack, stay.
	err := r.kube.Patch(ctx, edited, client.StrategicMergeFrom(stored, client.MergeFromWithOptimisticLock{}))
	return edited, err
}
