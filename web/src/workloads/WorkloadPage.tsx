import { useId } from "react";
import { Link, useLocation } from "wouter";
import { ApiError } from "../api/request";
import type { SummaryFragment, WorkloadDetailsFragment } from "../generated/graphql";
import { isTargetKind, isWorkload } from "../kinds";
import { plural } from "../parts/format";
import { Badge } from "../parts/Marks";
import { Card, ErrorNotice, MissingPage, Page } from "../parts/Page";
import { ReadyBar } from "../pools/status";
import { Rejected } from "../rollouts/Rejected";
import { hasEnded } from "../rollouts/status";
import { newRolloutPath } from "../rollouts/targets";
import "../styles/workloads.css";
import { usePods, useRolloutsOf, useWorkload, type WorkloadRef } from "./load";
import { Obstacle } from "./Obstacle";
import { isFailing, Pods } from "./Pods";
import { PolicyCard, PoolCard, SidecarsCard } from "./Related";
import { Revisions } from "./Revisions";
import { LiveRollout, PastRollouts } from "./Rollouts";
import { useWhyNoRollout, WorkloadBadges } from "./status";

export function WorkloadPage(props: { namespace: string; kind: string; name: string }): React.JSX.Element {
  const { namespace, kind, name } = props;
  if (!isTargetKind(kind) || !isWorkload({ kind })) return <MissingPage {...props} noun={`workload ${kind}`} loaded />;
  return <Workload key={`${namespace}/${kind}/${name}`} namespace={namespace} kind={kind} name={name} />;
}

function Workload({ namespace, kind, name }: WorkloadRef): React.JSX.Element {
  const ref = { namespace, kind, name };
  const rollouts = useRolloutsOf(ref);
  const latest = rollouts.items?.[0];
  const { data: workload, error } = useWorkload(ref, latest);
  const pods = usePods(ref, latest);
  if (!workload) {
    const absent = workload === null || (error instanceof ApiError && error.code === "NOT_FOUND");
    return <MissingPage {...ref} noun={kind} loaded={absent} error={error} />;
  }
  const live = latest && !hasEnded(latest) ? latest : undefined;
  const failing = pods.data?.filter(isFailing).length ?? 0;
  const about = (
    <>
      {namespace} · {kind} ·{" "}
      <Link href={`/history?${new URLSearchParams({ namespace, target: `${kind}/${name}` })}`}>history</Link>
    </>
  );
  return (
    <Page title={name} about={about} actions={<Actions workload={workload} live={live} />}>
      <ErrorNotice error={error} />
      <Card title="Status">
        <p role="status">
          <WorkloadBadges workload={workload} live={live} />{" "}
          {failing > 0 && <Badge tone="bad">{plural(failing, "pod")} failing</Badge>}
        </p>
        <Obstacle workload={workload} live={Boolean(live)} />
        {workload.rejectedBy && <Rejected namespace={namespace} target={ref} />}
        {/* The spec's images are not those of all pods during a rollout, whose own card has both. */}
        {!live && (
          <ul className="images">
            {workload.containers.map((container) => (
              <li key={container.name}>
                <span className="muted">{container.name}</span> <code>{container.image}</code>
              </li>
            ))}
          </ul>
        )}
        <ReadyBar ready={workload.readyReplicas} size={workload.replicas} />
      </Card>
      {live && <LiveRollout rollout={live} />}
      <div className="pair">
        <div className="stack">
          <Revisions workload={workload} />
          <Pods pods={pods.data} error={pods.error} revisions={workload.revisions?.nodes ?? []} />
          <PastRollouts rollouts={rollouts.items?.filter(hasEnded)} error={rollouts.error} />
        </div>
        <div className="stack">
          <PolicyCard workload={workload} />
          <SidecarsCard namespace={namespace} pods={pods.data} error={pods.error} />
          <PoolCard workload={workload} />
        </div>
      </div>
    </Page>
  );
}

/** Each button only opens the form, where the change is previewed. */
function Actions({ workload, live }: { workload: WorkloadDetailsFragment; live?: SummaryFragment }): React.JSX.Element {
  const [, navigate] = useLocation();
  const whyId = useId();
  const whyOff = useWhyNoRollout(workload);
  const actions: Record<string, Record<string, string>> = {
    [live ? "Supersede" : "Release"]: live ? { supersede: live.name } : {},
    Restart: { action: "restart" },
    "Roll back": { action: "rollback" },
  };
  return (
    <div className="controls workload-actions">
      <div className="buttons">
        {Object.entries(actions).map(([label, intent], position) => (
          <button
            key={position}
            className={position === 0 && !live ? "primary" : undefined}
            aria-disabled={Boolean(whyOff)}
            aria-describedby={whyOff && whyId}
            onClick={() => whyOff || navigate(newRolloutPath(workload, intent))}
          >
            {label}
          </button>
        ))}
      </div>
      {whyOff && (
        <p id={whyId} className="muted small">
          {whyOff}
        </p>
      )}
    </div>
  );
}
