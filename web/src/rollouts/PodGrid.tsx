import { useState } from "react";
import { useApiQuery } from "../api/query";
import { request } from "../api/request";
import type { DetailsFragment, RolloutPodsQuery } from "../generated/graphql";
import { imageList } from "../parts/format";
import { Card, Empty, ErrorNotice, Loading } from "../parts/Page";
import { useCursor } from "../parts/Pager";
import { rolloutPods } from "./queries";
import { hasEnded } from "./status";

type Pod = NonNullable<NonNullable<RolloutPodsQuery["rollout"]>["pods"]>["nodes"][number];

const pageSize = 200;
const looks = {
  ready: { sign: "✓", label: "ready" },
  starting: { sign: "…", label: "not ready" },
  failing: { sign: "!", label: "failing" },
  leaving: { sign: "–", label: "terminating" },
};

function stateOf(pod: Pod): keyof typeof looks {
  if (pod.terminating) return "leaving";
  if (pod.ready) return "ready";
  return pod.reason ? "failing" : "starting";
}

const revisionOf = (pod: Pod): string => (pod.updated ? "new" : "old");
const labelOf = (pod: Pod): string => `${revisionOf(pod)}, ${looks[stateOf(pod)].label}`;
const idOf = (pod: Pod): string => `${pod.namespace}/${pod.name}`;

/** New pods are circles and old ones squares, and each has the sign of its state. */
export function PodGrid({ rollout }: { rollout: DetailsFragment }): React.JSX.Element {
  const { namespace, name } = rollout;
  const { after, pager } = useCursor(pageSize);
  // A pod can change without changing its rollout's counts, so the list is polled too.
  const { data, error } = useApiQuery(
    ["rolloutPods", rollout.uid, after],
    () => request(rolloutPods, { namespace, name, first: pageSize, after }),
    { version: rollout, pollMs: 5000 },
  );
  const [chosenId, choose] = useState<string>();
  const list = data?.rollout?.pods;
  const pods = list?.nodes.toSorted((a, b) => Number(b.updated) - Number(a.updated)) ?? [];
  const chosen = pods.find((pod) => idOf(pod) === chosenId) ?? pods.find((pod) => stateOf(pod) === "failing");
  const samplesByLabel = new Map(pods.map((pod) => [labelOf(pod), pod]));
  return (
    <Card title={hasEnded(rollout) ? "The target's pods now" : "Pods"}>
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
      {chosen && <Facts pod={chosen} />}
      {list && pager(list)}
    </Card>
  );
}

function Facts({ pod }: { pod: Pod }): React.JSX.Element {
  const facts = [
    ["Pod", idOf(pod)],
    ["State", [labelOf(pod), pod.reason].filter(Boolean).join(": ")],
    ["Images", imageList(pod.images)],
    ["Restarts", String(pod.restarts)],
    ["Node", pod.node],
    ["Sidecars", pod.sidecars.map(({ sidecarSet, state }) => `${sidecarSet} is ${state}`).join(", ")],
  ];
  return (
    <dl className="facts small">
      {facts.map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
