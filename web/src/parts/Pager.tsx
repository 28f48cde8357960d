import { type ReactNode, useEffect, useState } from "react";

/** The buttons use aria-disabled, which keeps the focus on the first and the last page. */
function Pager(props: {
  page: number;
  size: number;
  total: number;
  more: boolean;
  turn: (by: number) => void;
}): ReactNode {
  const { page, size, total, more, turn } = props;
  if (page === 0 && !more) return null;
  return (
    <div className="pager">
      <span className="muted">
        {Math.min(page * size + 1, total)}–{Math.min((page + 1) * size, total)} of {total}
      </span>
      <button type="button" aria-disabled={page === 0} onClick={() => page > 0 && turn(-1)}>
        Previous
      </button>
      <button type="button" aria-disabled={!more} onClick={() => more && turn(1)}>
        Next
      </button>
    </div>
  );
}

/** Draws one page of a list that is loaded whole. It starts again at the first page when `filters` changes. */
export function Paged<T>(props: {
  items: T[];
  size: number;
  filters?: string;
  children: (page: T[]) => ReactNode;
}): React.JSX.Element {
  const { items, size, filters, children } = props;
  const [position, setPosition] = useState({ filters, wanted: 0 });
  if (position.filters !== filters) setPosition({ filters, wanted: 0 });
  const wanted = position.filters === filters ? position.wanted : 0;
  const lastPage = Math.max(0, Math.ceil(items.length / size) - 1);
  const page = Math.min(wanted, lastPage);
  return (
    <>
      {children(items.slice(page * size, (page + 1) * size))}
      <Pager
        page={page}
        size={size}
        total={items.length}
        more={(page + 1) * size < items.length}
        turn={(by) => setPosition({ filters, wanted: page + by })}
      />
    </>
  );
}

interface Connection {
  nodes: unknown[];
  totalCount: number;
  pageInfo: { hasNextPage: boolean; endCursor?: string | null };
}

/** Pages through a list on the server. It starts again at the first page when `filters` changes. */
export function useCursor(size: number, filters = ""): { after?: string; pager: (list: Connection) => ReactNode } {
  const [position, setPosition] = useState({ filters, cursors: [] as string[] });
  if (position.filters !== filters) setPosition({ filters, cursors: [] });
  const cursors = position.filters === filters ? position.cursors : [];
  const goTo = (next: string[]): void => setPosition({ filters, cursors: next });
  return {
    after: cursors.at(-1),
    pager: (list) => <CursorPager list={list} size={size} cursors={cursors} goTo={goTo} />,
  };
}

function CursorPager(props: {
  list: Connection;
  size: number;
  cursors: string[];
  goTo: (cursors: string[]) => void;
}): ReactNode {
  const { list, size, cursors, goTo } = props;
  const isEmpty = list.nodes.length === 0;
  const isPastTheEnd = isEmpty && cursors.length > 0;
  useEffect(() => {
    // The list has shrunk under its reader.
    if (isPastTheEnd) goTo([]);
  }, [isPastTheEnd, goTo]);
  if (isEmpty) return null;

  function turn(by: number): void {
    const next = list.pageInfo.endCursor ?? "";
    if (by < 0) goTo(cursors.slice(0, -1));
    // Until the next page has come, the list may still be the one before it.
    else if (!cursors.includes(next)) goTo([...cursors, next]);
  }
  return (
    <Pager page={cursors.length} size={size} total={list.totalCount} more={list.pageInfo.hasNextPage} turn={turn} />
  );
}
