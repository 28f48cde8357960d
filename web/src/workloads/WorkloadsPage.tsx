import { Link } from "wouter";
import { useLive } from "../api/live";
import { useApiQuery } from "../api/query";
import { everyPage, request } from "../api/request";
import type { SummaryFragment, WorkloadSummaryFragment } from "../generated/graphql";
import { byName, Choice, useFilters, useParameter } from "../parts/Filters";
import { imageList, plural } from "../parts/format";
import { Badge } from "../parts/Marks";
import { ErrorNotice, NoneShown, Page } from "../parts/Page";
import { Paged } from "../parts/Pager";
import { ReadyBar } from "../pools/status";
import { hasEnded, pathOf } from "../rollouts/status";
import { workloadPath } from "./paths";
import { allWorkloads, rolloutsIn } from "./queries";
import { WorkloadBadges } from "./status";

/** No cache has the list, so it costs the cluster more than a workload's page does. */
const pollMs = 10_000;

type Item = WorkloadSummaryFragment & { live?: SummaryFragment };

const states = {
  "": "In any state",
  unready: "With pods not ready",
  live: "With a live rollout",
  rejected: "With a rejected template",
  "no-policy": "Without a policy",
};

function isIn(state: string, workload: Item): boolean {
  if (state === "unready") return workload.readyReplicas < workload.replicas;
  if (state === "live") return Boolean(workload.live);
  if (state === "rejected") return Boolean(workload.rejectedBy);
  return state === "no-policy" ? !workload.policy : true;
}

function useWorkloads(): { items?: Item[]; error?: Error } {
  const live = useLive(rolloutsIn, {}).items?.filter((rollout) => !hasEnded(rollout)) ?? [];
  const liveByWorkload = new Map(live.map((each) => [workloadPath({ ...each, ...each.target }), each]));
  const load = () => everyPage(async (after) => (await request(allWorkloads, { after })).workloads);
  // The list is read again when rollouts start or end, and not for each pod that they replace.
  const { data, error } = useApiQuery(["workloads"], load, { version: live.length, pollMs });
  const items = data?.map((workload) => ({ ...workload, live: liveByWorkload.get(workloadPath(workload)) }));
  return { items: items?.sort(byName), error };
}

function searchText({ kind, name, policy, containers }: Item): string {
  return [kind, name, policy, imageList(containers)].join(" ");
}

export function WorkloadsPage(): React.JSX.Element {
  const { items, error } = useWorkloads();
  const [state, setState] = useParameter("state");
  const choice = <Choice label="State" options={states} value={state} onChange={setState} />;
  const filtered = useFilters(items ?? [], searchText, choice);
  const shown = filtered.shown.filter((workload) => isIn(state, workload));
  const actions = (
    <Link href="/groups/new" className="button">
      Release several together
    </Link>
  );
  return (
    <Page title="Workloads" actions={actions}>
      {filtered.controls}
      {items && <ErrorNotice error={error} />}
      <NoneShown items={items} shown={shown} error={error} noun="workload">
        There are no workloads in the namespaces that you may see.
      </NoneShown>
      <Paged key={`${filtered.key} ${state}`} items={shown} size={50}>
        {(page) => (
          <ul className="rows three">
            {page.map((workload) => (
              <Row key={workloadPath(workload)} workload={workload} />
            ))}
          </ul>
        )}
      </Paged>
    </Page>
  );
}

function Row({ workload }: { workload: Item }): React.JSX.Element {
  const { live } = workload;
  const failing = live?.failingReplicas ?? 0;
  return (
    <li>
      <div>
        <Link href={workloadPath(workload)} className="name">
          {workload.name}
        </Link>
        <p className="muted small">
          {workload.namespace} · {workload.kind}
          {workload.policy && ` · policy ${workload.policy}`}
        </p>
      </div>
      <div>
        <WorkloadBadges workload={workload} live={live} />{" "}
        {failing > 0 && <Badge tone="bad">{plural(failing, "pod")} failing</Badge>}{" "}
        <code>{imageList(workload.containers)}</code>
        {live && (
          <p className="small">
            Rollout <Link href={pathOf(live)}>{live.name}</Link>: {live.updatedReadyReplicas} of {live.replicas} updated
          </p>
        )}
      </div>
      <ReadyBar ready={workload.readyReplicas} size={workload.replicas} />
    </li>
  );
}
