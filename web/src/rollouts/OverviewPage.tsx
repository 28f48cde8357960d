import { Link } from "wouter";
import { useLive } from "../api/live";
import type { SummaryFragment } from "../generated/graphql";
import { useFilters } from "../parts/Filters";
import { Ago, Bar, imageList, useNow } from "../parts/Marks";
import { NoneShown, Page } from "../parts/Page";
import { Paged } from "../parts/Pager";
import { Controls } from "./Controls";
import { allRollouts } from "./queries";
import { hasEnded, messageOf, pathOf, Standing, standing } from "./standing";

const day = 86_400_000;

function targetOf({ namespace, target }: SummaryFragment): string {
  return `${namespace} ${target.kind} ${target.name}`;
}

/** A bad end needs attention for a day, or until its target has a newer rollout. */
function group(all: SummaryFragment[], shown: SummaryFragment[], now: number): [string, SummaryFragment[]][] {
  const latest = new Map(all.toReversed().map((rollout) => [targetOf(rollout), rollout]));
  const failed = (r: SummaryFragment): boolean => standing(r).tone === "bad" && (!r.finishedAt || (latest.get(targetOf(r)) === r && now - Date.parse(r.finishedAt) < day));
  const waits = (r: SummaryFragment): boolean => standing(r).tone === "warn";
  return [
    ["Needs attention", [...shown.filter(failed), ...shown.filter(waits)]],
    ["In progress", shown.filter((r) => !hasEnded(r) && !failed(r) && !waits(r))],
    ["Finished", shown.filter((r) => hasEnded(r) && !failed(r))],
  ];
}

export function OverviewPage(): React.JSX.Element {
  const { items, error } = useLive(allRollouts, {});
  const newestFirst = items?.toSorted((a, b) => Date.parse(b.createdAt) - Date.parse(a.createdAt) || Number(hasEnded(a)) - Number(hasEnded(b))) ?? [];
  const { shown, controls, key } = useFilters(newestFirst, (r) => [r.name, targetOf(r), standing(r).label, ...r.images.map(({ image }) => image)].join(" "));
  const now = useNow(60_000);
  return (
    <Page title="Rollouts" actions={<Link href="/new" className="button primary">New rollout</Link>}>
      {controls}
      <NoneShown items={items} shown={shown} error={error} noun="rollout">There are no rollouts yet.</NoneShown>
      {group(newestFirst, shown, now).map(([title, rollouts]) => rollouts.length > 0 && (
        <section key={title + key} aria-label={title}>
          <h2>{title} <span className="muted">{rollouts.length}</span></h2>
          <Paged items={rollouts} size={25}>
            {(page) => <ul className="rows">{page.map((rollout) => <Row key={pathOf(rollout)} rollout={rollout} explained={title !== "Finished"} />)}</ul>}
          </Paged>
        </section>
      ))}
    </Page>
  );
}

function Row({ rollout, explained }: { rollout: SummaryFragment; explained: boolean }): React.JSX.Element {
  return (
    <li>
      <div>
        <Link href={pathOf(rollout)} className="name">{rollout.name}</Link>
        <p className="muted small">{rollout.namespace} · {rollout.target.kind} {rollout.target.name} · <Ago at={rollout.createdAt} /></p>
      </div>
      <div>
        <Standing rollout={rollout} /> <code>{imageList(rollout.images)}</code>
        {explained && <p className="small">{messageOf(rollout)}</p>}
      </div>
      <Bar done={rollout.updatedReadyReplicas} coming={rollout.updatedReplicas - rollout.updatedReadyReplicas} of={rollout.replicas} unit="updated" />
      <Controls rollout={rollout} inList />
    </li>
  );
}
