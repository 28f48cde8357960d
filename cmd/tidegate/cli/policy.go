package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"tidegate.dev/tidegate/store"
)

const policies = "rolloutpolicies"

func (s *session) policyCommand() *cobra.Command {
	status := statusCommand(s, policies, "Show a rollout policy, and the workloads that it cannot serve", policyReport)
	status.Aliases = []string{"get"}
	apply := applyCommand(s, policies, "RolloutPolicy", policyReport)
	apply.Aliases = []string{"put"}

	cmd := &cobra.Command{Use: "policy", Aliases: []string{"policies"}, Short: "See and change rollout policies"}
	cmd.AddCommand(
		listCommand(s, policies, "List rollout policies", policyTable),
		status,
		apply,
		deleteCommand(s, policies, "Delete a rollout policy; live rollouts go on", oneRow(policyTable)),
	)
	return cmd
}

func policyTable(w io.Writer, views []*store.RolloutPolicy) {
	row(w, "NAMESPACE", "NAME", "SELECTOR", "ON CHANGE", "BATCHES", "WORKLOADS", "UNSERVED", "RULES")
	for _, p := range views {
		var steps []string
		for _, batch := range p.Plan.Batches {
			step := formatBatch(batch.Replicas, batch.BakeSeconds, batch.Pause)
			step += formatRequests(batch.Weight, batch.Match)
			steps = append(steps, step+formatNodeSelector(batch.NodeSelector))
		}
		// Without conditions, the controller has yet to count for this spec.
		var workloads, unserved any = "?", "?"
		if len(p.Conditions) > 0 {
			workloads, unserved = p.Workloads, p.UnservedWorkloads
		}
		row(w, p.Namespace, p.Name, cmp.Or(p.Selector, "<all>"), p.OnTemplateChange, strings.Join(steps, ","),
			workloads, unserved, ruleNames(p.Rules))
	}
}

func policyReport(w io.Writer, p *store.RolloutPolicy) {
	oneRow(policyTable)(w, p)
	if p.PlatformWide {
		row(w, "Namespaces: "+cmp.Or(p.NamespaceSelector, "<all>"))
	}
	if p.Plan.Traffic != nil {
		row(w, "Traffic: "+routeText(p.Plan.Traffic))
	}
	if p.Rules != nil {
		row(w, "Rules: "+rulesText(p.Rules))
		for _, freeze := range p.Rules.Freezes {
			row(w, fmt.Sprintf("Freeze %s: %s", freeze.Name, freezeText(freeze)))
		}
	}
	for _, n := range p.Notify {
		events := cmp.Or(strings.Join(n.Events, ", "), "every event")
		row(w, fmt.Sprintf("Notify: %s, as %s, to the address in Secret %s", events, n.Format, n.SecretRef.Name))
	}
	if len(p.Conditions) == 0 {
		return
	}
	if ready := condition(p.Conditions, "Ready"); ready.Status == store.ConditionFalse {
		row(w, "Not ready: "+ready.Message)
	}
	for _, name := range []string{"Frozen", "Overlap"} {
		if found := condition(p.Conditions, name); found.Status == store.ConditionTrue {
			row(w, name+": "+found.Message)
		}
	}
	for _, workload := range p.Unserved {
		name := workload.Namespace + "/" + workload.Name
		row(w, fmt.Sprintf("Unserved: %s %s: %s", workload.Kind, name, workload.Message))
	}
	if more := int(p.UnservedWorkloads) - len(p.Unserved); more > 0 {
		row(w, fmt.Sprintf("Unserved: %d more", more))
	}
}
