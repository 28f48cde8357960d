// Package signals runs the checks and the notifications of policies, on a server that the chart has set up for teams.
package signals

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/test/internal/rig"
)

const signingKey = "whsec_MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIzNDU2Nzg5MDE="

var (
	server  *rig.Server
	hooks   *receivers
	metrics *monitoring
)

func TestMain(m *testing.M) { rig.Main(m, setUp) }

func setUp(r *rig.Rig) (err error) {
	hooks = newReceivers()
	metrics, err = startMonitoring(r)
	if err != nil {
		return err
	}
	values := []string{
		"notifications.existingSecret=everything,notifications.dashboardUrl=https://tidegate.example.com",
		"notifications.urlPrefixes={" + hooks.URL + "/teams/}",
		"checks.existingSecret=everything,checks.urlPrefixes={" + hooks.URL + "/checks/}",
		"checks.prometheusUrl=" + metrics.gateway.URL,
		"checks.prometheusTokenSecret=prometheus,checks.prometheusCaSecret=prometheus",
		"checks.prometheusTenant=team-{{namespace}},checks.prometheusTenants.till=retail",
		"checks.prometheusTenantHeader=" + tenantHeader,
	}
	if err := r.Install(values...); err != nil {
		return err
	}
	err = errors.Join(
		createSecret(r, rig.System, "everything", "url="+hooks.URL+"/server", "key="+signingKey),
		createSecret(r, rig.System, "prometheus", "token="+firstToken+"\n", "ca.crt="+metrics.authority()),
	)
	if err != nil {
		return err
	}
	return rig.Serving(&server)(r)
}

// createSecret takes entries such as "url=https://example.com".
func createSecret(r *rig.Rig, namespace, name string, entries ...string) error {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	secret.StringData = map[string]string{}
	for _, entry := range entries {
		key, value, _ := strings.Cut(entry, "=")
		secret.StringData[key] = value
	}
	return r.Kube.Create(context.Background(), secret)
}

// team is one namespace.
type team struct {
	*rig.Rig
	t         *testing.T
	namespace string
}

func newTeam(t *testing.T) *team {
	return &team{Rig: rig.Shared(), t: t, namespace: rig.Shared().Namespace(t)}
}

func (s *team) as(subject string) *rig.Client { return server.As(s.Token(subject, "*=admin")) }

func (s *team) kubectl(args string) string {
	s.t.Helper()
	output, err := s.Kubectl(append([]string{"--namespace", s.namespace}, strings.Fields(args)...)...)
	rig.Must(s.t, err)
	return output
}

// create makes a Deployment or a StatefulSet with the label tier=web.
func (s *team) create(kind, name, image string, replicas int32) {
	s.t.Helper()
	var workload client.Object = rig.Deployment(s.namespace, name, image, replicas)
	if kind == "StatefulSet" {
		workload = rig.StatefulSet(s.namespace, name, image, replicas)
	}
	workload.SetLabels(map[string]string{"tier": "web"})
	s.CreateReady(s.t, workload)
}

// start has ci create a rollout. More is further fields, in YAML's flow style.
func (s *team) start(name, kind, target, image, more string) *rig.Rollout {
	s.t.Helper()
	body := fmt.Sprintf("{name: %s, target: {kind: %s, name: %s}, images: {app: %q}, %s}",
		name, kind, target, image, more)
	return s.as("ci").Start(s.t, s.namespace, body)
}

// platformPolicy applies a policy that covers the teams' namespaces until the test ends.
func platformPolicy(t *testing.T, spec string, teams ...*team) {
	t.Helper()
	var namespaces []string
	for _, one := range teams {
		namespaces = append(namespaces, one.namespace)
	}
	name := namespaces[0]
	teams[0].ApplyPolicy(t, rig.System, name, fmt.Sprintf("{namespaceSelector: {matchExpressions: "+
		"[{key: kubernetes.io/metadata.name, operator: In, values: [%s]}]}, %s}", strings.Join(namespaces, ", "), spec))
	t.Cleanup(func() {
		_, err := teams[0].Kubectl("delete", "rolloutpolicy", name, "--namespace", rig.System)
		rig.Must(t, err)
	})
}

func wantNone(t *testing.T, text string, secrets ...string) {
	t.Helper()
	for _, secret := range secrets {
		if strings.Contains(text, secret) {
			t.Errorf("%q is in %s", secret, text)
		}
	}
}
