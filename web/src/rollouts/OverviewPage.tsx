import { Link } from "wouter";
import { useLive } from "../api/live";
import type { SummaryFragment } from "../generated/graphql";
import { useFilters } from "../parts/Filters";
import { imageList } from "../parts/format";
import { Bar } from "../parts/Marks";
import { Ago, useNow } from "../parts/time";
import { NoneShown, Page } from "../parts/Page";
import { Paged } from "../parts/Pager";
import { Controls } from "./Controls";
import { originOf } from "./Images";
import { messageOf } from "./message";
import { allRollouts } from "./queries";
import { hasEnded, pathOf, RolloutBadge, statusOf } from "./status";

const dayMs = 86_400_000;

function targetOf({ namespace, target }: SummaryFragment): string {
  return `${namespace} ${target.kind} ${target.name}`;
}

function newestFirst(a: SummaryFragment, b: SummaryFragment): number {
  // Times have whole seconds. Within one second, a live rollout counts as newer than one that has ended.
  return Date.parse(b.createdAt) - Date.parse(a.createdAt) || Number(hasEnded(a)) - Number(hasEnded(b));
}

function searchText(rollout: SummaryFragment): string {
  const images = rollout.images.map(({ image }) => image);
  return [rollout.name, targetOf(rollout), statusOf(rollout).label, ...images].join(" ");
}

interface Group {
  title: string;
  rollouts: SummaryFragment[];
  showMessages: boolean;
}

/** Sorts the rollouts that are shown into groups, and leaves out empty groups. `all` must have the newest first. */
function group(all: SummaryFragment[], shown: SummaryFragment[], now: number): Group[] {
  const newestByTarget = new Map(all.toReversed().map((rollout) => [targetOf(rollout), rollout]));
  // A rollout that ended badly needs attention for a day, or until its target has a newer one.
  function failed(rollout: SummaryFragment): boolean {
    if (statusOf(rollout).tone !== "bad") return false;
    if (!rollout.finishedAt) return true;
    return newestByTarget.get(targetOf(rollout)) === rollout && now - Date.parse(rollout.finishedAt) < dayMs;
  }
  const waits = (rollout: SummaryFragment): boolean => statusOf(rollout).tone === "warn";
  const others = shown.filter((rollout) => !failed(rollout) && !waits(rollout));
  const groups = [
    { title: "Needs attention", rollouts: [...shown.filter(failed), ...shown.filter(waits)], showMessages: true },
    { title: "In progress", rollouts: others.filter((rollout) => !hasEnded(rollout)), showMessages: true },
    { title: "Finished", rollouts: others.filter(hasEnded), showMessages: false },
  ];
  return groups.filter(({ rollouts }) => rollouts.length > 0);
}

export function OverviewPage(): React.JSX.Element {
  const { items, error } = useLive(allRollouts, {});
  const sorted = items?.toSorted(newestFirst) ?? [];
  const { shown, controls, key } = useFilters(sorted, searchText);
  const now = useNow(60_000);
  return (
    <Page
      title="Rollouts"
      actions={
        <Link href="/new" className="button primary">
          New rollout
        </Link>
      }
    >
      {controls}
      <NoneShown items={items} shown={shown} error={error} noun="rollout">
        There are no rollouts yet.
      </NoneShown>
      {group(sorted, shown, now).map(({ title, rollouts, showMessages }) => (
        <section key={title + key} aria-label={title}>
          <h2>
            {title} <span className="muted">{rollouts.length}</span>
          </h2>
          <Paged items={rollouts} size={25}>
            {(page) => (
              <ul className="rows">
                {page.map((rollout) => (
                  <Row key={pathOf(rollout)} rollout={rollout} showMessage={showMessages} />
                ))}
              </ul>
            )}
          </Paged>
        </section>
      ))}
    </Page>
  );
}

function Row({ rollout, showMessage }: { rollout: SummaryFragment; showMessage: boolean }): React.JSX.Element {
  return (
    <li>
      <div>
        <Link href={pathOf(rollout)} className="name">
          {rollout.name}
        </Link>
        <p className="muted small">
          {rollout.namespace} · {rollout.target.kind} {rollout.target.name} · <Ago at={rollout.createdAt} />
        </p>
      </div>
      <div>
        <RolloutBadge rollout={rollout} />{" "}
        {rollout.images.length > 0 ? (
          <code>{imageList(rollout.images)}</code>
        ) : (
          <span className="muted small">{originOf(rollout)}</span>
        )}
        {showMessage && <p className="small">{messageOf(rollout)}</p>}
      </div>
      <Bar
        done={rollout.updatedReadyReplicas}
        coming={rollout.updatedReplicas - rollout.updatedReadyReplicas}
        of={rollout.replicas}
        unit="updated"
      />
      <Controls rollout={rollout} inList />
    </li>
  );
}
