//go:build traffic && linux

package traffic

import (
	"fmt"
	"net/http"
	"testing"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func TestWhatCannotWorkIsRefusedAtCreationWithItsCause(t *testing.T) {
	s := newSite(t)
	s.deployWeb("web:v1", 4)
	s.deploy("other", "other:v1", 1)
	routeTo := func(service string) string {
		return rig.Route("HTTPRoute", service, fmt.Sprintf("[{backendRefs: [{name: %s, port: 80}]}]", service))
	}
	service := func(name, selector string) string {
		const format = "---\n{apiVersion: v1, kind: Service, metadata: {name: %s}, " +
			"spec: {selector: %s, ports: [{port: 80}]}}\n"
		return fmt.Sprintf(format, name, selector) + routeTo(name)
	}
	s.apply(routeTo("other") + routeTo("gone") + service("secure", "{app: web}") + service("broad", "{team: shop}") +
		"---\n{apiVersion: gateway.networking.k8s.io/v1, kind: BackendTLSPolicy, metadata: {name: tls}, spec: {" +
		`targetRefs: [{group: "", kind: Service, name: secure}], ` +
		"validation: {hostname: web.example, wellKnownCACertificates: System}}}")
	_, err := s.kubectl("", "label", "pods", "--all", "team=shop")
	rig.Must(t, err)
	before := s.snapshot()

	via := func(route, service string) string {
		return fmt.Sprintf("traffic: {httpRoute: %s, service: %s}, %s", route, service, canary)
	}
	const overloaded = ", maxSurge: 1, batches: [{replicas: 1, weight: 90, pause: true}]"
	for _, c := range []struct {
		name, fields string
		words        []string
	}{
		{"no route", via("missing", "web"), []string{"HTTPRoute missing", `"path":"traffic"`}},
		{"no Service", via("gone", "gone"), []string{"Service gone"}},
		{"a route to another Service", via("other", "web"), []string{"HTTPRoute other", "Service web"}},
		{"a Service of other pods", via("other", "other"), []string{"Service other", "select"}},
		{"a Service of more pods", via("broad", "broad"), []string{"Service broad", "select"}},
		{"TLS to the Service", via("secure", "secure"), []string{"BackendTLSPolicy"}},
		{"too few pods for the weight", s.traffic("web") + overloaded, []string{"90", `"path":"batches[0].weight"`}},
	} {
		t.Run(c.name, func(t *testing.T) {
			rig.WantRefused(t, s.post(body("web", "web:v2", c.fields)), http.StatusUnprocessableEntity, c.words...)
		})
	}

	s.apply("---\n{apiVersion: tidegate.dev/v1alpha1, kind: Rollout, metadata: {name: by-kubectl}, spec: " +
		body("web", "web:v2", "traffic: {httpRoute: missing, service: web}, batches: [{replicas: 100%}]") + "}")
	_, err = s.kubectl("", "wait", "rollouts.tidegate.dev/by-kubectl", "--for=jsonpath={.status.phase}=Failed")
	rig.Must(t, err)
	view := s.api.Rollout(t, s.namespace, "by-kubectl").Await(store.PhaseFailed, "InvalidChange")
	rig.WantWords(t, view.Message, "HTTPRoute missing")
	s.wantAsItWas(before)
	rig.Must(t, s.checkPods(pods{"web:v1": 4, "other:v1": 1}))
}

func TestAbsentCRDsAreRefusedUntilTheyArrive(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	server, err := r.Serve()
	rig.Must(t, err)
	s := siteOn(t, r, server)
	s.deploy("web", "web:v1", 2)
	refusal := s.post(body("web", "web:v2", s.traffic("web")+", "+canary))
	rig.WantRefused(t, refusal, http.StatusUnprocessableEntity, "CustomResourceDefinition httproutes")

	rig.Must(t, r.Sandbox.InstallRoutes(t.Context()))
	s.SimulateGateway(t, s.namespace)
	s.apply(rig.Route("HTTPRoute", "web", toWeb))
	rollout := s.roll("web:v2", canary)
	s.awaitGate(rollout, 0, 20)
	finish(rollout)
	rig.Must(t, r.MissingRights())
}
