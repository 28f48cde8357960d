import { memo } from "react";
import { Link } from "wouter";
import { passFocusOn } from "../parts/focus";
import { imageList, plural } from "../parts/format";
import { Badge, Bar } from "../parts/Marks";
import { Ago } from "../parts/time";
import { Controls } from "../rollouts/Controls";
import { originOf } from "../rollouts/Images";
import { messageOf } from "../rollouts/message";
import { Rejected } from "../rollouts/Rejected";
import { countedUnit, isGroup, pathOf, RolloutBadge } from "../rollouts/status";
import "../styles/overview.css";
import type { Listed } from "./queries";
import { hasFailingCanary, isApplied, isBlocked, type Item } from "./triage";

const namedMembers = 3;

/** A row is drawn again only when its own rollout changes. */
export const Row = memo(function Row({ release, state, isRejected }: Omit<Item, "namespace">): React.JSX.Element {
  return (
    <li ref={passFocusOn}>
      <div>
        <Link href={pathOf(release)} className="name">
          {release.name}
        </Link>{" "}
        {isGroup(release) && <span className="tag">Group</span>}
        {isApplied(release) && <span className="tag">From Git or kubectl</span>}
        <p className="muted small">
          {release.namespace} · {describeTargets(release)} · <Ago at={release.createdAt} />
        </p>
      </div>
      <div>
        {hasFailingCanary(release) && (
          <>
            <Badge tone="bad">{describeFailing(release)}</Badge>{" "}
          </>
        )}
        {isBlocked(release) && (
          <>
            <Badge tone="bad">Blocked</Badge>{" "}
          </>
        )}
        <RolloutBadge rollout={release} /> <Change release={release} />
        {state !== "finished" && <p className="small">{messageOf(release)}</p>}
      </div>
      <Bar
        done={release.updatedReadyReplicas}
        coming={release.updatedReplicas - release.updatedReadyReplicas}
        of={release.replicas}
        unit="updated"
      />
      <Controls rollout={release} inList />
      {isRejected && !isGroup(release) && <Rejected namespace={release.namespace} target={release.target} />}
    </li>
  );
});

function describeFailing(release: Listed): string {
  return `${plural(release.failingReplicas, countedUnit(release))} failing: ${release.failing[0]?.cause}`;
}

function describeTargets(release: Listed): string {
  if (!isGroup(release)) {
    return `${release.target.kind} ${release.target.name}${release.group ? ` · in group ${release.group}` : ""}`;
  }
  const names = release.members.slice(0, namedMembers).map(({ target }) => target.name);
  const more = release.members.length - names.length;
  return names.join(", ") + (more > 0 ? ` and ${more} more` : "");
}

function Change({ release }: { release: Listed }): React.JSX.Element | null {
  if (isGroup(release)) return null;
  if (release.images.length > 0) return <code>{imageList(release.images)}</code>;
  return <span className="muted small">{originOf(release)}</span>;
}
