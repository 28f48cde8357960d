import { useApiQuery } from "../api/query";
import { everyPage, request } from "../api/request";
import { anyKindInWords, isWorkload } from "../kinds";
import { useParameter } from "../parts/Filters";
import { Card, Empty, Page, ErrorNotice, Loading } from "../parts/Page";
import * as api from "./queries";
import { Rejected } from "./Rejected";
import { RolloutForm } from "./RolloutForm";
import { idOf, listTargets, type Target } from "./targets";

function listNamespaces(): Promise<{ name: string }[]> {
  return everyPage(async (after) => (await request(api.namespaces, { after })).namespaces);
}

function labelOf({ kind, name, rollout }: Target): string {
  return rollout ? `${kind} ${name} (busy with ${rollout})` : `${kind} ${name}`;
}

export function NewRolloutPage(): React.JSX.Element {
  const namespaces = useApiQuery(["namespaces"], listNamespaces);
  const [chosen, setNamespace] = useParameter("namespace");
  const namespace = chosen || (namespaces.data?.length === 1 ? namespaces.data[0]!.name : "");
  const targets = useApiQuery(["targets", namespace], () => listTargets(namespace));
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
                {namespaces.data.map(({ name }) => (
                  <option key={name}>{name}</option>
                ))}
              </select>
            </label>
            <label>
              What to change
              <select
                value={target ? targetId : ""}
                disabled={!targets.data?.length}
                onChange={(event) => setTarget(event.target.value)}
              >
                <option value="">Choose…</option>
                {targets.data?.map((option) => (
                  <option key={idOf(option)} value={idOf(option)}>
                    {labelOf(option)}
                  </option>
                ))}
              </select>
            </label>
          </div>
        ) : (
          <Loading error={namespaces.error} />
        )}
        <ErrorNotice error={targets.error} />
        {target && isWorkload(target) && <Rejected namespace={namespace} target={target} />}
        {namespace && targets.data?.length === 0 && (
          <Empty>
            {namespace} has no {anyKindInWords()}.
          </Empty>
        )}
      </Card>
      {target && <RolloutForm key={namespace + targetId} namespace={namespace} target={target} />}
    </Page>
  );
}
