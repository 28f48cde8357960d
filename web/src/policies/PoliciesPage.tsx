import { Link } from "wouter";
import { useLive } from "../api/live";
import { NewLink } from "../editor/Actions";
import { byName, useFilters } from "../parts/Filters";
import { plural } from "../parts/format";
import { NoneShown, Page } from "../parts/Page";
import { Paged } from "../parts/Pager";
import { policyKind } from "./kind";
import { describeSelection, policies, PolicyBadge, templateChanges } from "./status";

export function PoliciesPage(): React.JSX.Element {
  const { items, error } = useLive(policies, {});
  const { shown, controls, key } = useFilters(
    items?.toSorted(byName) ?? [],
    (policy) => `${policy.name} ${policy.selector}`,
  );
  return (
    <Page title="Policies" about="How workloads are released, and by whom." actions={<NewLink kind={policyKind} />}>
      {controls}
      <NoneShown items={items} shown={shown} error={error} noun="policy">
        There are no policies in your namespaces. A platform-wide one may still apply to your workloads.
      </NoneShown>
      <Paged key={key} items={shown} size={50}>
        {(page) => (
          <ul className="rows three">
            {page.map((policy) => (
              <li key={`${policy.namespace}/${policy.name}`}>
                <div>
                  <Link className="name" href={policyKind.pathOf(policy)}>
                    {policy.name}
                  </Link>
                  <p className="muted small">
                    {policy.namespace}
                    {policy.platformWide && " · platform-wide"}
                  </p>
                </div>
                <div>
                  <PolicyBadge policy={policy} /> <span className="small">Selects {describeSelection(policy)}</span>
                  <p className="muted small">{templateChanges[policy.onTemplateChange]}</p>
                </div>
                <span className="muted small">
                  {policy.conditions.length > 0 && plural(policy.workloads, "workload")}
                </span>
              </li>
            ))}
          </ul>
        )}
      </Paged>
    </Page>
  );
}
