import { graphql } from "../generated";
import type { PolicyRulesFragment } from "../generated/graphql";
import { plural } from "../parts/format";
import { Facts } from "../parts/Facts";

graphql(`
  fragment PolicyRules on Rules {
    requirePlan
    allowPromote
    approvers {
      groups
      count
      notCreator
    }
    freezes {
      name
      schedule
      duration
      timeZone
      from
      until
    }
  }
`);

function describeApprovers(approvers: PolicyRulesFragment["approvers"]): string {
  if (!approvers) return "Any operator";
  const groups = approvers.groups.length > 0 ? ` from ${approvers.groups.join(" or ")}` : "";
  return `${plural(approvers.count, "approver")}${groups}${approvers.notCreator ? ", not the rollout's creator" : ""}`;
}

/** kubectl can store a time that does not parse, which is then shown as it is. */
function localTime(time?: string | null): string {
  const parsed = new Date(time ?? "");
  return Number.isNaN(parsed.getTime()) ? String(time) : parsed.toLocaleString();
}

function Freeze({ freeze }: { freeze: PolicyRulesFragment["freezes"][number] }): React.JSX.Element {
  return (
    <li>
      <strong>{freeze.name}</strong>:{" "}
      {freeze.schedule ? (
        <>
          for {freeze.duration} from <code>{freeze.schedule}</code> in {freeze.timeZone || "UTC"}
        </>
      ) : (
        `from ${localTime(freeze.from)} until ${localTime(freeze.until)}`
      )}
    </li>
  );
}

/** Shows a policy's rules, with its freezes. */
export function Rules({ rules }: { rules?: PolicyRulesFragment | null }): React.JSX.Element {
  if (!rules) return <p className="muted">There are no rules: the plan is only a default.</p>;
  const freezes = rules.freezes.map((freeze) => <Freeze key={freeze.name} freeze={freeze} />);
  return (
    <Facts
      facts={{
        Plan: rules.requirePlan ? "Required: a rollout may be stricter, never looser" : "Only a default",
        Gates: describeApprovers(rules.approvers),
        Promote: rules.allowPromote ? "Allowed" : "Refused",
        Freezes: freezes.length > 0 ? <ul>{freezes}</ul> : "None",
      }}
    />
  );
}
