import type { GroupProposalFragment } from "../generated/graphql";
import { formatDuration, imageList } from "../parts/format";
import { Facts } from "../parts/Facts";
import { Changes } from "../workloads/Changes";
import { comparableChanges, failureFacts } from "./Proposal";

/** Returns what a person has agreed to in a preview. */
export function groupEffectOf(group: GroupProposalFragment): unknown {
  return { ...group, members: group.members.map((member) => ({ ...member, changes: comparableChanges(member) })) };
}

/** Shows the dry run of a group. */
export function GroupProposal({ group }: { group: GroupProposalFragment }): React.JSX.Element {
  return (
    <>
      {group.members.map(({ name, restart, images, previousImages, changes }) => (
        <div key={name} className="entry">
          <h3>{name}</h3>
          <p className="small">
            {restart ? "It restarts, with the same images." : `${imageList(previousImages)} → ${imageList(images)}`}
          </p>
          <Changes changes={changes ?? []} />
        </div>
      ))}
      <ol className="timeline" aria-label="Planned batches">
        {group.batches.map(({ members, bakeSeconds, pause }, i) => (
          <li key={i} className="idle">
            <span className="muted small">Batch {i + 1}</span>
            <strong>{members.map(({ member, replicas }) => `${replicas} of ${member}`).join(", ")}</strong>
            {bakeSeconds > 0 && <span className="small">{formatDuration(bakeSeconds)} bake</span>}
            {pause && <span className="small">then approval</span>}
          </li>
        ))}
      </ol>
      <Facts facts={{ Name: group.name, ...failureFacts(group) }} />
    </>
  );
}
