package kind

import (
	"slices"
	"testing"
)

func TestParseKnowsTheWordsOfKubectl(t *testing.T) {
	for word, want := range map[string]string{
		"Deployment":  "Deployment",
		"deployments": "Deployment",
		"deploy":      "Deployment",
		"STS":         "StatefulSet",
		"sidecarset":  "SidecarSet",
		"Placements":  "Placement",
		"pod":         "",
		"":            "",
	} {
		if got, known := Parse(word); got.Name != want || known != (want != "") {
			t.Errorf("Parse(%q) = %q, %t; want %q", word, got.Name, known, want)
		}
	}
}

func TestAnUnknownKindAllowsNothing(t *testing.T) {
	if k, known := Of("CronJob"); known || k.OperatorMayRollImages || k.Workload || k.Standby {
		t.Errorf("Of(CronJob) = %+v, %t", k, known)
	}
}

func TestEveryRowIsWhole(t *testing.T) {
	for _, k := range All() {
		if k.Group == "" || k.Resource == "" || k.Unit == "" || len(k.Guarded) == 0 {
			t.Errorf("%s lacks a group, a resource, a unit or guarded fields", k.Name)
		}
		if k.Workload == (k.WhyNoPatch != "") {
			t.Errorf("%s must either be a workload or say why it takes no patch", k.Name)
		}
		if (k.Budgets == Budgets{}) != (k.Budgets.Why == "") {
			t.Errorf("%s refuses budgets without saying why", k.Name)
		}
	}
}

func TestEitherReadsAsASentence(t *testing.T) {
	sentences := []string{"", "Deployment", "Deployment or StatefulSet", "Deployment, StatefulSet or DaemonSet"}
	for n, want := range sentences {
		isAmongFirst := func(k Kind) bool { return slices.Contains(Names(nil)[:n], k.Name) }
		if got := Either(isAmongFirst); got != want {
			t.Errorf("%d names read %q", n, got)
		}
	}
}
