package checks

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/check"
)

func TestBadAccessIsNamedAndQuotesNoSecret(t *testing.T) {
	file := func(content string) string {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	const address = "https://prometheus.example"
	for _, c := range []struct {
		address string
		access  PrometheusAccess
		want    string
	}{
		{"", PrometheusAccess{Tenant: "a"}, "needs --prometheus-url"},
		{"https://a:hunter2@b.example", PrometheusAccess{TokenFile: file("hunter2")}, "only one of them"},
		{address, PrometheusAccess{TokenFile: file("Bearer hunter2")}, "just the token"},
		{address, PrometheusAccess{TokenFile: file("\n")}, "just the token"},
		{address, PrometheusAccess{TokenFile: file("") + "-none"}, "--prometheus-token-file: open"},
		{address, PrometheusAccess{CAFile: file("hunter2")}, "no certificate"},
		{"http://prometheus.example", PrometheusAccess{CAFile: file("")}, "https://"},
		{address, PrometheusAccess{Tenant: "{{rollout}}"}, "only variable is {{namespace}}"},
		{address, PrometheusAccess{Tenants: map[string]string{"shop": ""}}, "gives shop the tenant"},
		{address, PrometheusAccess{Tenant: "a", TenantHeader: "X: y"}, "--prometheus-tenant-header is"},
		{address, PrometheusAccess{TenantHeader: "THANOS-TENANT"}, "needs --prometheus-tenant"},
	} {
		_, err := NewRunner(Options{PrometheusURL: c.address, PrometheusAccess: c.access}, nil)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v gives %v", c, err)
		}
	}
}

func TestNothingIsAskedWithoutAllThatARunNeeds(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		t.Errorf("there came a request for %s", request.URL)
	}))
	defer server.Close()
	policy, err := check.NewPolicy([]string{server.URL + "/ok"}, true)
	if err != nil {
		t.Fatal(err)
	}
	done := make(chan struct{})
	runner, err := NewRunner(Options{
		Policy:           policy,
		Secret:           []byte(strings.Repeat("k", 32)),
		PrometheusURL:    server.URL,
		PrometheusAccess: PrometheusAccess{Tenants: map[string]string{"shop": "retail"}},
	}, func(types.NamespacedName) { done <- struct{}{} })
	if err != nil {
		t.Fatal(err)
	}
	query := func(text string) v1alpha1.Check {
		return v1alpha1.Check{Prometheus: &v1alpha1.PrometheusCheck{Query: text}}
	}
	for _, c := range []struct {
		namespace, name string
		check           v1alpha1.Check
		want            string
	}{
		{"shop", "a", query(`e{r="{{newRevision}}"} or vector(0)`), "Inconclusive: {{newRevision}} is not known"},
		{"shop", "b", query(`e{r!="{{stableRevision}}"}`), "Inconclusive: {{stableRevision}} is not known"},
		{"other", "c", query("e"), "Failed: namespace other has no tenant"},
		{
			"shop", "..", v1alpha1.Check{HTTP: &v1alpha1.HTTPCheck{URL: server.URL + "/ok/{{rollout}}/admin"}},
			"Failed: this server does not call that URL",
		},
	} {
		r := &v1alpha1.Rollout{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: c.name}}
		r.Spec.Target.Kind = v1alpha1.KindDeployment
		c.check.TimeoutSeconds = 60
		runner.Start(t.Context(), r, []v1alpha1.Check{c.check})
		<-done
		if run := runner.Runs(r)[0]; !strings.HasPrefix(string(run.Verdict)+": "+run.Message, c.want) {
			t.Errorf("%s gives %+v", c.name, run)
		}
	}
}
