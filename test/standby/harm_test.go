package standby

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func (s *site) quota(pods int) {
	s.apply(fmt.Sprintf(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: pods}, spec: {hard: {pods: "%d"}}}`,
		pods))
	_, err := s.Kubectl("wait", "quota/pods", "--namespace", s.namespace,
		fmt.Sprint("--for=jsonpath={.status.hard.pods}=", pods), "--timeout=90s")
	rig.Must(s.t, err)
}

func TestStandbyPodsGiveWayUnderAQuota(t *testing.T) {
	s := newSite(t)
	s.CreateReady(t, s.web("web:v1", 2))
	s.quota(4)
	s.put(2)
	s.awaitFull(2)
	s.CreateReady(t, rig.Deployment(s.namespace, "db", "db:v1", 1))
	s.awaitPool("its return", func(pool *store.StandbyPool) bool { return pool.Ready > 0 })

	// Kubernetes recounts a quota after each deletion, and misses a pod that it admits at that moment,
	// as it may have db's. Emptying the pool while no pod is being created makes the count exact.
	s.put(0)
	rig.Eventually(t, "an exact quota", func() error {
		output, err := s.Kubectl("get", "pods,quota", "--namespace", s.namespace,
			"-o", "jsonpath={.items[*].kind} {.items[*].status.used.pods}")
		if output != "Pod Pod Pod ResourceQuota 3" {
			return errors.Join(fmt.Errorf("got %q", output), err)
		}
		return nil
	})
	s.put(2)
	s.awaitPool("what is left", func(pool *store.StandbyPool) bool { return pool.Ready == 1 })
	const body = `{target: {kind: Deployment, name: web}, images: {app: "web:v2"}, maxSurge: 1, maxUnavailable: 0, ` +
		`keepWarm: 2}`
	s.api.Start(t, s.namespace, body).
		Await(store.PhaseSucceeded, "Completed")
}

// forbid refuses an operation on the namespace's standby pods, with a message that names the pod.
func (s *site) forbid(operation, allowed string) {
	policy := fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy,
      metadata: {name: %s}, spec: {
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [%s], resources: [pods]}],
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}},
      objectSelector: {matchExpressions: [{key: %[4]s, operator: Exists}]}},
  validations: [{expression: %[3]q, messageExpression: "'not ' + object.metadata.name"}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: %[1]s},
      spec: {policyName: %[1]s, validationActions: [Deny]}}`, s.namespace, operation, allowed, poolLabel)
	s.apply(policy)
}

func (s *site) awaitRefused(args ...string) {
	rig.Eventually(s.t, "the policy", func() error {
		output, _ := s.Kubectl(append(args, "--dry-run=server", "--namespace", s.namespace)...)
		if !strings.Contains(output, "ValidatingAdmissionPolicy") {
			return fmt.Errorf("kubectl says %s", output)
		}
		return nil
	})
}

func TestARefusalThatNamesThePodIsReportedOnce(t *testing.T) {
	s := newSite(t)
	s.CreateReady(t, s.web("web:v1", 1))
	s.forbid("CREATE", "false")
	s.awaitRefused("run", "probe", "--image=web:v1", "--labels", poolLabel+"=probe")
	s.put(1)
	s.awaitCondition("Ready", "cannot be created")
	versions := map[string]bool{}
	for begin := time.Now(); time.Since(begin) < calm; {
		s.awaitPool("its version", func(pool *store.StandbyPool) bool {
			versions[pool.ResourceVersion] = true
			return true
		})
	}
	if len(versions) > 1 {
		t.Errorf("the pool was written again and again: %v", versions)
	}
}

func TestAPodThatMayNotChangeIsMadeAnew(t *testing.T) {
	s := newSite(t)
	s.CreateReady(t, s.web("web:v1", 1))
	s.put(1)
	s.awaitFull(1)
	s.forbid("UPDATE", "object.spec.containers[0].image == oldObject.spec.containers[0].image")
	s.awaitRefused("set", "image", "pod/"+s.standby()[0].Name, "app=web:v2")
	s.patch(s.web("", 0), `{"spec": {"template": {"spec": {"containers": [{"name": "app", "image": "web:v2"}]}}}}`)
	s.awaitStandby("a pod on v2", func(now pods) bool { return len(now) == 1 && len(now.on("web:v2")) == 1 })
}

func TestNeitherAStagedTemplateNorALabelSlipsIn(t *testing.T) {
	s := newSite(t)
	s.behindService()
	s.CreateReady(t, s.web("web:v1", 1))
	s.put(1)
	s.awaitFull(1)
	s.patch(s.web("", 0),
		`{"spec": {"paused": true, "template": {"spec": {"containers": [{"name": "app", "image": "web:v2"}]}}}}`)
	_, err := s.Kubectl("delete", "service/web", "--namespace", s.namespace)
	rig.Must(t, err)
	rig.Consistently(t, "the standby pod", calm, func() error {
		now := s.standby().on("web:v1").where(func(pod *corev1.Pod) bool { return pod.Labels["tier"] == "" })
		if len(now) != 1 {
			return fmt.Errorf("it is %v", s.standby())
		}
		return nil
	})
}

func TestOnlyAnAdminMayStartPodsOutsideAnEgressPolicy(t *testing.T) {
	s := newSite(t)
	s.CreateReady(t, s.web("web:v1", 2))
	s.apply(`{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: deny}, ` +
		`spec: {podSelector: {matchLabels: {app: web}}, policyTypes: [Egress]}}`)
	operator := shared.As(s.Token("operator", s.namespace+"=operator"))
	for _, reply := range []rig.Reply{
		operator.Do(http.MethodPut, s.path+"standbypools/web",
			`{"target": {"kind": "Deployment", "name": "web"}, "replicas": 1}`),
		operator.Do(http.MethodPost, s.path+"rollouts",
			`{"target": {"kind": "Deployment", "name": "web"}, "images": {"app": "web:v2"}, "prewarm": true}`),
	} {
		rig.WantRefused(t, reply, http.StatusForbidden, "NetworkPolicy deny")
	}
	s.roll(`[{replicas: 1, pause: true}]`, "prewarm: true").Until("the warning", func(view *store.Rollout) bool {
		return slices.ContainsFunc(view.Conditions, func(c store.Condition) bool {
			return strings.Contains(c.Message, "NetworkPolicy deny misses them")
		})
	})
}
