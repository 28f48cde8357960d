// Package versions installs Tidegate into a crowded cluster of each supported version of Kubernetes,
// and runs the main journey of each feature there.
package versions

import (
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"tidegate.dev/tidegate/k8s/sandbox"
	"tidegate.dev/tidegate/test/internal/rig"
)

var allVersions = flag.Bool("all-versions", false, "run on every version, not only on the oldest and the newest")

// futureGates makes the newest version that the sandbox has behave like later ones. Beside every beta gate,
// it has the gates for workloads and pods that are alpha in 1.34 and on by default in 1.37, according to
// pkg/features/kube_features.go. Gates that only a kubelet or device drivers act on are left out.
var futureGates = []string{
	"AllBeta",
	"ClearingNominatedNodeNameAfterBinding",
	"ContainerRestartRules",
	"DeploymentReplicaSetTerminatingReplicas",
	"EnvFiles",
	"HPAConfigurableTolerance",
	"HPAScaleToZero",
	"HostnameOverride",
	"MaxUnavailableStatefulSet",
	"NominatedNodeNameForExpectation",
	"PodCertificateRequest",
	"PodTopologyLabelsAdmission",
	"RelaxedServiceNameValidation",
	"ResourceHealthStatus",
	"StrictIPCIDRValidation",
}

var journeys = []struct {
	name string
	run  func(*site)
}{
	{"Helm release", helmRelease},
	{"Deployment", deploymentRollout},
	{"StatefulSet", statefulSetRolloutAndAbort},
	{"DaemonSet", daemonSetRolloutAndRejection},
	{"intercepted Deployment", interceptedDeployment},
	{"intercepted StatefulSet", interceptedStatefulSet},
	{"rules", rolloutUnderRules},
	{"sidecars", sidecarInjectionAndUpgrade},
	{"standby", standbyPromotion},
	{"placement", placementAndItsRollout},
	{"group", groupAcrossClusters},
	{"traffic", weightedCanary},
	{"check", checkedRollout},
	{"streams", followedRollout},
	{"denied writes", deniedWrites},
	{"serve --install", installWithoutTheChart},
	{"rules of the CRDs", rulesOfTheCRDs},
	{"policies of the chart", policiesOfTheChart},
}

func TestVersions(t *testing.T) {
	for _, options := range chosenVersions() {
		t.Run(options.Kubernetes, func(t *testing.T) {
			c := startCluster(t, options)
			for _, journey := range journeys {
				t.Run(journey.name, func(t *testing.T) {
					t.Parallel()
					journey.run(c.newSite(t))
				})
			}
		})
	}
}

func chosenVersions() []sandbox.Options {
	if version := os.Getenv("TIDEGATE_TEST_KUBERNETES"); version != "" {
		return []sandbox.Options{{Kubernetes: version, FeatureGates: os.Getenv("TIDEGATE_TEST_FEATURE_GATES")}}
	}
	var chosen []sandbox.Options
	versions := sandbox.KubernetesVersions()
	for i, version := range versions {
		switch {
		case i == len(versions)-1:
			gates := strings.Join(futureGates, "=true,") + "=true"
			chosen = append(chosen, sandbox.Options{Kubernetes: version, FeatureGates: gates})
		case i == 0 || *allVersions:
			chosen = append(chosen, sandbox.Options{Kubernetes: version})
		}
	}
	return chosen
}

// cluster is a control plane that has the chart, and a member of the same version.
type cluster struct {
	hub, member *rig.Rig
	server      *rig.Server
	// checksURL passes each check that is posted to /pass beneath it, and fails any other.
	checksURL string
}

func startCluster(t *testing.T, options sandbox.Options) *cluster {
	options.Audit = true
	hub := rig.NewWith(t, options)
	members, err := hub.StartMembers(1)
	rig.Must(t, err)
	wantVersionAndGates(t, hub, options)
	wantVersionAndGates(t, members[0], options)

	routes := http.NewServeMux()
	routes.HandleFunc("POST /pass", func(http.ResponseWriter, *http.Request) {})
	checks := httptest.NewServer(routes)
	t.Cleanup(checks.Close)

	// Kubernetes 1.30 cannot compile the CEL of TLSRoute's CRD.
	rig.Must(t, hub.Sandbox.InstallRoutes(t.Context()))
	installChart(t, hub)
	server, err := hub.Serve("--check-url-prefix", checks.URL+"/", "--check-secret-file", hub.SecretFile)
	rig.Must(t, err)
	t.Cleanup(func() { rig.Must(t, hub.MissingRights()) })
	return &cluster{hub: hub, member: members[0], server: server, checksURL: checks.URL}
}

// wantVersionAndGates keeps the journeys from passing on some other Kubernetes than the one that they name.
func wantVersionAndGates(t *testing.T, r *rig.Rig, options sandbox.Options) {
	t.Helper()
	version := "v" + strings.TrimPrefix(options.Kubernetes, "v")
	rig.WantWords(t, kubectl(t, r, "get", "--raw", "/version"), version)
	rig.WantWords(t, kubectl(t, r, "get", "nodes"), version)

	metrics := strings.Split(kubectl(t, r, "get", "--raw", "/metrics"), "\n")
	for gate := range strings.SplitSeq(options.FeatureGates, ",") {
		name, _ := strings.CutSuffix(gate, "=true")
		for _, line := range metrics {
			isOfGate := strings.HasPrefix(line, fmt.Sprintf("kubernetes_feature_enabled{name=%q", name))
			if isOfGate && !strings.HasSuffix(line, " 1") {
				t.Errorf("a gate is off: %s", line)
			}
		}
	}
}

func kubectl(t *testing.T, r *rig.Rig, args ...string) string {
	t.Helper()
	output, err := r.Kubectl(args...)
	rig.Must(t, err)
	return output
}
