package web

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"testing"

	"tidegate.dev/tidegate/internal/kind"
)

const kindsFile = "src/kinds.json"

var update = flag.Bool("update", false, "rewrite "+kindsFile+" from the table of kinds")

// dashboardKind is what src/kinds.ts needs to know about a kind.
type dashboardKind struct {
	Name                  string `json:"name"`
	Unit                  string `json:"unit"`
	Workload              bool   `json:"workload"`
	OperatorMayRollImages bool   `json:"operatorMayRollImages"`
	TakesMaxSurge         bool   `json:"takesMaxSurge"`
	TakesMaxUnavailable   bool   `json:"takesMaxUnavailable"`
	ShiftsTraffic         bool   `json:"shiftsTraffic"`
	PicksNodes            bool   `json:"picksNodes"`
	Standby               bool   `json:"standby"`
	WarmRollouts          bool   `json:"warmRollouts"`
}

func TestTheDashboardHasTheTableOfKinds(t *testing.T) {
	var rows []dashboardKind
	for _, k := range kind.All() {
		rows = append(rows, dashboardKind{
			Name:                  k.Name,
			Unit:                  k.Unit,
			Workload:              k.Workload,
			OperatorMayRollImages: k.OperatorMayRollImages,
			TakesMaxSurge:         !k.Budgets.NoSurge,
			TakesMaxUnavailable:   !k.Budgets.OneAtATime,
			ShiftsTraffic:         k.ShiftsTraffic,
			PicksNodes:            k.PicksNodes,
			Standby:               k.Standby,
			WarmRollouts:          k.WarmRollouts,
		})
	}
	want, err := json.MarshalIndent(rows, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	want = append(want, '\n')

	got, err := os.ReadFile(kindsFile)
	if err == nil && bytes.Equal(got, want) {
		return
	}
	if !*update {
		t.Fatalf("%s does not match internal/kind; run make generate", kindsFile)
	}
	if err := os.WriteFile(kindsFile, want, 0o644); err != nil {
		t.Fatal(err)
	}
}
