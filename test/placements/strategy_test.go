package placements

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/test/internal/rig"
)

const force = "applyStrategy: {force: true}"

func (s *site) stored(i int) (b *v1alpha1.Binding) {
	b = &v1alpha1.Binding{}
	rig.Must(s.t, s.Kube.Get(s.t.Context(), s.key("web."+s.cluster(i)), b))
	return b
}

func (s *site) awaitStarted(i int, state v1alpha1.BindingState, forced bool) {
	s.t.Helper()
	rig.Eventually(s.t, "a fresh RolloutStarted", func() error {
		b := s.stored(i)
		c := meta.FindStatusCondition(b.Status.Conditions, v1alpha1.ConditionRolloutStarted)
		if b.Spec.State != state || b.Spec.ApplyStrategy.Force != forced || c == nil ||
			c.Status != metav1.ConditionTrue ||
			c.ObservedGeneration != b.Generation {
			return fmt.Errorf("binding %d is %+v at generation %d, with %+v", i, b.Spec, b.Generation, c)
		}
		return nil
	})
}

// refuse makes kube-apiserver refuse writes to one binding's resource until mend is called.
func (s *site) refuse(i int, resource string) (mend func()) {
	policy := fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [tidegate.dev], apiVersions: ["*"], operations: [UPDATE],
      resources: [%[2]s], resourceNames: [web.%[3]s]}]}
  validations: [{expression: "false", message: frozen by the test, reason: Forbidden}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}`, s.namespace, resource, s.cluster(i))
	_, err := s.KubectlStdin(policy, "apply", "-f", "-")
	rig.Must(s.t, err)
	rig.Eventually(s.t, "the policy", func() error {
		dry := client.NewDryRunClient(s.Kube)
		err := errors.Join(dry.Update(s.t.Context(), s.stored(i)), dry.Status().Update(s.t.Context(), s.stored(i)))
		if !containsAny(fmt.Sprint(err), "frozen") {
			return fmt.Errorf("a write gives %w", err)
		}
		return nil
	})
	return func() {
		_, err := s.KubectlStdin(policy, "delete", "-f", "-")
		rig.Must(s.t, err)
	}
}

// Member 0 is Unscheduled and stays, because member 2, which replaces it, never gets ready.
func TestANewApplyStrategyRestartsEveryBinding(t *testing.T) {
	for _, refused := range []string{"", "bindings", "bindings/status"} {
		t.Run("refusing "+refused, func(t *testing.T) {
			s := newSite(t, 0, 1, 2)
			stuck := override(2, "{op: replace, path: /spec/template/spec/containers/0/image, value: '"+broken+"'}")
			s.land(spec(v1, only("0", "1"), stuck))
			s.put(spec(v1, only("1", "2"), stuck))
			s.awaitBinding(2, "Starting")
			s.awaitStarted(0, v1alpha1.BindingUnscheduled, false)
			mend := func() {}
			if refused != "" {
				mend = s.refuse(1, refused)
			}

			s.put(spec(v1, only("1", "2"), stuck, force))
			s.awaitStarted(0, v1alpha1.BindingUnscheduled, true)
			s.awaitStarted(2, v1alpha1.BindingBound, true)
			if refused == "" {
				s.awaitStarted(1, v1alpha1.BindingBound, true)
			}
			s.put(spec(v2, only("1", "2"), force))
			if refused != "" {
				s.awaitBinding(2, "Available")
				s.stays(map[string]string{"bindings/status": v1}[refused], v1, v2)
			}
			mend()
			s.await("Available")
			s.awaitStarted(1, v1alpha1.BindingBound, true)
			s.want("", v2, v2)
		})
	}
}

func TestABindingThatCannotBeWrittenLosesOnlyItsOwnTurn(t *testing.T) {
	s := newSite(t, 0, 1, 2)
	s.land(spec(v1))
	mend := s.refuse(0, "bindings")
	s.put(spec(v2))
	s.stays(v1, v2, v2)
	rig.WantWords(t, s.await("BindingFailed").Message, s.cluster(0), "frozen by the test")
	mend()
	s.stays(v2, v2, v2)
}

func TestANewApplyStrategyOpensNoWayAroundTheBudget(t *testing.T) {
	s := newSite(t, 0, 1, 2)
	s.land(spec(v1))
	s.put(spec(v1, force))
	s.put(spec(broken, force))
	rig.Eventually(t, "one cluster to take it", func() error {
		if s.runs(v1, v1, v1)() == nil {
			return errors.New("none has")
		}
		return nil
	})
	s.stays(broken, v1, v1)
}

func TestAStoppedChangeDoesNotSpreadToClustersThatAreUnsettled(t *testing.T) {
	s := aloneSite(t, 0, 1, 2)
	s.land(spec(v1))
	s.always(1, never(broken))
	s.always(2, never(broken))
	s.put(spec(broken))
	s.stays(broken, v1, v1)

	s.unregister(1).Want(t, http.StatusOK)
	s.awaitBinding(1, "")
	s.register(1)
	s.awaitBinding(1, "Waiting")

	// Without its revision, a cluster that serves has failed.
	server.Stop()
	_, err := s.Kubectl("delete", "controllerrevisions", "--all", "--namespace", s.namespace)
	rig.Must(t, err)
	rig.Must(t, server.Start())
	s.awaitBinding(2, "InvalidManifest")
	s.stays(broken, v1, v1)

	s.land(spec(v2))
	s.want(v2, v2, v2)
}

func TestANewCredentialKeepsTheLabels(t *testing.T) {
	s := newSite(t, 0, 1)
	s.land(spec(v1, only("0", "1")))
	s.api.Register(t, s.cluster(0), members[0].Sandbox.Kubeconfig(), s.namespace, nil)
	query := fmt.Sprintf(`mutation { putCluster(name: %q, spec: {namespaces: [%q]}) { labels { key } } }`,
		s.cluster(0), s.namespace)
	rig.WantWords(t, string(s.api.Do(http.MethodPost, "/graphql", map[string]string{"query": query}).Body), `"key":"n"`)
	s.stays(v1, v1, "")
	s.api.Register(t, s.cluster(0), "", s.namespace, map[string]string{})
	s.stays("", v1, "")
}
