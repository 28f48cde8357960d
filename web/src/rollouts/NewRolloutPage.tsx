import { useLoad } from "../api/load";
import { everyPage, request } from "../api/request";
import { useParameter } from "../parts/Filters";
import { Card, Empty, Page, Problem, Waiting } from "../parts/Page";
import { placementTargets } from "../placements/queries";
import * as api from "./queries";
import { RolloutForm, type Target } from "./RolloutForm";

async function targetsOf(namespace: string): Promise<Target[]> {
  if (!namespace) return [];
  const [workloads, sets, placements] = await Promise.all([
    everyPage(async (after) => (await request(api.workloads, { namespace, after })).workloads),
    everyPage(async (after) => (await request(api.sidecarTargets, { namespace, after })).sidecarSets),
    everyPage(async (after) => (await request(placementTargets, { namespace, after })).placements),
  ]);
  return [
    ...workloads,
    ...sets.filter((set) => !set.scope).map((set): Target => ({ ...set, kind: "SidecarSet", replicas: set.matchedPods })),
    ...placements.map((p): Target => ({ ...p, kind: "Placement", replicas: p.clusters })),
  ];
}

const idOf = ({ kind, name }: Target): string => `${kind}/${name}`;

export function NewRolloutPage(): React.JSX.Element {
  const namespaces = useLoad("namespaces", () => everyPage(async (after) => (await request(api.namespaces, { after })).namespaces));
  const [chosen, setNamespace] = useParameter("namespace");
  const namespace = chosen || (namespaces.data?.length === 1 ? namespaces.data[0]!.name : "");
  const targets = useLoad(namespace, () => targetsOf(namespace));
  const [targetId, setTarget] = useParameter("target");
  const target = targets.data?.find((candidate) => idOf(candidate) === targetId);
  return (
    <Page title="New rollout">
      <Card title="Target">
        {namespaces.data ? (
          <div className="fields">
            <label>
              Namespace
              <select value={namespace} onChange={(event) => setNamespace(event.target.value)}>
                <option value="">Choose…</option>
                {namespaces.data.map(({ name }) => <option key={name}>{name}</option>)}
              </select>
            </label>
            <label>
              What to change
              <select value={target ? targetId : ""} disabled={!targets.data?.length} onChange={(event) => setTarget(event.target.value)}>
                <option value="">Choose…</option>
                {targets.data?.map((t) => <option key={idOf(t)} value={idOf(t)}>{t.kind} {t.name}{t.rollout && ` (busy with ${t.rollout})`}</option>)}
              </select>
            </label>
          </div>
        ) : <Waiting error={namespaces.error} />}
        <Problem error={targets.error} />
        {namespace && targets.data?.length === 0 && <Empty>{namespace} has no Deployment, StatefulSet, sidecar set or placement.</Empty>}
      </Card>
      {target && <RolloutForm key={namespace + targetId} namespace={namespace} target={target} />}
    </Page>
  );
}
