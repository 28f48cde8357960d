import { Link, Redirect, useSearch } from "wouter";
import { useOutage } from "../api/outage";
import { NamespaceFilter, useParameter } from "../parts/Filters";
import { Empty, ErrorNotice, Loading, Page } from "../parts/Page";
import { useFailingObjects } from "./objects";
import { ObjectSection } from "./ObjectSection";
import { useReleases } from "./releases";
import { Section } from "./Section";
import { groupOf, type Item, type State } from "./triage";

const briefPageSize = 5;

export function NeedsYouPage(): React.JSX.Element {
  const search = useSearch();
  // Earlier releases had the list of all rollouts at this address, and links to its searches are still about.
  if (new URLSearchParams(search).has("search")) return <Redirect to={`/rollouts?${search}`} replace />;
  return <NeedsYou />;
}

function NeedsYou(): React.JSX.Element {
  const { items, ...releases } = useReleases();
  const objects = useFailingObjects();
  const isComplete = releases.isComplete && objects.isComplete;
  const error = releases.error ?? objects.error;
  const [namespace] = useParameter("namespace");
  // A group speaks for its members.
  const shown = items?.filter((item) => !groupOf(item.release) && (!namespace || item.namespace === namespace)) ?? [];
  const inState = (wanted: State): Item[] => shown.filter(({ state }) => state === wanted);
  const [failing, approvable, frozen] = [inState("failing"), inState("approvable"), inState("frozen")];
  const failingObjects = objects.items.filter((object) => !namespace || object.namespace === namespace);
  const isCalm = failing.length + failingObjects.length + approvable.length + frozen.length === 0;
  const actions = (
    <div className="buttons">
      <NamespaceFilter namespaces={[...(items ?? []), ...objects.items].map((item) => item.namespace)} />
      <Link href="/new" className="button primary">
        New rollout
      </Link>
    </div>
  );
  return (
    <Page title="Needs you" actions={actions}>
      {isCalm && !isComplete ? <Loading error={error} /> : <ErrorNotice error={error} />}
      {isCalm && isComplete && !error && <Calm namespace={namespace} />}
      <Section title="Failing" items={failing} pageSize={10} />
      <ObjectSection items={failingObjects} />
      <Section title="Waiting for your approval" items={approvable} pageSize={10} />
      <Section title="Frozen" items={frozen} pageSize={10} />
      <Section title="Paused, or waiting for others" items={inState("waiting")} pageSize={briefPageSize} />
      <Section title="In progress" items={inState("moving")} pageSize={briefPageSize} />
    </Page>
  );
}

function Calm({ namespace }: { namespace: string }): React.JSX.Element {
  if (useOutage()) return <Empty>Nothing needed you when the connection was lost.</Empty>;
  const where = namespace && ` in ${namespace}`;
  const list = namespace ? `/rollouts?${new URLSearchParams({ namespace })}` : "/rollouts";
  return (
    <Empty>
      Nothing needs you{where}: no rollout is failing, frozen or waiting for your approval.{" "}
      <Link href={list}>See all rollouts</Link>.
    </Empty>
  );
}
