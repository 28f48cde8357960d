package standby

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/sandbox"
	"tidegate.dev/tidegate/test/internal/rig"
)

// TestAClusterUnlikeTheDefault has the tests that change what is cluster-wide. They share one control plane.
func TestAClusterUnlikeTheDefault(t *testing.T) {
	t.Parallel()
	options := sandbox.Options{Kubernetes: "1.34", FeatureGates: "ContainerRestartRules=true"}
	own := rig.NewWith(t, options)
	server, err := own.Serve()
	rig.Must(t, err)

	t.Run("InitContainerThatRunsOnce", func(t *testing.T) { initContainerThatRunsOnce(siteOn(t, own, server)) })
	t.Run("OthersAddToTheRegistration", func(t *testing.T) { othersAddToTheRegistration(siteOn(t, own, server)) })
	t.Run("OthersAddToTheInstalledPolicy", func(t *testing.T) { othersAddToTheInstalledPolicy(t, own) })
}

func initContainerThatRunsOnce(s *site) {
	d := s.web("web:v1", 0)
	d.Spec.Template.Spec.InitContainers = []corev1.Container{
		{Name: "migrate", Image: "migrate:v1", RestartPolicy: new(corev1.ContainerRestartPolicyOnFailure)},
	}
	s.CreateReady(s.t, d)
	s.put(1)
	s.awaitFull(1)
	before := s.standby()

	s.setImage("web:v2")
	s.awaitStandby("the same pod on v2", func(now pods) bool { return len(now.among(before).on("web:v2")) == 1 })
	s.awaitFull(1)

	s.patch(d, `{"spec": {"template": {"spec": {"initContainers": [{"name": "migrate", "image": "migrate:v2"}]}}}}`)
	now := s.awaitStandby("the new init container", func(now pods) bool {
		return len(now) == 1 && now[0].Spec.InitContainers[0].Image == "migrate:v2"
	})
	if !none(now.among(before)) {
		s.t.Fatal("the init container's image was changed in place, where it never runs")
	}
	s.awaitFull(1)
}

// managedTerm is one that AKS adds to every webhook.
var managedTerm = metav1.LabelSelectorRequirement{
	Key:      "kubernetes.azure.com/managedby",
	Operator: metav1.LabelSelectorOpNotIn,
	Values:   []string{"aks"},
}

// edit changes an object as another controller would.
func edit(t *testing.T, r *rig.Rig, object client.Object, change func()) {
	t.Helper()
	rig.Must(t, retry.RetryOnConflict(retry.DefaultRetry, func() error {
		rig.Must(t, r.Kube.Get(t.Context(), client.ObjectKeyFromObject(object), object))
		change()
		return r.Kube.Update(t.Context(), object, client.FieldOwner("enforcer"))
	}))
}

func othersAddToTheRegistration(s *site) {
	t := s.t
	named := metav1.ObjectMeta{Name: "tidegate-webhook"}
	// awaitTerm returns the registration once its first webhook has the words in its namespaceSelector.
	awaitTerm := func(words string) *admissionv1.MutatingWebhookConfiguration {
		var registration *admissionv1.MutatingWebhookConfiguration
		rig.Eventually(t, words, func() error {
			registration = &admissionv1.MutatingWebhookConfiguration{}
			rig.Must(t, s.Kube.Get(t.Context(), client.ObjectKey{Name: named.Name}, registration))
			hooks := registration.Webhooks
			if len(hooks) == 0 || !strings.Contains(metav1.FormatLabelSelector(hooks[0].NamespaceSelector), words) {
				return fmt.Errorf("the webhooks are %v", hooks)
			}
			return nil
		})
		return registration
	}
	putSet := func(team string) {
		set := fmt.Sprintf(`{"selector": {"matchLabels": {"app": "db"}},
			"namespaceSelector": {"matchExpressions": [{"key": "team", "operator": "NotIn", "values": [%q]}]},
			"containers": [{"name": "agent", "image": "agent:v1"}]}`, team)
		s.api.Do(http.MethodPut, "/api/v1/namespaces/"+rig.System+"/sidecarsets/agent", set).WantPut(t)
	}

	putSet("red")
	registration := awaitTerm("team notin (red)")
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: rig.System, Name: named.Name}}
	edit(t, s.Rig, secret, func() {
		secret.Data["backup-id"] = []byte("7")
		// This makes Tidegate write the Secret.
		delete(secret.Data, "token")
	})
	rig.Eventually(t, "a new token", func() error {
		secret.Data = nil
		rig.Must(t, s.Kube.Get(t.Context(), client.ObjectKeyFromObject(secret), secret))
		token := strings.ToLower(string(secret.Data["token"]))
		if token == "" || !strings.Contains(awaitTerm("team").Webhooks[0].ClientConfig.String(), token) {
			return errors.New("it is not registered")
		}
		return nil
	})
	if len(secret.Data["backup-id"]) == 0 {
		t.Error("the Secret has lost the key that was added to it")
	}

	edit(t, s.Rig, registration, func() {
		metav1.SetMetaDataLabel(&registration.ObjectMeta, "example.com/audited", "true")
		metav1.SetMetaDataAnnotation(&registration.ObjectMeta, "example.com/owner", "platform")
		for i := range registration.Webhooks {
			hook := &registration.Webhooks[i]
			hook.NamespaceSelector.MatchExpressions = slices.Insert(hook.NamespaceSelector.MatchExpressions, 0,
				managedTerm)
			hook.ObjectSelector.MatchLabels = map[string]string{"managed": "no"}
			hook.MatchConditions = []admissionv1.MatchCondition{{Name: "not-nodes", Expression: "true"}}
		}
		theirs := registration.Webhooks[0].DeepCopy()
		theirs.Name = "theirs.example.com"
		theirs.Rules = nil
		registration.Webhooks = append(registration.Webhooks, *theirs)
	})

	putSet("blue")
	registration = awaitTerm("team notin (blue)")
	if len(registration.Webhooks) != 15 {
		t.Errorf("there are %d webhooks, want the set's two, two for rollouts, three for rules, five for "+
			"workloads, one for routes, one for probes and the other",
			len(registration.Webhooks))
	}
	for _, hook := range registration.Webhooks[:2] {
		namespaces := metav1.FormatLabelSelector(hook.NamespaceSelector)
		if !strings.Contains(namespaces, managedTerm.Key) || strings.Contains(namespaces, "(red)") {
			t.Errorf("%s selects the namespaces %s", hook.Name, namespaces)
		}
		if hook.ObjectSelector.MatchLabels["managed"] != "no" || len(hook.MatchConditions) != 1 {
			t.Errorf("%s selects the pods %v, if %v", hook.Name, hook.ObjectSelector, hook.MatchConditions)
		}
	}
	if registration.Labels["example.com/audited"] == "" || registration.Annotations["example.com/owner"] == "" {
		t.Errorf("the labels are %v, and the annotations %v", registration.Labels, registration.Annotations)
	}

	// The enforcer's next write is answered by none.
	edit(t, s.Rig, registration, func() { slices.Reverse(registration.Webhooks[0].NamespaceSelector.MatchExpressions) })
	rig.Consistently(t, "the registration", calm, func() error {
		now := &admissionv1.MutatingWebhookConfiguration{}
		rig.Must(t, s.Kube.Get(t.Context(), client.ObjectKey{Name: named.Name}, now))
		if now.ResourceVersion != registration.ResourceVersion {
			return fmt.Errorf("it was written again: %v", now)
		}
		return nil
	})

	// To Tidegate, a probe that misses its entry looks like a kube-apiserver that has kept an old registration.
	const reloaded = "tidegate.dev/reloaded"
	edit(t, s.Rig, registration, func() {
		delete(registration.Annotations, reloaded)
		isProbe := func(hook admissionv1.MutatingWebhook) bool { return hook.Name == "probe.tidegate.dev" }
		probe := &registration.Webhooks[slices.IndexFunc(registration.Webhooks, isProbe)]
		probe.NamespaceSelector.MatchLabels = map[string]string{"no-namespace": "has-this"}
	})
	putSet("green")
	rig.Eventually(t, "a second write", func() error {
		if awaitTerm("team notin (green)").Annotations[reloaded] == "" {
			return errors.New("there has been none")
		}
		return nil
	})
}

func othersAddToTheInstalledPolicy(t *testing.T, r *rig.Rig) {
	policy := &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: metav1.ObjectMeta{Name: "tidegate-hold"}}
	edit(t, r, policy, func() {
		policy.Spec.MatchConstraints.NamespaceSelector.MatchExpressions = []metav1.LabelSelectorRequirement{managedTerm}
		policy.Spec.MatchConstraints.ResourceRules = policy.Spec.MatchConstraints.ResourceRules[:1]
	})

	binary, err := rig.Binary()
	rig.Must(t, err)
	_, err = r.ServeInOne(binary, "--roles=api")
	rig.Must(t, err)

	installed := &admissionv1.ValidatingAdmissionPolicy{}
	rig.Must(t, r.Kube.Get(t.Context(), client.ObjectKeyFromObject(policy), installed))
	constraints := installed.Spec.MatchConstraints
	if len(constraints.NamespaceSelector.MatchExpressions) != 1 || len(constraints.ResourceRules) < 2 {
		t.Errorf("want the cluster's term and all of our rules, got %v", constraints)
	}
}
