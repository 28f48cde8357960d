package webhook

import (
	"context"
	"crypto/rand"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

// timeoutSeconds is how long a hung webhook delays a matching pod, which then starts without its sidecars.
const timeoutSeconds = 3

type registrar struct {
	Options
	cache client.Reader
	kube  client.Client
	mu    sync.Mutex
}

func (r *registrar) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	if err := r.register(ctx); err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: day}, nil
}

func (r *registrar) register(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	secret, err := r.keepSecret(ctx)
	if err != nil {
		return fmt.Errorf("keeping Secret %s: %w", r.secret(), err)
	}
	var sets v1alpha1.SidecarSetList
	if err := r.cache.List(ctx, &sets); err != nil {
		return err
	}
	wanted := append(r.webhooks(sets.Items, secret), r.dryRunWebhook(secret))
	registration := &admissionv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: name}}
	err = r.keep(ctx, registration, func() error {
		mergeRegistration(registration, wanted)
		return nil
	})
	if apierrors.IsForbidden(err) && registration.UID == "" {
		return fmt.Errorf(
			"the MutatingWebhookConfiguration %s is gone; apply the chart or the manifests again: %w",
			name,
			err,
		)
	}
	return err
}

func (r *registrar) keepSecret(ctx context.Context) (*corev1.Secret, error) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: r.SystemNamespace, Name: name}}
	return secret, r.keep(ctx, secret, func() error {
		all, err := parseAuthorities(secret.Data[keyAuthorities]).rotated(time.Now())
		if err != nil {
			return err
		}
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		secret.Data[keyAuthorities] = all.encode(true)
		if len(secret.Data[keyToken]) == 0 {
			secret.Data[keyToken] = []byte(rand.Text())
		}
		return nil
	})
}

// keep writes the object if edit changes it. It asks kube-apiserver only when the cache calls for a write.
func (r *registrar) keep(ctx context.Context, object client.Object, edit func() error) error {
	blank := object.DeepCopyObject()
	var stored client.Object
	for _, reader := range []client.Reader{r.cache, r.kube} {
		reflect.ValueOf(object).Elem().Set(reflect.ValueOf(blank.DeepCopyObject()).Elem())
		err := reader.Get(ctx, client.ObjectKeyFromObject(object), object)
		if client.IgnoreNotFound(err) != nil {
			return err
		}
		stored = object.DeepCopyObject().(client.Object)
		err = edit()
		if err != nil {
			return err
		}
		if object.GetUID() != "" && equality.Semantic.DeepEqual(stored, object) {
			return nil
		}
	}
	if object.GetUID() == "" {
		return r.kube.Create(ctx, object)
	}
	// Only the differences are sent, so that fields of a newer Kubernetes, which our types lack, stay.
	return r.kube.Patch(ctx, object, client.StrategicMergeFrom(stored, client.MergeFromWithOptimisticLock{}))
}

// webhooks has one entry for the namespaces that have sets of their own, and one for each
// platform-wide set. kube-apiserver then judges the namespace, also one that is too new for our cache.
func (r *registrar) webhooks(sets []v1alpha1.SidecarSet, secret *corev1.Secret) (hooks []admissionv1.MutatingWebhook) {
	named := func(operator metav1.LabelSelectorOperator, names ...string) metav1.LabelSelectorRequirement {
		return metav1.LabelSelectorRequirement{Key: corev1.LabelMetadataName, Operator: operator, Values: names}
	}
	slices.SortFunc(sets, func(a, b v1alpha1.SidecarSet) int { return strings.Compare(a.Name, b.Name) })
	standing := &metav1.LabelSelector{
		MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: v1alpha1.LabelStandbyPool, Operator: metav1.LabelSelectorOpExists},
		},
	}
	var tenants []string
	for i := range sets {
		switch set := sidecar.NewSet(&sets[i]); { // Its selectors are those in force, and never refused ones.
		case len(set.Spec.ValidateScope(set.Namespace, r.SystemNamespace)) > 0:
		case set.Spec.NamespaceSelector == nil:
			tenants = append(tenants, set.Namespace)
		default:
			namespaces := set.Spec.NamespaceSelector
			namespaces.MatchExpressions = append(
				namespaces.MatchExpressions,
				named(metav1.LabelSelectorOpNotIn, metav1.NamespaceSystem, r.SystemNamespace),
			)
			hooks = append(hooks, r.webhook(set.Name+".platform", set.Name, namespaces, &set.Spec.Selector, secret),
				// Standby pods lack the labels that a set selects on.
				r.webhook(set.Name+".standby", set.Name, namespaces, standing, secret))
		}
	}
	if slices.Sort(tenants); len(tenants) > 0 {
		namespaces := &metav1.LabelSelector{
			MatchExpressions: []metav1.LabelSelectorRequirement{
				named(metav1.LabelSelectorOpIn, slices.Compact(tenants)...),
			},
		}
		hooks = append(hooks, r.webhook("tenants", "", namespaces, &metav1.LabelSelector{}, secret))
	}
	return hooks
}

// webhook sets every field that has a default, so that it equals its stored form.
func (r *registrar) webhook(
	label, platformSet string,
	namespaces, pods *metav1.LabelSelector,
	secret *corev1.Secret,
) admissionv1.MutatingWebhook {
	route := path.Join("/inject", strings.ToLower(string(secret.Data[keyToken])), platformSet)
	config := admissionv1.WebhookClientConfig{CABundle: parseAuthorities(secret.Data[keyAuthorities]).encode(false)}
	if r.URL == nil {
		config.Service = &admissionv1.ServiceReference{
			Namespace: r.SystemNamespace,
			Name:      name,
			Path:      &route,
			Port:      new(int32(443)),
		}
	} else {
		config.URL = new(r.URL.JoinPath(route).String())
	}
	return admissionv1.MutatingWebhook{
		Name:              label + ".sidecars" + hookSuffix,
		ClientConfig:      config,
		NamespaceSelector: namespaces,
		ObjectSelector:    pods,
		Rules: []admissionv1.RuleWithOperations{
			{Operations: []admissionv1.OperationType{admissionv1.Create}, Rule: admissionv1.Rule{
				APIGroups: []string{
					"",
				},
				APIVersions: []string{"v1"},
				Resources:   []string{"pods"},
				Scope:       new(admissionv1.NamespacedScope),
			}},
		},
		FailurePolicy: new(
			admissionv1.Ignore,
		),
		TimeoutSeconds: new(int32(timeoutSeconds)),
		MatchPolicy:    new(admissionv1.Equivalent),
		SideEffects: new(
			admissionv1.SideEffectClassNone,
		),
		ReinvocationPolicy:      new(admissionv1.NeverReinvocationPolicy),
		AdmissionReviewVersions: []string{"v1"},
	}
}
