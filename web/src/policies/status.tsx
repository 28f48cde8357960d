import { graphql } from "../generated";
import type { PolicyStatusFragment, TemplateChangePolicy } from "../generated/graphql";
import { humanize } from "../parts/format";
import { Badge, type Tone } from "../parts/Marks";

graphql(`
  fragment PolicyStatus on RolloutPolicy {
    namespace
    name
    deleted
    selector
    platformWide
    namespaceSelector
    onTemplateChange
    workloads
    unservedWorkloads
    conditions {
      type
      status
      reason
      message
    }
  }
`);

export const policies = graphql(`
  subscription Policies {
    changed: rolloutPolicyChanged {
      ...PolicyStatus
    }
  }
`);

export const templateChanges: Record<TemplateChangePolicy, string> = {
  Allow: "A change of a pod template goes out as Kubernetes rolls it, with no gates.",
  Refuse: "A change of a pod template is refused, unless a rollout makes it.",
  Rollout: "A change of a pod template goes out by the plan.",
};

type Selection = Pick<PolicyStatusFragment, "selector" | "platformWide" | "namespaceSelector">;

export function describeSelection({ selector, platformWide, namespaceSelector }: Selection): string {
  const workloads = selector ? `workloads with ${selector}` : "every workload";
  if (!platformWide) return workloads;
  return `${workloads} in ${namespaceSelector ? `namespaces with ${namespaceSelector}` : "every namespace"}`;
}

export function statusOf(policy: PolicyStatusFragment): { tone: Tone; label: string } {
  const holding = (wanted: string) =>
    policy.conditions.find(({ type, status }) => type === wanted && status === "True");
  const stalled = holding("Stalled");
  if (stalled) return { tone: "bad", label: humanize(stalled.reason) };
  if (!holding("Ready")) return { tone: "busy", label: humanize(holding("Reconciling")?.reason ?? "Pending") };
  if (holding("Frozen")) return { tone: "warn", label: "Frozen" };
  if (policy.unservedWorkloads > 0) return { tone: "warn", label: `${policy.unservedWorkloads} unserved` };
  if (holding("Overlap")?.reason === "Overridden") return { tone: "warn", label: "Overridden" };
  if (policy.workloads === 0) return { tone: "idle", label: "No workload" };
  return { tone: "good", label: "Ready" };
}

export function PolicyBadge({ policy }: { policy: PolicyStatusFragment }): React.JSX.Element {
  const { tone, label } = statusOf(policy);
  return <Badge tone={tone}>{label}</Badge>;
}
