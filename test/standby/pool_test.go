package standby

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func (s *site) apply(manifest string) {
	s.t.Helper()
	_, err := s.KubectlStdin("---\n"+manifest, "apply", "--namespace", s.namespace, "-f", "-")
	rig.Must(s.t, err)
}

// behindService adds a Service and a budget that select on labels other than the Deployment's. Until
// the test ends, no EndpointSlice may name a pod that stands by.
func (s *site) behindService() {
	s.apply(`{apiVersion: v1, kind: Service, metadata: {name: web}, ` +
		`spec: {selector: {tier: front}, ports: [{port: 80}]}}`)
	s.apply(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, ` +
		`spec: {minAvailable: 1, selector: {matchLabels: {team: shop}}}}`)
	rig.Follow(s.t, s.Rig, s.namespace, &discoveryv1.EndpointSliceList{}, s.noStandbyEndpoint)
}

func (s *site) noStandbyEndpoint(endpointSlices []*discoveryv1.EndpointSlice) error {
	for _, slice := range endpointSlices {
		for _, endpoint := range slice.Endpoints {
			var pod corev1.Pod
			key := client.ObjectKey{Namespace: s.namespace, Name: endpoint.TargetRef.Name}
			// The test's context ends before the last events are checked.
			if err := s.Kube.Get(context.Background(), key, &pod); client.IgnoreNotFound(err) != nil {
				return err
			}
			if pod.Labels[poolLabel] != "" {
				return fmt.Errorf("%s was an endpoint while it stood by", pod.Name)
			}
		}
	}
	return nil
}

func (s *site) budgetCounts(want int32) func() error {
	return func() error {
		var budget policyv1.PodDisruptionBudget
		rig.Must(s.t, s.Kube.Get(s.t.Context(), client.ObjectKey{Namespace: s.namespace, Name: "web"}, &budget))
		got := budget.Status
		if got.ExpectedPods != want || got.CurrentHealthy != want || got.DisruptionsAllowed != want-1 {
			return fmt.Errorf("the budget has %+v", got)
		}
		return nil
	}
}

func TestAPoolFillsAndFollowsItsSize(t *testing.T) {
	s := newSite(t)
	s.behindService()
	s.CreateReady(t, s.web("web:v1", 2))
	rig.Eventually(t, "the budget", s.budgetCounts(2))
	s.put(2)
	s.awaitFull(2)
	rig.Consistently(t, "the budget", calm, s.budgetCounts(2))
	if reply := s.try("web", "Deployment", 3); strings.Contains(reply.String(), `"Full"`) {
		t.Errorf("a pool that has just grown is shown as full: %s", reply)
	}

	_, err := s.Kubectl("scale", "standbypool/web", "--replicas=4", "--namespace", s.namespace)
	rig.Must(t, err)
	s.awaitFull(4)
	sick := s.standby()[:1]
	s.patch(sick[0], `{"metadata": {"annotations": {"sandbox.tidegate.dev/unready": "true"}}}`)
	s.awaitCondition("Ready", sick[0].Name)
	resize := fmt.Sprintf(`mutation {resizeStandbyPool(namespace: %q, name: "web", replicas: 3) {replicas}}`,
		s.namespace)
	reply := s.api.GraphQL(resize, nil)
	rig.WantWords(t, reply.String(), `"replicas":3`)
	s.awaitFull(3)
	if len(s.standby().among(sick)) > 0 {
		t.Error("a ready pod left before the unready one")
	}
	var listed store.Page[store.Pod]
	s.api.Do(http.MethodGet, s.path+"standbypools/web/pods", nil).Decode(t, &listed)
	if listed.Total < 3 {
		t.Errorf("the API lists %+v", listed)
	}
}

func TestScalingOutPromotesWarmPods(t *testing.T) {
	s := newSite(t)
	s.behindService()
	s.put(2)
	s.awaitCondition("Ready", "once Deployment web exists")
	s.withPool(2, 2)
	kept := append(s.serving(), s.standby()...)
	s.scale(4)
	s.awaitServing(4, 4, kept)
	s.awaitFull(2)
	rig.Eventually(t, "the budget", s.budgetCounts(4))

	kept = append(s.serving(), s.standby()...)
	rig.Must(t, s.Kube.Delete(t.Context(), kept[0]))
	s.awaitServing(4, 4, kept[1:])
	s.awaitPool("the count", func(pool *store.StandbyPool) bool { return pool.Promoted == 3 && pool.Ready == 2 })

	kept = s.serving()
	s.api.Do(http.MethodDelete, s.path+"standbypools/web", nil).Want(t, http.StatusOK)
	s.awaitStandby("no standby pod", none)
	rig.Consistently(t, "the promoted pods", calm, s.serves(4, 4, kept))
}

func TestStandbyPodsFollowTheTemplateAndTheTarget(t *testing.T) {
	s := newSite(t)
	s.behindService()
	s.CreateReady(t, s.web("web:v1", 1))
	s.put(2)
	s.awaitFull(2)
	before := s.standby()
	s.patch(s.web("", 0), `{"spec": {"template": {"spec": {"containers": [{"name": "app", "image": "web:v2"}]}}}}`)
	s.awaitStandby("the same pods on v2", func(now pods) bool {
		return len(now.on("web:v2").among(before)) >= 1 && len(now.on("web:v2")) == 2
	})
	s.awaitFull(2)

	before = s.standby()
	s.patch(s.web("", 0),
		`{"spec": {"template": {"spec": {"containers": [{"name": "app", "env": [{"name": "A", "value": "b"}]}]}}}}`)
	s.awaitStandby("other pods", func(now pods) bool {
		return len(now) == 2 && none(now.among(before)) && len(now[0].Spec.Containers[0].Env) == 1
	})

	rig.Must(t, s.Kube.Delete(t.Context(), s.web("", 0)))
	s.awaitStandby("no standby pod", none)
}

func TestALaterServiceAndOtherRules(t *testing.T) {
	s := newSite(t)
	d := s.web("web:v1", 1)
	d.Spec.Template.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{
		{MaxSkew: 1, TopologyKey: "zone", WhenUnsatisfiable: corev1.ScheduleAnyway, LabelSelector: d.Spec.Selector},
	}
	s.CreateReady(t, d)
	s.put(1)
	s.awaitFull(1)
	before := s.standby()
	s.apply(`{apiVersion: v1, kind: Service, metadata: {name: late}, ` +
		`spec: {selector: {tier: front}, ports: [{port: 80}]}}`)
	s.awaitStandby("the label to go", func(now pods) bool {
		return len(now.among(before)) == 1 && now[0].Labels["tier"] == "" && now[0].Labels["team"] == "shop"
	})
	s.apply(`{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: deny}, ` +
		`spec: {podSelector: {matchLabels: {app: web}}}}`)
	s.apply(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: all}, ` +
		`spec: {minAvailable: 1, selector: {}}}`)
	s.awaitCondition("RulesDiffer",
		"NetworkPolicy deny misses them; PodDisruptionBudget all counts them; the spread rule over zone")
}

func TestBadPoolsAreRefusedAndAQuotaIsNamed(t *testing.T) {
	s := newSite(t)
	d := s.web("web:v1", 1)
	d.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType
	s.CreateReady(t, d)
	rig.WantRefused(t, s.try("web", "Deployment", -1), http.StatusUnprocessableEntity, "replicas")
	rig.WantRefused(t, s.try("web", "StatefulSet", 1), http.StatusUnprocessableEntity, "only a Deployment")
	rig.WantRefused(t, s.try("web", "Deployment", 1), http.StatusUnprocessableEntity, "Recreate")

	s.patch(d, `{"spec": {"strategy": {"type": "RollingUpdate"}}}`)
	s.quota(2)
	s.put(3)
	s.awaitCondition("Ready", "exceeded quota")
	rig.WantRefused(t, s.try("second", "Deployment", 1), http.StatusConflict, "already has the pool web")
	s.apply(`{apiVersion: tidegate.dev/v1alpha1, kind: StandbyPool, metadata: {name: second}, ` +
		`spec: {target: {kind: Deployment, name: web}, replicas: 1}}`)
	_, err := s.Kubectl("wait", "standbypool/second", "--namespace", s.namespace, "--for=condition=Stalled",
		"--timeout=90s")
	rig.Must(t, err)

	// The quota has no room for a cold pod, but a promotion needs none.
	s.awaitPool("one ready pod", func(pool *store.StandbyPool) bool { return pool.Ready == 1 })
	kept := append(s.serving(), s.standby()...)
	s.scale(2)
	s.awaitServing(2, 2, kept)
}

// test/kruise has the pools of CloneSets that exist.
func TestWithoutOpenKruiseAPoolOfACloneSetSaysWhyItIsEmpty(t *testing.T) {
	s := newSite(t)
	s.CreateReady(t, s.web("web:v1", 1))
	s.try("web", "CloneSet", 2).WantPut(t)
	s.awaitCondition("Ready", "does not have the CustomResourceDefinition clonesets.apps.kruise.io")
	if standby := s.standby(); len(standby) > 0 {
		t.Errorf("%d pods stand by for the Deployment of that name", len(standby))
	}
}
