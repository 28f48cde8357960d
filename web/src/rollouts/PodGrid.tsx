import { useState } from "react";
import { useApiQuery } from "../api/query";
import { everyPage, request } from "../api/request";
import type { DetailsFragment, RolloutPodsQuery } from "../generated/graphql";
import { useParameter } from "../parts/Filters";
import { imageList } from "../parts/format";
import { Card, Empty, ErrorNotice, Loading } from "../parts/Page";
import { Paged, useCursor } from "../parts/Pager";
import { Facts } from "../parts/Facts";
import { rolloutPods } from "./queries";
import { hasEnded } from "./status";

type Pod = NonNullable<NonNullable<RolloutPodsQuery["rollout"]>["pods"]>["nodes"][number];

const pageSize = 200;
/** A pod can change without changing its rollout's counts, so the list is polled too. */
const pollMs = 5000;
const looks = {
  ready: { sign: "✓", label: "ready" },
  starting: { sign: "…", label: "not ready" },
  failing: { sign: "!", label: "failing" },
  leaving: { sign: "–", label: "terminating" },
};

function stateOf(pod: Pod): keyof typeof looks {
  if (pod.terminating) return "leaving";
  if (pod.reason) return "failing";
  return pod.ready ? "ready" : "starting";
}

/** A pod's reason is kept only while it fails. The rollout also knows of those that are ready between two crashes. */
function withFailure(pod: Pod, { failing }: DetailsFragment): Pod {
  const cause = failing.find(({ name }) => name === pod.name)?.cause;
  return { ...pod, reason: cause ?? (pod.ready ? null : pod.reason) };
}

const revisionOf = (pod: Pod): string => (pod.updated ? "new" : "old");
const labelOf = (pod: Pod): string => `${revisionOf(pod)}, ${looks[stateOf(pod)].label}`;
const idOf = (pod: Pod): string => `${pod.namespace}/${pod.name}`;

async function readPods({ namespace, name }: DetailsFragment, after?: string | null) {
  const { rollout } = await request(rolloutPods, { namespace, name, first: pageSize, after });
  if (!rollout?.pods) throw new Error(`There is no rollout ${name} in ${namespace}.`);
  return rollout.pods;
}

export function PodGrid({ rollout }: { rollout: DetailsFragment }): React.JSX.Element {
  const [filter, setFilter] = useParameter("pods");
  const onlyFailing = filter === "failing";
  const checkbox = (
    <label className="check">
      <input type="checkbox" checked={onlyFailing} onChange={() => setFilter(onlyFailing ? "" : "failing")} />
      Only failing
    </label>
  );
  return (
    <Card title={hasEnded(rollout) ? "The target's pods now" : "Pods"} actions={checkbox}>
      {onlyFailing ? <OnlyFailing rollout={rollout} /> : <AllPods rollout={rollout} />}
    </Card>
  );
}

/** Reads every page, since a failing pod may be on any. */
function OnlyFailing({ rollout }: { rollout: DetailsFragment }): React.JSX.Element {
  const { data, error } = useApiQuery(
    ["everyRolloutPod", rollout.uid],
    () => everyPage((after) => readPods(rollout, after)),
    { version: rollout.failingReplicas, pollMs },
  );
  if (!data) return <Loading error={error} />;
  const failing = data.map((pod) => withFailure(pod, rollout)).filter((pod) => stateOf(pod) === "failing");
  return (
    <>
      <ErrorNotice error={error} />
      {failing.length === 0 && <Empty>No pod is failing.</Empty>}
      <Paged items={failing} size={10}>
        {(page) => page.map((pod) => <PodFacts key={idOf(pod)} pod={pod} />)}
      </Paged>
    </>
  );
}

/** New pods are circles and old ones squares, and each has the sign of its state. */
function AllPods({ rollout }: { rollout: DetailsFragment }): React.JSX.Element {
  const { after, pager } = useCursor(pageSize);
  const { data: list, error } = useApiQuery(["rolloutPods", rollout.uid, after], () => readPods(rollout, after), {
    version: rollout,
    pollMs,
  });
  const [chosenId, choose] = useState<string>();
  const pods = (list?.nodes ?? [])
    .map((pod) => withFailure(pod, rollout))
    .sort((a, b) => Number(b.updated) - Number(a.updated));
  const chosen = pods.find((pod) => idOf(pod) === chosenId) ?? pods.find((pod) => stateOf(pod) === "failing");
  const samplesByLabel = new Map(pods.map((pod) => [labelOf(pod), pod]));
  return (
    <>
      {list ? <ErrorNotice error={error} /> : <Loading error={error} />}
      {list?.totalCount === 0 && <Empty>There are no pods.</Empty>}
      <div className="pods">
        {pods.map((pod) => (
          <button
            key={idOf(pod)}
            className={`pod ${revisionOf(pod)} ${stateOf(pod)}`}
            aria-label={`${pod.name}: ${labelOf(pod)}`}
            title={`${pod.name}: ${labelOf(pod)}`}
            aria-pressed={pod === chosen}
            onClick={() => choose(idOf(pod))}
          >
            {looks[stateOf(pod)].sign}
          </button>
        ))}
      </div>
      <ul className="legend small">
        {[...samplesByLabel].map(([label, sample]) => (
          <li key={label}>
            <span aria-hidden className={`pod ${revisionOf(sample)} ${stateOf(sample)}`}>
              {looks[stateOf(sample)].sign}
            </span>
            {pods.filter((pod) => labelOf(pod) === label).length} {label}
          </li>
        ))}
      </ul>
      {chosen && <PodFacts pod={chosen} />}
      {list && pager(list)}
    </>
  );
}

function PodFacts({ pod }: { pod: Pod }): React.JSX.Element {
  const facts = {
    Pod: idOf(pod),
    State: [labelOf(pod), pod.reason].filter(Boolean).join(": "),
    Images: imageList(pod.images),
    Restarts: String(pod.restarts),
    Node: pod.node,
    Sidecars: pod.sidecars.map(({ sidecarSet, state }) => `${sidecarSet} is ${state}`).join(", "),
  };
  return <Facts facts={facts} />;
}
