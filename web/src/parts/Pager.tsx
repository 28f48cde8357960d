import { type ReactNode, useState } from "react";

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
      <button disabled={page === 0} onClick={() => turn(-1)}>
        Previous
      </button>
      <button disabled={!more} onClick={() => turn(1)}>
        Next
      </button>
    </div>
  );
}

/** Draws one page of a list that is loaded whole. */
export function Paged<T>({
  items,
  size,
  children,
}: {
  items: T[];
  size: number;
  children: (page: T[]) => ReactNode;
}): React.JSX.Element {
  const [wanted, setWanted] = useState(0);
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
        turn={(by) => setWanted(page + by)}
      />
    </>
  );
}

interface Connection {
  totalCount: number;
  pageInfo: { hasNextPage: boolean; endCursor?: string | null };
}

/** Pages through a list on the server. */
export function useCursor(size: number): { after?: string; pager: (list: Connection) => ReactNode } {
  const [cursors, setCursors] = useState<string[]>([]);
  return {
    after: cursors.at(-1),
    pager: ({ totalCount, pageInfo }) => (
      <Pager
        page={cursors.length}
        size={size}
        total={totalCount}
        more={pageInfo.hasNextPage}
        turn={(by) => setCursors(by > 0 ? [...cursors, pageInfo.endCursor ?? ""] : cursors.slice(0, -1))}
      />
    ),
  };
}
