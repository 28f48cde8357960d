import { Link } from "wouter";
import { useLive } from "../api/live";
import { useApiQuery } from "../api/query";
import { request } from "../api/request";
import { Actions } from "../editor/Actions";
import { graphql } from "../generated";
import type { SetFragment, SetPodsQueryVariables } from "../generated/graphql";
import { useParameter } from "../parts/Filters";
import { imageList } from "../parts/format";
import { Badge } from "../parts/Marks";
import { Ago } from "../parts/time";
import { Card, Empty, MissingPage, Page, ErrorNotice, Loading } from "../parts/Page";
import { useCursor } from "../parts/Pager";
import { newRolloutPath } from "../rollouts/targets";
import { sidecarSetKind } from "./kind";
import { messageOf, SetBar, SetBadge, sidecarSets } from "./sets";

const pageSize = 50;

const setPods = graphql(`
  query SetPods(
    $namespace: String!
    $name: String!
    $state: SidecarState
    $injected: Boolean
    $healthy: Boolean
    $reason: String
    $platformWide: Boolean!
    $first: Int!
    $after: String
  ) {
    sidecarSetPods(
      namespace: $namespace
      name: $name
      state: $state
      injected: $injected
      healthy: $healthy
      reason: $reason
      platformWide: $platformWide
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
        pod
        state
        upToDate
        injected
        cause
        images {
          image
        }
        message
        since
      }
    }
  }
`);

type Filter = Pick<SetPodsQueryVariables, "state" | "injected" | "healthy" | "reason">;

const filters = new Map<string, Filter>([
  ["All", {}],
  ["Updating", { state: "Updating" }],
  ["Normal", { state: "Normal", injected: true }],
  ["Unhealthy", { healthy: false }],
  ["Needs recreating", { reason: "NeedsRecreate" }],
  ["Not injected", { injected: false }],
]);

export function SidecarSetPage(ref: { namespace: string; name: string }): React.JSX.Element {
  const { items, error } = useLive(sidecarSets, ref);
  const [parameter, setShow] = useParameter("show");
  const show = filters.has(parameter) ? parameter : "All";
  const [platformWide] = useParameter("platformWide");
  // A platform-wide set may have the same name as the namespace's own, which comes first unless the address says so.
  const share = items?.find(({ scope }) => scope);
  const set = platformWide ? share : (items?.find(({ scope }) => !scope) ?? share);
  if (!set) return <MissingPage {...ref} noun="sidecar set" loaded={Boolean(items)} error={error} />;
  const action = set.rollout ? (
    <Link className="button" href={`/rollouts/${set.namespace}/${set.rollout}`}>
      See its rollout
    </Link>
  ) : (
    <Link className="button" href={newRolloutPath(set)}>
      Upgrade in batches
    </Link>
  );
  return (
    <Page
      title={set.name}
      about={`${ref.namespace}${set.platformWide ? " · platform-wide" : ""} · selects ${set.selector}`}
      actions={
        !set.scope && (
          <Actions kind={sidecarSetKind} object={set}>
            {action}
          </Actions>
        )
      }
    >
      <section className="card status" aria-label="Status">
        <div role="status">
          <SetBadge set={set} />
          <p>{messageOf(set)}</p>
        </div>
        <ul className="images">
          {set.containers.map(({ name, image }) => (
            <li key={name}>
              <span className="muted">{name}</span> <code>{image}</code>
            </li>
          ))}
        </ul>
        <SetBar set={set} />
      </section>
      <Card
        title="Pods"
        actions={
          <div className="segments" role="group" aria-label="Show">
            {[...filters.keys()].map((name) => (
              <button key={name} aria-pressed={name === show} onClick={() => setShow(name === "All" ? "" : name)}>
                {name}
              </button>
            ))}
          </div>
        }
      >
        <Pods key={show} set={set} filter={filters.get(show) ?? {}} />
      </Card>
    </Page>
  );
}

function Pods({ set, filter }: { set: SetFragment; filter: Filter }): React.JSX.Element {
  const { after, pager } = useCursor(pageSize);
  const variables = {
    namespace: set.scope ?? set.namespace,
    name: set.name,
    platformWide: Boolean(set.scope),
    first: pageSize,
    after,
    ...filter,
  };
  const { data, error } = useApiQuery(["sidecarSetPods", variables], () => request(setPods, variables), {
    version: set,
    pollMs: 5000,
  });
  if (!data) return <Loading error={error} />;
  return (
    <>
      <ErrorNotice error={error} />
      {data.sidecarSetPods.nodes.length === 0 && <Empty>There is no such pod at present.</Empty>}
      <ul className="rows three flat">
        {data.sidecarSetPods.nodes.map((pod) => (
          <li key={`${pod.namespace}/${pod.pod}`}>
            <span>
              {set.platformWide && `${pod.namespace}/`}
              {pod.pod}
            </span>
            <div>
              {pod.injected ? (
                <Badge tone={pod.state === "Updating" ? "busy" : "good"}>{pod.state}</Badge>
              ) : (
                <Badge tone="warn">Not injected</Badge>
              )}{" "}
              <code>{imageList(pod.images)}</code>{" "}
              {pod.injected && pod.state === "Normal" && !pod.upToDate && <Badge tone="idle">Behind</Badge>}{" "}
              {pod.cause && (
                <Badge tone={pod.cause === "NotReady" || pod.cause === "NotStarted" ? "warn" : "bad"}>
                  {pod.cause}
                </Badge>
              )}
              {pod.message && <p className="small">{pod.message}</p>}
            </div>
            <span className="muted small">
              <Ago at={pod.since} />
            </span>
          </li>
        ))}
      </ul>
      {pager(data.sidecarSetPods)}
    </>
  );
}
