import type { ReactNode } from "react";
import { Link } from "wouter";
import { useLive } from "../api/live";
import type { DetailsFragment } from "../generated/graphql";
import { isWorkload, unitOf } from "../kinds";
import { plural } from "../parts/format";
import { Bar } from "../parts/Marks";
import { Card, MissingPage } from "../parts/Page";
import { ClusterGrid } from "../placements/ClusterGrid";
import { About, linkToSibling, PolicyLink } from "./About";
import { History } from "./History";
import { Images } from "./Images";
import { PodGrid } from "./PodGrid";
import { oneRollout } from "./queries";
import { Rejected } from "./Rejected";
import { Progress, ReleasePage } from "./ReleasePage";
import { groupPath, hasEnded, type Ref } from "./status";
import { TargetLink } from "./TargetLink";
import { describeTraffic } from "./traffic";

const sources = { API: "A request, or a Rollout object", TemplateChange: "A change of the pod template, as from Git" };

export function RolloutPage(ref: Ref): React.JSX.Element {
  const { items, error } = useLive(oneRollout, { ...ref });
  const rollout = items?.[0];
  if (!rollout) return <MissingPage {...ref} noun="rollout" loaded={Boolean(items)} error={error} />;
  const { namespace, target, group, policy } = rollout;
  const subject = (
    <>
      <TargetLink namespace={namespace} target={target} />
      {group && (
        <>
          {" "}
          · steered by group <Link href={groupPath({ namespace, name: group })}>{group}</Link>
        </>
      )}
      {rollout.supersededBy && <> · superseded by {linkToSibling(rollout, rollout.supersededBy)}</>}
    </>
  );
  const facts = {
    Source: !group && sources[rollout.source],
    "Retry of": linkToSibling(rollout, rollout.retryOf),
    "Plan of": policy && <PolicyLink policy={`${rollout.policyNamespace}/${policy}`} />,
  };
  const countsClusters = unitOf(target) === "cluster";
  return (
    <ReleasePage key={rollout.uid} release={rollout} subject={subject} status={<Change rollout={rollout} />}>
      <div className={countsClusters ? "stack" : "pair"}>
        <div className="stack">
          {countsClusters ? <ClusterGrid namespace={namespace} name={target.name} /> : <PodGrid rollout={rollout} />}
          <LeftOut rollout={rollout} />
          <About release={rollout} more={facts} />
        </div>
        <History history={rollout.history} />
      </div>
    </ReleasePage>
  );
}

/** Shows what the rollout changes, and how far its pods and its requests are. */
function Change({ rollout }: { rollout: DetailsFragment }): React.JSX.Element {
  const shiftsTraffic = rollout.traffic && !hasEnded(rollout);
  return (
    <>
      {hasEnded(rollout) && isWorkload(rollout.target) && <Rejected {...rollout} />}
      <Images rollout={rollout} />
      <div className="shares">
        <Progress of={rollout} />
        {shiftsTraffic && <Bar done={rollout.weight ?? 0} of={100} unit="requests go to the new revision" />}
      </div>
      {shiftsTraffic && <p className="small">{describeTraffic(rollout)}</p>}
    </>
  );
}

function LeftOut({ rollout: { leftOut, target } }: { rollout: DetailsFragment }): ReactNode {
  if (!leftOut) return null;
  const { replicas, nodes, causes } = leftOut;
  const lines = nodes.length > 0 ? nodes.map(({ name, reason }) => `${name}: ${reason}`) : causes;
  return (
    <Card title="Left out">
      <p>
        The rollout passes over {plural(replicas, unitOf(target))}, which the other counts leave out.
        {nodes.length === 0 && " A pod gets this change only when it is recreated."}
      </p>
      <ul className="small">
        {lines.map((line) => (
          <li key={line}>{line}</li>
        ))}
        {nodes.length > 0 && replicas > nodes.length && <li>and {replicas - nodes.length} more</li>}
      </ul>
    </Card>
  );
}
