import { Link } from "wouter";
import { Badge } from "../parts/Marks";
import type { FailingObject } from "./objects";
import { TitledList } from "./Section";

export function ObjectSection({ items }: { items: FailingObject[] }): React.JSX.Element {
  return (
    <TitledList title="Failing outside a rollout" items={items} pageSize={5} className="rows three">
      {({ noun, namespace, name, path, label, message }) => (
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
      )}
    </TitledList>
  );
}
