package webhook

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

const rolloutsResource = "rollouts"

// dryRunWebhook is called for dry runs of new Rollouts, and for nothing that is stored. Through it a dry
// run meets the policies that guard the target, as the controller: the API may not write a workload.
func (r *registrar) dryRunWebhook(secret *corev1.Secret) admissionv1.MutatingWebhook {
	hook := r.webhook("", "", &metav1.LabelSelector{}, &metav1.LabelSelector{}, secret)
	hook.Name = "dry-runs.rollouts" + hookSuffix
	hook.Rules[0].APIGroups = []string{v1alpha1.GroupVersion.Group}
	hook.Rules[0].APIVersions = []string{v1alpha1.GroupVersion.Version}
	hook.Rules[0].Resources = []string{rolloutsResource}
	hook.MatchConditions = []admissionv1.MatchCondition{{Name: "dry-run", Expression: "request.?dryRun.orValue(false)"}}
	return hook
}

// tryRollout denies a dry run of a Rollout if kube-apiserver would refuse its first write to the target.
func (s *server) tryRollout(ctx context.Context, request *admission.Request) admission.Response {
	var r v1alpha1.Rollout
	// The schema is checked after this webhook, and has the better words for a malformed Rollout.
	if request.DryRun == nil || !*request.DryRun || json.Unmarshal(request.Object.Raw, &r) != nil {
		return admission.Allowed("")
	}
	r.Namespace = request.Namespace
	refusal := drivers.TryClaim(ctx, s.kube, &r, time.Now())
	if refusal == nil {
		return admission.Allowed("")
	}
	code := int32(http.StatusUnprocessableEntity)
	if apierrors.IsForbidden(refusal) {
		code = http.StatusForbidden
	}
	return admission.Errored(code, fmt.Errorf("kube-apiserver would refuse the change to %s: %s",
		r.Spec.Target, write.WithoutValues(refusal)))
}
