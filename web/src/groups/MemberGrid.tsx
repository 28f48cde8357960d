import type { ReactNode } from "react";
import { Link } from "wouter";
import type { GroupDetailsFragment, GroupStepFragment } from "../generated/graphql";
import { Badge } from "../parts/Marks";
import { Card } from "../parts/Page";
import { batchStatus } from "../rollouts/batches";
import { Images } from "../rollouts/Images";
import { batchName } from "../rollouts/message";
import { Progress } from "../rollouts/ReleasePage";
import { hasEnded, pathOf, type Status } from "../rollouts/status";
import { TargetLink } from "../rollouts/TargetLink";

type Group = GroupDetailsFragment;
type Member = Group["members"][number];

/** A member has a rollout only once every target of its group has been found fit. */
export function MemberLink({ namespace, member }: { namespace: string; member: Member }): ReactNode {
  if (!member.rollout) return member.name;
  return <Link href={pathOf({ namespace, name: member.rollout })}>{member.name}</Link>;
}

/** Has a row for each member, and a column for each batch. */
export function MemberGrid({ group }: { group: Group }): React.JSX.Element {
  return (
    <Card title="Members">
      <div className="members" tabIndex={0} role="group" aria-label="Members by batches">
        <table className="grid">
          <thead>
            <tr>
              <th scope="col">Member</th>
              {group.batches.map(({ index }) => (
                <th key={index} scope="col">
                  {batchName(index)}
                </th>
              ))}
              <th scope="col">Now</th>
            </tr>
          </thead>
          {group.members.map((member) => (
            <Row key={member.name} group={group} member={member} />
          ))}
        </table>
      </div>
    </Card>
  );
}

function Row({ group, member }: { group: Group; member: Member }): React.JSX.Element {
  const { namespace } = group;
  return (
    <tbody>
      <tr>
        <th scope="row">
          <MemberLink namespace={namespace} member={member} /> {member.atFault && <Badge tone="bad">At fault</Badge>}
          <div className="muted small">
            <TargetLink namespace={namespace} target={member.target} />
            <Images rollout={member} />
          </div>
        </th>
        {group.batches.map((batch) => (
          <td key={batch.index} data-title={batchName(batch.index)}>
            <Share group={group} member={member} batch={batch} />
          </td>
        ))}
        <td className="now">
          <Progress of={member} />
          {member.failingReplicas > 0 && !hasEnded(group) && <Badge tone="bad">{member.failingReplicas} failing</Badge>}
          {member.reason === "NoChange" && <p className="muted small">It already had this template.</p>}
        </td>
      </tr>
    </tbody>
  );
}

/** A batch that has failed for one member has only stopped for the others. */
function shareStatus(group: Group, member: Member, batch: GroupStepFragment): Status {
  const status = batchStatus(group, batch);
  const isDueToOther = !member.atFault && group.members.some(({ atFault }) => atFault);
  return status.tone === "bad" && isDueToOther ? { tone: "idle", label: "Stopped" } : status;
}

function Share({ group, member, batch }: { group: Group; member: Member; batch: GroupStepFragment }): ReactNode {
  const share = batch.members.find((named) => named.member === member.name);
  if (!share) return <span className="muted small">stays</span>;
  const { tone, label } = shareStatus(group, member, batch);
  return (
    <span className="share">
      <strong>{share.replicas}</strong> <Badge tone={tone}>{label}</Badge>
    </span>
  );
}
