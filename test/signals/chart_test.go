package signals

import (
	"strings"
	"testing"

	"tidegate.dev/tidegate/test/internal/rig"
)

func TestTheControllerMayOnlyGetSecrets(t *testing.T) {
	t.Parallel()
	s := newTeam(t)
	for question, want := range map[string]string{
		"controller get": "yes", "controller list": "no", "controller watch": "no", "api get": "no",
	} {
		role, verb, _ := strings.Cut(question, " ")
		account := "system:serviceaccount:" + rig.System + ":tidegate-" + role
		answer, _ := s.Kubectl("auth", "can-i", verb, "secrets", "--namespace", s.namespace, "--as", account)
		if !strings.HasPrefix(answer, want) {
			t.Errorf("%s: %s", question, answer)
		}
	}
}

func TestTheRightToSecretsFollowsTheValues(t *testing.T) {
	t.Parallel()
	const prefixes, names = "notifications.urlPrefixes={https://a.example/}", "notifications.secretNames={slack}"
	for values, want := range map[string]bool{names: false, prefixes + "," + names: true} {
		rights, err := rig.Shared().Helm("template", "tidegate", "./deploy", "--kube-version", "1.30.0",
			"--show-only", "templates/rights.yaml", "--set", values)
		rig.Must(t, err)
		hasRule := strings.Contains(rights, `resources: [secrets], resourceNames: ["slack"], verbs: [get]`)
		if hasRule != want || strings.Contains(rights, "resources: [secrets], verbs: [get]") {
			t.Errorf("%s gives %s", values, rights)
		}
	}
}
