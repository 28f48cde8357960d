package rig

import (
	"cmp"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// Webhook is a mutating admission webhook that somebody else has put into the cluster.
type Webhook struct {
	// Name starts the name of its registration. kube-apiserver calls registrations in order of name,
	// so "mesh" comes before tidegate-webhook and "vault" after it.
	Name string
	// Resources are such as "pods" or "deployments", of any API group.
	Resources []string
	// Operations defaults to CREATE.
	Operations []admissionv1.OperationType
	// ObjectSelector, unless nil, limits it to objects with those labels.
	ObjectSelector *metav1.LabelSelector
	// Reinvoke has it called again if a later webhook changes the object. Edit must then be idempotent.
	Reinvoke bool
	// Edit changes the object in place. It is called concurrently, and for dry runs too.
	Edit func(*unstructured.Unstructured)
	// Refusal, unless nil, denies every request with that code and message instead.
	Refusal *metav1.Status
	// Down has its server answer with 404 instead, so that kube-apiserver fails every request.
	Down bool
}

// Mutate serves a webhook for one namespace until the test ends, and returns once kube-apiserver calls it.
func (r *Rig) Mutate(t testing.TB, namespace string, w Webhook) {
	t.Helper()
	name := w.Name + "-" + rand.String(8)
	var probed atomic.Bool
	routes := http.NewServeMux()
	handler := patchWith(w.Edit)
	if w.Refusal != nil {
		handler = func(context.Context, admission.Request) (denied admission.Response) {
			denied.Result = w.Refusal.DeepCopy()
			return denied
		}
	}
	if !w.Down {
		routes.Handle("/edit", &admission.Webhook{Handler: handler})
	}
	noteProbe := func(*unstructured.Unstructured) { probed.Store(true) }
	routes.Handle("/probe", &admission.Webhook{Handler: patchWith(noteProbe)})
	server := httptest.NewUnstartedServer(routes)
	// kube-apiserver drops the spare connections that it has opened, and each would be logged as an error.
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)

	edit := webhookAt(server, "edit", namespace)
	edit.Rules = []admissionv1.RuleWithOperations{rule("*", w.Resources, w.Operations...)}
	edit.ObjectSelector = w.ObjectSelector
	if w.Reinvoke {
		edit.ReinvocationPolicy = new(admissionv1.IfNeededReinvocationPolicy)
	}
	// kube-apiserver loads a registration whole, so a call of this second webhook shows that the first is in force.
	probe := webhookAt(server, "probe", namespace)
	probe.Rules = []admissionv1.RuleWithOperations{rule("", []string{"configmaps"})}
	probe.MatchConditions = []admissionv1.MatchCondition{{Name: "probe", Expression: isNamed(name)}}
	r.createForTest(t, &admissionv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Webhooks:   []admissionv1.MutatingWebhook{edit, probe},
	})

	Eventually(t, "the webhook "+name, func() error {
		err := r.probeAdmission(t.Context(), namespace, name)
		if probed.Load() {
			return nil
		}
		return cmp.Or(err, errors.New("kube-apiserver has not called it"))
	})
}

// Deny refuses, until the test ends, each CREATE, UPDATE and DELETE of a resource in one namespace for which
// the CEL expression is true. In a DELETE `object` is null, and in a CREATE `oldObject` is. The refusal is a
// 403 with the message. Deny returns once kube-apiserver enforces the policy.
func (r *Rig) Deny(t testing.TB, namespace, group, resource, celThatDenies, message string) {
	t.Helper()
	name := "deny-" + rand.String(8)
	writes := rule(group, []string{resource}, admissionv1.Create, admissionv1.Update, admissionv1.Delete)
	r.createForTest(t, &admissionv1.ValidatingAdmissionPolicy{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: admissionv1.ValidatingAdmissionPolicySpec{
			MatchConstraints: &admissionv1.MatchResources{
				NamespaceSelector: onlyNamespace(namespace),
				ResourceRules: []admissionv1.NamedRuleWithOperations{
					{RuleWithOperations: writes},
					{RuleWithOperations: rule("", []string{"configmaps"}), ResourceNames: []string{name}},
				},
			},
			Validations: []admissionv1.Validation{{
				Expression: fmt.Sprintf("!(%s || (%s))", isNamed(name), celThatDenies),
				Message:    message,
				Reason:     new(metav1.StatusReasonForbidden),
			}},
		},
	})
	r.createForTest(t, &admissionv1.ValidatingAdmissionPolicyBinding{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
			PolicyName:        name,
			ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
		},
	})

	Eventually(t, "the policy "+name, func() error {
		err := r.probeAdmission(t.Context(), namespace, name)
		if err != nil && strings.Contains(err.Error(), message) {
			return nil
		}
		return cmp.Or(err, errors.New("kube-apiserver does not enforce it"))
	})
}

// probeAdmission sends a ConfigMap through admission, and stores nothing.
func (r *Rig) probeAdmission(ctx context.Context, namespace, name string) error {
	probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	return r.Kube.Create(ctx, probe, client.DryRunAll)
}

// createForTest creates an object that is deleted when the test ends.
func (r *Rig) createForTest(t testing.TB, object client.Object) {
	t.Helper()
	r.Create(t, object)
	t.Cleanup(func() {
		err := r.Kube.Delete(context.Background(), object)
		Must(t, client.IgnoreNotFound(err))
	})
}

func patchWith(edit func(*unstructured.Unstructured)) admission.HandlerFunc {
	return func(_ context.Context, request admission.Request) admission.Response {
		var object unstructured.Unstructured
		if err := object.UnmarshalJSON(request.Object.Raw); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		edit(&object)
		edited, err := object.MarshalJSON()
		if err != nil {
			return admission.Errored(http.StatusInternalServerError, err)
		}
		return admission.PatchResponseFromRaw(request.Object.Raw, edited)
	}
}

func webhookAt(server *httptest.Server, path, namespace string) admissionv1.MutatingWebhook {
	return admissionv1.MutatingWebhook{
		Name: path + ".webhooks.example",
		ClientConfig: admissionv1.WebhookClientConfig{
			URL:      new(server.URL + "/" + path),
			CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		},
		NamespaceSelector:       onlyNamespace(namespace),
		SideEffects:             new(admissionv1.SideEffectClassNone),
		TimeoutSeconds:          new(int32(30)),
		AdmissionReviewVersions: []string{"v1"},
	}
}

func rule(group string, resources []string, operations ...admissionv1.OperationType) admissionv1.RuleWithOperations {
	if len(operations) == 0 {
		operations = []admissionv1.OperationType{admissionv1.Create}
	}
	return admissionv1.RuleWithOperations{
		Operations: operations,
		Rule:       admissionv1.Rule{APIGroups: []string{group}, APIVersions: []string{"*"}, Resources: resources},
	}
}

func onlyNamespace(name string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: name}}
}

// isNamed is CEL. A request has no name while the object has only generateName.
func isNamed(name string) string {
	return fmt.Sprintf("(has(request.name) && request.name == %q)", name)
}
