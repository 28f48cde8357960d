import type { EntryFragment } from "../generated/graphql";
import { Entry } from "../history/Entry";
import { Card } from "../parts/Page";
import { Ago } from "../parts/time";

export function History({ history }: { history: EntryFragment[] }): React.JSX.Element {
  return (
    <Card title="History">
      <ol className="history" reversed>
        {history.toReversed().map((entry, i) => (
          <li key={history.length - i}>
            <span className="muted small">
              <Ago at={entry.at} />
            </span>
            <Entry entry={entry} />
          </li>
        ))}
      </ol>
    </Card>
  );
}
