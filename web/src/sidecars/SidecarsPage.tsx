import { Link } from "wouter";
import { useLive } from "../api/live";
import { NewLink } from "../editor/Actions";
import { byName, useFilters } from "../parts/Filters";
import { imageList } from "../parts/format";
import { NoneShown, Page } from "../parts/Page";
import { Paged } from "../parts/Pager";
import { sidecarSetKind } from "./kind";
import { messageOf, pathOf, SetBar, SetBadge, sidecarSets } from "./sets";

export function SidecarsPage(): React.JSX.Element {
  const { items, error } = useLive(sidecarSets, {});
  const { shown, controls, key } = useFilters(items?.toSorted(byName) ?? [], (set) =>
    [set.name, ...set.containers.map(({ image }) => image)].join(" "),
  );
  return (
    <Page
      title="Sidecars"
      about="Containers that are added to pods, and upgraded in place."
      actions={<NewLink kind={sidecarSetKind} />}
    >
      {controls}
      <NoneShown items={items} shown={shown} error={error} noun="sidecar set">
        There are no sidecar sets.
      </NoneShown>
      <Paged key={key} items={shown} size={50}>
        {(page) => (
          <ul className="rows three">
            {page.map((set) => (
              <li key={`${set.scope}/${set.namespace}/${set.name}`}>
                <div>
                  <Link href={pathOf(set)} className="name">
                    {set.name}
                  </Link>
                  <p className="muted small">
                    {set.scope ?? set.namespace}
                    {set.platformWide && " · platform-wide"}
                  </p>
                </div>
                <div>
                  <SetBadge set={set} /> <code>{imageList(set.containers)}</code>
                  <p className="small">{messageOf(set)}</p>
                </div>
                <SetBar set={set} />
              </li>
            ))}
          </ul>
        )}
      </Paged>
    </Page>
  );
}
