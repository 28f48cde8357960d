import { Link, useSearch } from "wouter";
import { useApiQuery } from "../api/query";
import { request } from "../api/request";
import { graphql } from "../generated";
import type { HistoryQuery } from "../generated/graphql";
import { imageList } from "../parts/format";
import { Empty, ErrorNotice, Loading, Page } from "../parts/Page";
import { useCursor } from "../parts/Pager";
import { Ago } from "../parts/time";
import "../styles/history.css";
import { groupPath, pathOf as rolloutPath } from "../rollouts/status";
import { Entry } from "./Entry";
import { HistoryFilters, variablesOf } from "./HistoryFilters";

const pageSize = 50;
const pollMs = 5000;

const history = graphql(`
  query History(
    $namespace: String
    $actor: String
    $target: String
    $action: [String!]
    $since: String
    $until: String
    $label: String
    $overridesOnly: Boolean!
    $first: Int!
    $after: String
  ) {
    history(
      namespace: $namespace
      actor: $actor
      target: $target
      action: $action
      since: $since
      until: $until
      label: $label
      overridesOnly: $overridesOnly
      first: $first
      after: $after
    ) {
      totalCount
      pageInfo {
        hasNextPage
        endCursor
      }
      nodes {
        namespace
        group
        rollout
        target {
          kind
          name
        }
        images {
          image
        }
        labels {
          key
          value
        }
        at
        actor
        action
        batch
        message
        reason
        approval
        override {
          ...Overridden
        }
        resize {
          before {
            ...PlannedStep
          }
          after {
            ...PlannedStep
          }
        }
      }
    }
  }
`);

type HistoryRecord = HistoryQuery["history"]["nodes"][number];

export function HistoryPage(): React.JSX.Element {
  const search = useSearch();
  const { after, pager } = useCursor(pageSize, search);
  const variables = { ...variablesOf(search), first: pageSize, after };
  const { data, error } = useApiQuery(
    ["history", variables],
    async () => ({ search, list: (await request(history, variables)).history }),
    { pollMs, onlyWhileVisible: true, keepPrevious: true },
  );
  // The previous page may stay for a moment, but what another search has found must not pass for this one's.
  const list = data?.search === search ? data.list : undefined;
  return (
    <Page title="History" about="Who did what to rollouts and groups, newest first, for as long as those are kept.">
      <HistoryFilters error={error} />
      {list ? <ErrorNotice error={error} /> : <Loading error={error} />}
      {list?.totalCount === 0 && <Empty>{search ? "No entry matches." : "Nothing has been rolled out yet."}</Empty>}
      {list && list.totalCount > 0 && (
        <section aria-label="Entries">
          <ol className="rows records">
            {keyed(list.nodes).map(([key, record]) => (
              <Row key={key} record={record} />
            ))}
          </ol>
          {pager(list)}
        </section>
      )}
    </Page>
  );
}

/** A record has no ID. These keys stay the same when newer records arrive, so that a link keeps the focus. */
function keyed(records: HistoryRecord[]): [string, HistoryRecord][] {
  const counts = new Map<string, number>();
  return records.map((record) => {
    const key = [pathOf(record), record.at, record.action, record.actor].join(" ");
    counts.set(key, (counts.get(key) ?? 0) + 1);
    return [`${key} ${counts.get(key)}`, record];
  });
}

function pathOf({ namespace, group, rollout }: HistoryRecord): string {
  return group ? groupPath({ namespace, name: group }) : rolloutPath({ namespace, name: rollout });
}

function Row({ record }: { record: HistoryRecord }): React.JSX.Element {
  return (
    <li>
      <div className="muted small">
        <Ago at={record.at} />
        <p>{new Date(record.at).toLocaleString()}</p>
      </div>
      <div>
        <Link href={pathOf(record)} className="name">
          {record.group ?? record.rollout}
        </Link>
        <p className="muted small">
          {record.namespace} · {record.group && "group with "}
          {record.target.kind} {record.target.name} <code>{imageList(record.images)}</code>
        </p>
        {record.labels.length > 0 && (
          <p className="muted small">{record.labels.map(({ key, value }) => `${key}=${value}`).join(", ")}</p>
        )}
      </div>
      <Entry entry={record} />
    </li>
  );
}
