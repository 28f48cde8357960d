package placements

import (
	"fmt"
	"strings"
	"testing"

	"tidegate.dev/tidegate/test/internal/rig"
)

// inMember applies YAML to member 0, and returns what deletes it again.
func (s *site) inMember(manifests string) (remove func()) {
	_, err := members[0].KubectlStdin("---\n"+manifests, "apply", "-f", "-")
	rig.Must(s.t, err)
	remove = func() {
		_, err := members[0].KubectlStdin("---\n"+manifests, "delete", "--ignore-not-found", "-f", "-")
		rig.Must(s.t, err)
	}
	s.t.Cleanup(remove)
	return remove
}

func TestAChangeArrivesOnceAMembersPolicyIsLifted(t *testing.T) {
	s := newSite(t, 0)
	s.land(spec(v1))
	lift := s.inMember(fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: ["*"], operations: [UPDATE],
      resources: [deployments]}]}
  validations: [{expression: "request.namespace != '%[1]s'", message: change freeze}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}`, s.namespace))
	rig.Eventually(t, "the policy", func() error {
		output, _ := members[0].Kubectl("label", "deployment/web", "a=b", "--dry-run=server",
			"--namespace", s.namespace)
		if !strings.Contains(output, "change freeze") {
			return fmt.Errorf("kubectl says %s", output)
		}
		return nil
	})
	s.put(spec(v2))
	rig.WantWords(t, s.awaitBinding(0, "ApplyFailed").Message, "change freeze")
	lift()
	s.await("Available")
	s.want(v2, "", "")
}

func TestOneAPIThatIsDownDoesNotMakeItsMemberUnreachable(t *testing.T) {
	s := aloneSite(t, 0)
	s.land(spec(v1))
	s.inMember(`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.down.example.com},
  spec: {group: down.example.com, version: v1, groupPriorityMinimum: 100, versionPriority: 100,
      service: {namespace: default, name: none}}}`)
	s.put("manifests: [" + rig.Manifest("web", v2, 2) +
		", {apiVersion: down.example.com/v1, kind: Thing, metadata: {name: a}}]")
	failed := s.awaitBinding(0, "ApplyFailed")
	rig.Consistently(t, "the binding", 2*calm, func() error {
		if b := s.binding(0); b.Generation != failed.Generation || b.Reason != failed.Reason {
			return fmt.Errorf("it is %+v", b)
		}
		return nil
	})
	rig.WantWords(t, s.binding(0).Message, "Thing a", "its API for that kind")
}

func TestAMalformedValueIsNeitherShownNorRetried(t *testing.T) {
	s := newSite(t, 0)
	s.put(spec(v1, override(0, "{op: add, path: /spec/template/metadata/creationTimestamp, value: hunter2}")))
	if b := s.awaitBinding(0, "InvalidManifest"); b.Retriable || strings.Contains(b.Message, "hunter2") {
		t.Errorf("it is %+v", b)
	}
}
