package versions

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"tidegate.dev/tidegate/test/internal/rig"
)

// rulesOfTheCRDs checks that kube-apiserver itself refuses bad counts and percentages, so that kubectl is
// held to the same rules as the API.
func rulesOfTheCRDs(s *site) {
	const (
		fromOne  = "must be a count from 1 to 1000000, or a percentage from 1% to 100%"
		fromZero = "must be a count from 0 to 1000000, or a percentage from 0% to 100%"
		ordered  = "a percentage cannot be lower than an earlier one"
	)
	var percentages []string
	for n := 1; n < 100; n++ {
		percentages = append(percentages, fmt.Sprintf("%d%%", n))
	}
	// An empty refusal stands for a manifest that is accepted.
	refusals := map[string]string{
		rolloutManifest("", percentages...):                          "",
		rolloutManifest("", "9%", "3", "9%", "10%"):                  "",
		rolloutManifest("", "1", "100%", "1000000"):                  "",
		rolloutManifest("maxSurge: 0%, "):                            "",
		rolloutManifest("", "9%", "8%"):                              ordered,
		rolloutManifest("", "10%", "9%"):                             ordered,
		rolloutManifest("", "21%", "5", "20%"):                       ordered,
		rolloutManifest("", "100%", "99%"):                           ordered,
		rolloutManifest("", "3", "50%", "2"):                         "a count cannot be lower than an earlier one",
		rolloutManifest("maxSurge: 101%, "):                          fromZero,
		rolloutManifest("maxUnavailable: -1, "):                      fromZero,
		placementManifest("maxSurge: 1x%"):                           fromZero,
		placementManifest("maxUnavailable: 0%"):                      fromOne,
		placementManifest("maxUnavailable: 100%"):                    "",
		policyManifest("batches: [{replicas: 1}, {replicas: 50%}]"):  "",
		policyManifest("batches: [{replicas: 10%}, {replicas: 9%}]"): ordered,
		policyManifest("maxSurge: 101%"):                             fromZero,
		policyManifest("maxSurge: 0, maxUnavailable: 0%"):            "cannot both be 0",
		sidecarSetManifest("maxUnavailable: 101%"):                   fromOne,
		sidecarSetManifest("maxUnavailable: 1000000"):                "",
	}
	const zoned = "batches: [{replicas: 100%, nodeSelector: {zone: a}}]"
	restart := func(kind, fields string) string {
		return manifest("Rollout", "target: {kind: "+kind+", name: web}, restart: true, "+fields)
	}
	refusals[restart("DaemonSet", "maxUnavailable: 10%, "+zoned)] = ""
	refusals[restart("DaemonSet", "maxUnavailable: 0, "+zoned)] = "let maxUnavailable be at least 1"
	refusals[restart("DaemonSet", "maxSurge: 1, "+zoned)] = "leave out maxSurge"
	refusals[restart("Deployment", zoned)] = "nodeSelector is only for a DaemonSet"
	for _, bad := range strings.Fields("0 -1 1000001 0% 01% 101% 1x% 1.5% -5% 5%% '5' '%' ''") {
		refusals[rolloutManifest("", bad)] = fromOne
	}

	for manifest, want := range refusals {
		object := &unstructured.Unstructured{}
		rig.Must(s.t, yaml.Unmarshal([]byte(manifest), object))
		object.SetNamespace(s.namespace)
		err := s.Kube.Create(s.t.Context(), object, client.DryRunAll)
		if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			s.t.Errorf("got %v, want %q, for %s", err, want, manifest)
		}
	}
	output, _ := s.Kubectl("apply", "-n", s.namespace, "-f", save(s.t, rolloutManifest("", "150%", "9%")))
	rig.WantWords(s.t, output, "is invalid", fromOne, ordered)
}

// rolloutManifest has a batch for each of the amounts, and a last one of 100%.
func rolloutManifest(fields string, amounts ...string) string {
	var batches strings.Builder
	for _, amount := range amounts {
		batches.WriteString("{replicas: " + amount + "}, ")
	}
	return manifest("Rollout", `target: {kind: Deployment, name: web}, images: {app: "web:v2"}, `+
		fields+"batches: ["+batches.String()+"{replicas: 100%}]")
}

func placementManifest(strategy string) string {
	return manifest("Placement", "manifests: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}], "+
		"strategy: {"+strategy+"}")
}

func sidecarSetManifest(strategy string) string {
	return manifest("SidecarSet", "selector: {matchLabels: {app: web}}, containers: [{name: a, image: a}], "+
		"updateStrategy: {"+strategy+"}")
}

func policyManifest(plan string) string {
	return manifest("RolloutPolicy", "selector: {}, plan: {"+plan+"}")
}

func manifest(kind, spec string) string {
	return fmt.Sprintf("{apiVersion: tidegate.dev/v1alpha1, kind: %s, metadata: {name: a}, spec: {%s}}", kind, spec)
}
