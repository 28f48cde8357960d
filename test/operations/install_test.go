package operations

import (
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// bundled runs the installed Redis, API and controller, and returns a client whose token is made as the
// chart's notes say.
func bundled(t *testing.T, r *rig.Rig) (api *rig.Client, servers []*rig.Server) {
	awaitPods(t, r, rig.System, "example/tidegate:v1:4 valkey/valkey:8.1-alpine:1")
	address, port := freeAddress(t)
	args, _, _, err := r.Container("tidegate-redis")
	rig.Must(t, err)
	startRedis(t, append(args, "--port", port)...)
	servers = []*rig.Server{
		run(t, r, "api", "--redis=redis://"+address),
		run(t, r, "controller", "--redis=redis://"+address),
	}
	servers[0].AwaitMetrics(t, "tidegate_cache_trusted 1")
	rig.Must(t, r.AwaitGuard())

	args, _, _, err = r.Container("tidegate-api")
	rig.Must(t, err)
	key := args[slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--jwt-secret-file=") })]
	token := succeeds(t, exec.Command(binary(t), "token", key, "--subject", "me", "--grant", "*=admin"))
	return servers[0].As(strings.TrimSpace(token)), servers
}

func TestInstallUpgradeAndUninstallWithRolloutsInFlight(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	rig.WantWords(t, followDocs(t, r, "Install"), "port-forward service/tidegate-api")
	api, servers := bundled(t, r)

	waiting, moving := r.Namespace(t), r.Namespace(t)
	examples := root + "/deploy/examples/"
	kubectl(t, r, "apply -n "+waiting+" -f "+examples+"sidecarset.yaml -f "+examples+"placement.yaml")
	start(t, r, api, waiting, "web", "web:v2").AwaitGate(0)
	kubectl(t, r, "apply -n "+waiting+" -f "+root+"/deploy/examples/standbypool.yaml")
	start(t, r, api, moving, "web", "web:v2-never-ready").Until("a new pod", func(view *store.Rollout) bool {
		return view.UpdatedReplicas == 1
	})
	awaitPods(t, r, waiting, "web:v1:4 web:v2:1")
	underPolicies := selectedInEveryState(t, r, api)

	kept := func() string {
		getGenerated := "get -n " + rig.System + " secret/tidegate-jwt secret/tidegate-redis " +
			"mutatingwebhookconfiguration/tidegate-webhook -o jsonpath={..data}{..webhooks}"
		return kubectl(t, r, getGenerated) +
			kubectl(t, r, "get pods -n "+waiting+" -o name")
	}
	before := kept()
	kubectl(t, r, `patch crd standbypools.tidegate.dev --type json `+
		`-p [{"op":"remove","path":"/spec/versions/0/schema/openAPIV3Schema/properties/status/properties/coldStarts"}]`)
	refusal, _ := r.Helm("upgrade", "tidegate", "./deploy")
	rig.WantWords(t, refusal, "standbypools.tidegate.dev is of another release", "kubectl apply")
	rig.WantWords(t, followDocs(t, r, "Upgrade", "VERSION=v2"), "REVISION: 2")
	awaitPods(t, r, rig.System, "example/tidegate:v2:4 valkey/valkey:8.1-alpine:1")
	kubectl(t, r, "create secret generic typed -n "+rig.System+" --from-file password="+save(t, "secret\n"))
	refusal, _ = r.Helm("upgrade", "tidegate", "./deploy", "--set", "redis.existingSecret=typed")
	rig.WantWords(t, refusal, "has a line end")
	// This also mends a registration that someone has deleted.
	kubectl(t, r, "delete mutatingwebhookconfiguration/tidegate-webhook")
	rig.Eventually(t, "the advice", func() error { return contains(servers[1].Log(), "is gone; apply the chart") })
	_, err := r.Helm("upgrade", "tidegate", "./deploy",
		"--reuse-values", "--set", "auth.tokens.existingSecret=tidegate-jwt,redis.existingSecret=tidegate-redis")
	rig.Must(t, err)
	rig.Eventually(t, "the registration", func() error { return contains(kept(), "tenants.sidecars.tidegate.dev") })
	if after := kept(); after != before {
		t.Errorf("the upgrade made\n%s\nof\n%s", after, before)
	}

	for _, namespace := range []string{waiting, moving} {
		rig.Follow(t, r, namespace, &corev1.PodList{}, func(pods []*corev1.Pod) error {
			if len(slices.DeleteFunc(pods, func(p *corev1.Pod) bool {
				return p.Labels["app"] != "web" || p.DeletionTimestamp != nil || !rig.IsReady(p)
			})) < 3 {
				return errors.New("fewer than 3 pods served")
			}
			return nil
		})
	}
	followDocs(t, r, "Uninstall")
	for _, server := range servers {
		server.Kill()
	}
	kubectl(t, r, "scale deployment/web --replicas 6 -n "+waiting)
	kubectl(t, r, "wait deployment/web --for jsonpath={.status.readyReplicas}=6 --timeout 90s -n "+waiting)
	refusal, _ = r.Kubectl("set", "image", "deployment/web", "app=web:v3", "-n", moving)
	rig.WantWords(t, refusal, "tidegate release "+moving+"/Deployment/web")

	followDocs(t, r, "Free what was held")
	for _, workload := range underPolicies {
		workload.wantFree()
	}
	awaitPods(t, r, waiting, "web:v1:6")
	awaitPods(t, r, moving, "web:v1:3")
	kubectl(t, r, "set image deployment/web app=web:v3 -n "+moving)
	awaitPods(t, r, moving, "web:v3:3")
	left := kubectl(t, r, "get crd,clusterroles,clusterrolebindings,validatingadmissionpolicies,"+
		"validatingadmissionpolicybindings,mutatingwebhookconfigurations,namespaces -o name")
	if strings.Contains(left, "tidegate") {
		t.Errorf("something is left among:\n%s", left)
	}
	owners := kubectl(t, r, "get pods,controllerrevisions -A -o jsonpath={..ownerReferences[*].apiVersion}")
	if strings.Contains(owners, "tidegate") {
		t.Errorf("something of ours is left without its owner; the owners' groups are %s", owners)
	}
}

func TestThePlainManifestsRunARollout(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	followDocs(t, r, "Without Helm")
	api, _ := bundled(t, r)
	namespace := r.Namespace(t)
	r.CreateReady(t, rig.Deployment(namespace, "web", "web:v1", 3))
	kubectl(t, r, "apply -n "+namespace+" -f "+root+"/deploy/examples/rollout.yaml")
	rollout := api.Rollout(t, namespace, "web-v2")
	rollout.AwaitGate(0)
	rollout.Do("promote")
	rollout.Await(store.PhaseSucceeded, "Completed")
}

func TestAnArchiveRunsARolloutAndTheChartTakesOver(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	inDir := func(script string) string {
		cmd := exec.Command("bash", "-ec", script)
		cmd.Dir = dir
		return succeeds(t, cmd)
	}
	// Another platform would take minutes to compile.
	succeeds(t, exec.Command("make", "-C", root, "dist", "DIST="+dir, "VERSION=v1.2.3",
		"PLATFORMS=$(shell go env GOOS)/$(shell go env GOARCH)"))
	unpacked := inDir("sha256sum -c SHA256SUMS; tar -xzf tidegate_v1.2.3_*.tar.gz --strip-components 1; " +
		"./tidegate version")
	rig.WantWords(t, unpacked, ": OK", "tidegate v1.2.3 (go")

	r := rig.New(t)
	server, err := r.ServeInOne(filepath.Join(dir, "tidegate"))
	rig.Must(t, err)
	rig.WantWords(t, string(server.As("").Do(http.MethodGet, "/", nil).Body), "/assets/")
	rollsOut(t, r, server.As(r.Token("ci", "*=admin")))

	namespace := r.Namespace(t)
	start(t, r, server.As(r.Token("ci", "*=admin")), namespace, "web", "web:v2").AwaitGate(0)
	server.Stop()
	install := []string{"install", "tidegate", filepath.Join(dir, "deploy"), "--set", "redis.mode=none"}
	takeOver := []string{"--take-ownership", "--force-conflicts"}
	if version, _ := r.Helm("version", "--short"); strings.HasPrefix(version, "v3.") {
		takeOver = takeOver[:1]
	}
	for _, args := range [][]string{slices.Concat(install, takeOver), {"uninstall", "tidegate", "--wait"}, install} {
		_, err = r.Helm(args...)
		rig.Must(t, err)
	}
	run(t, r, "controller")
	rollout := run(t, r, "api", "--jwt-secret-file", r.SecretFile).As(r.Token("ci", "*=admin")).
		Rollout(t, namespace, "web")
	rollout.Do("resume")
	rollout.Await(store.PhaseSucceeded, "Completed")
}

func TestAnUpgradeIsRefusedUntilANewCRDIsThere(t *testing.T) {
	t.Parallel()
	r := spare.Borrow(t)
	rig.Must(t, r.Install())
	kubectl(t, r, "delete crd rolloutpolicies.tidegate.dev")
	rig.WantWords(t, fmt.Sprint(r.Install()), "lacks the CRD rolloutpolicies.tidegate.dev", "kubectl apply")
	kubectl(t, r, "apply --server-side --force-conflicts -f "+root+"/deploy/crds")
	rig.Must(t, r.Install())
}

func TestValues(t *testing.T) {
	t.Parallel()
	r := rig.Shared()
	for values, want := range map[string]string{
		"api.replica=3":                              "replica",
		"redis.mode=sentinel":                        "bundled",
		"redis.mode=external":                        "redis.external.addresses needs",
		"redis.external.addresses={a:1}":             "set redis.mode to external",
		"auth.tokens.enabled=false":                  "nobody could sign in",
		"auth.oidc.groups.ops.shop=owner":            "operator",
		"ingress.enabled=true":                       "needs ingress.host",
		"checks.urlPrefixes={https://a.example.com}": "needs checks.existingSecret",
		"controller.retention=30d":                   "retention",
	} {
		output, err := r.Helm("template", "./deploy", "--set", values)
		if err == nil || !strings.Contains(output, want) {
			t.Errorf("%s gives %.300s", values, output)
		}
	}

	// The sandbox has no Prometheus Operator, so its two kinds are only rendered.
	production := []string{"template", "./deploy", "-f", "deploy/examples/values-production.yaml"}
	rendered, err := r.Helm(production...)
	rig.Must(t, err)
	rig.WantWords(t, rendered, "kind: ServiceMonitor", "alert: TidegateRolloutStuck", "{{ $labels.rollout }}")
	const extras = "monitoring.serviceMonitor.enabled=false,monitoring.prometheusRule.enabled=false," +
		"api.tlsSecret=own,image.pullSecrets={pull},api.podLabels.a=b,api.podAnnotations.a=b,api.nodeSelector.a=b," +
		"api.tolerations[0].operator=Exists,api.priorityClassName=high," +
		"api.extraEnv[0].name=A,api.extraVolumes[0].name=a,api.extraVolumes[0].secret.secretName=a," +
		"api.extraVolumeMounts[0].name=a,api.extraVolumeMounts[0].mountPath=/a"
	rendered, err = r.Helm(append(production, "--set", extras)...)
	rig.Must(t, err)
	accepted, err := r.KubectlStdin(rendered, "apply", "--server-side", "--force-conflicts", "--dry-run=server",
		"-f", "-")
	rig.Must(t, err)
	rig.WantWords(t, accepted, "ingress.networking.k8s.io/tidegate-api", "configmap/tidegate-grants")
}
