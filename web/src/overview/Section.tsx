import type { ReactNode } from "react";
import { useSearch } from "wouter";
import { Paged } from "../parts/Pager";
import { pathOf } from "../rollouts/status";
import { Row } from "./Row";
import type { Item } from "./triage";

/** A titled list, which is left out while it is empty. Only one page is drawn, however long it is. */
export function TitledList<T>(props: {
  title: string;
  items: T[];
  pageSize: number;
  className: string;
  children: (item: T) => ReactNode;
}): React.JSX.Element | null {
  const { title, items, pageSize, className, children } = props;
  const filters = useSearch();
  if (items.length === 0) return null;
  return (
    <section aria-label={title}>
      <h2>
        {title} <span className="muted">{items.length}</span>
      </h2>
      <Paged items={items} size={pageSize} filters={filters}>
        {(page) => <ul className={className}>{page.map(children)}</ul>}
      </Paged>
    </section>
  );
}

/** A TitledList of rollouts and groups. */
export function Section(props: { title: string; items: Item[]; pageSize?: number }): React.JSX.Element {
  const { title, items, pageSize = 25 } = props;
  return (
    <TitledList title={title} items={items} pageSize={pageSize} className="rows">
      {({ release, state, isRejected }) => (
        <Row key={pathOf(release)} release={release} state={state} isRejected={isRejected} />
      )}
    </TitledList>
  );
}
