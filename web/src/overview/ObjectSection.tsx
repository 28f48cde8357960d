import { Link, useSearch } from "wouter";
import { Badge } from "../parts/Marks";
import { Paged } from "../parts/Pager";
import type { FailingObject } from "./objects";

const title = "Failing outside a rollout";

export function ObjectSection({ items }: { items: FailingObject[] }): React.JSX.Element | null {
  const filters = useSearch();
  if (items.length === 0) return null;
  return (
    <section aria-label={title}>
      <h2>
        {title} <span className="muted">{items.length}</span>
      </h2>
      <Paged items={items} size={5} filters={filters}>
        {(page) => (
          <ul className="rows three">
            {page.map(({ noun, namespace, name, path, label, message }) => (
              <li key={path}>
                <div>
                  <Link href={path} className="name">
                    {name}
                  </Link>
                  <p className="muted small">
                    {namespace} · {noun}
                  </p>
                </div>
                <div>
                  <Badge tone="bad">{label}</Badge>
                  <p className="small">{message}</p>
                </div>
              </li>
            ))}
          </ul>
        )}
      </Paged>
    </section>
  );
}
