import { useState } from "react";
import { useLoad } from "../api/load";
import { request } from "../api/request";
import type { DetailsFragment, RolloutPodsQuery } from "../generated/graphql";
import { imageList } from "../parts/Marks";
import { Card, Empty, Problem, Waiting } from "../parts/Page";
import { useCursor } from "../parts/Pager";
import { rolloutPods } from "./queries";
import { hasEnded } from "./standing";

type Pod = NonNullable<NonNullable<RolloutPodsQuery["rollout"]>["pods"]>["nodes"][number];

const first = 200;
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
const kindOf = (pod: Pod): string => `${revisionOf(pod)}, ${looks[stateOf(pod)].label}`;
const idOf = (pod: Pod): string => `${pod.namespace}/${pod.name}`;

/** New pods are circles and old ones squares, and each has the sign of its state. */
export function PodGrid({ rollout }: { rollout: DetailsFragment }): React.JSX.Element {
  const { namespace, name } = rollout;
  const { after, pager } = useCursor(first);
  // A pod can change without changing its rollout's counts.
  const { data, error } = useLoad(`${rollout.uid} ${after}`, () => request(rolloutPods, { namespace, name, first, after }), { version: rollout, every: 5000 });
  const [chosenId, choose] = useState<string>();
  const list = data?.rollout?.pods;
  const pods = list?.nodes.toSorted((a, b) => Number(b.updated) - Number(a.updated)) ?? [];
  const chosen = pods.find((pod) => idOf(pod) === chosenId) ?? pods.find((pod) => stateOf(pod) === "failing");
  return (
    <Card title={hasEnded(rollout) ? "The target's pods now" : "Pods"}>
      {list ? <Problem error={error} /> : <Waiting error={error} />}
      {list?.totalCount === 0 && <Empty>There are no pods.</Empty>}
      <div className="pods">
        {pods.map((pod) => (
          <button key={idOf(pod)} className={`pod ${revisionOf(pod)} ${stateOf(pod)}`} aria-label={`${pod.name}: ${kindOf(pod)}`} title={`${pod.name}: ${kindOf(pod)}`}
            aria-pressed={pod === chosen} onClick={() => choose(idOf(pod))}>
            {looks[stateOf(pod)].sign}
          </button>
        ))}
      </div>
      <ul className="legend small">
        {[...new Map(pods.map((pod) => [kindOf(pod), pod]))].map(([kind, sample]) => (
          <li key={kind}>
            <span aria-hidden className={`pod ${revisionOf(sample)} ${stateOf(sample)}`}>{looks[stateOf(sample)].sign}</span>
            {pods.filter((pod) => kindOf(pod) === kind).length} {kind}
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
    ["State", [kindOf(pod), pod.reason].filter(Boolean).join(": ")],
    ["Images", imageList(pod.images)],
    ["Restarts", String(pod.restarts)],
    ["Node", pod.node],
    ["Sidecars", pod.sidecars.map(({ sidecarSet, state }) => `${sidecarSet} is ${state}`).join(", ")],
  ];
  return <dl className="facts small">{facts.map(([name, value]) => value && <div key={name}><dt>{name}</dt><dd>{value}</dd></div>)}</dl>;
}
