package registrar

import (
	"context"
	"maps"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"tidegate.dev/tidegate/k8s/controller/internal/webhook/endpoint"
)

const (
	probeName = "probe"
	// labelProbe has the hash of the entries that a probe asks about.
	labelProbe = "tidegate.dev/probe"
	// annotationReloaded has the time at which the registration was last written only to have it loaded.
	annotationReloaded = "tidegate.dev/reloaded"
)

// probeBackoff lasts for about a second. No watch tells what kube-apiserver has loaded.
var probeBackoff = wait.Backoff{Duration: 4 * time.Millisecond, Factor: 2, Steps: 9}

// forProbes returns an entry that refuses one dry run, whose label has the hash of the other entries. kube-apiserver
// loads a registration whole, so that refusal shows that they are in force.
func (b webhookBuilder) forProbes(hash string) admissionv1.MutatingWebhook {
	hook := b.onCreate(probeName, appsv1.SchemeGroupVersion.WithResource(endpoint.ProbesResource), "")
	hook.ObjectSelector = &metav1.LabelSelector{MatchLabels: map[string]string{labelProbe: hash}}
	hook.MatchConditions = onlyDryRuns()
	hook.FailurePolicy = new(admissionv1.Fail)
	hook.TimeoutSeconds = new(int32(1))
	return hook
}

// awaitLoaded waits until kube-apiserver uses a registration, which is as it was stored.
//
// kube-apiserver caches a registration by its name alone. If a request builds that cache while an update arrives, the
// old entries stay in force until the next update, so one is made. A cluster may also keep the probe from its entry.
// That is only logged: the other entries may work all the same.
func (r *Registrar) awaitLoaded(ctx context.Context, registration *admissionv1.MutatingWebhookConfiguration) error {
	// The cluster may have added labels of its own to the entry's selector.
	var labels map[string]string
	for _, hook := range registration.Webhooks {
		if hook.Name == probeName+hookSuffix {
			labels = hook.ObjectSelector.MatchLabels
		}
	}
	isLoaded := func(ctx context.Context) (bool, error) { return r.probe(ctx, labels), nil }
	if wait.ExponentialBackoffWithContext(ctx, probeBackoff, isLoaded) == nil {
		return nil
	}
	touched := registration.DeepCopy()
	metav1.SetMetaDataAnnotation(&touched.ObjectMeta, annotationReloaded, time.Now().UTC().Format(time.RFC3339Nano))
	if err := r.kube.Patch(ctx, touched, client.MergeFrom(registration)); err != nil {
		return err
	}
	if wait.ExponentialBackoffWithContext(ctx, probeBackoff, isLoaded) != nil {
		log.FromContext(ctx).Info("Could not confirm that kube-apiserver has loaded the webhook's registration")
	}
	return ctx.Err()
}

// probe needs no answer from the webhook: kube-apiserver names the entry also if it cannot reach that.
func (r *Registrar) probe(ctx context.Context, labels map[string]string) bool {
	probe := &appsv1.ControllerRevision{Data: runtime.RawExtension{Raw: []byte("{}")}}
	probe.Namespace = r.endpoint.SystemNamespace
	probe.Name = "tidegate-probe"
	probe.Labels = maps.Clone(labels)
	err := r.kube.Create(ctx, probe, client.DryRunAll)
	return err != nil && strings.Contains(err.Error(), `"`+probeName+hookSuffix+`"`)
}
