import { Link } from "wouter";
import { Choice, useFilters, useParameter } from "../parts/Filters";
import { ErrorNotice, NoneShown, Page } from "../parts/Page";
import { isGroup, statusOf } from "../rollouts/status";
import { useReleases } from "./releases";
import { Section } from "./Section";
import { isApplied, type Item, type State } from "./triage";

const states: Record<State | "", string> = {
  "": "Any state",
  failing: "Failing",
  approvable: "For your approval",
  frozen: "Frozen",
  waiting: "Paused, or for others",
  moving: "In progress",
  finished: "Finished",
};

const types = { "": "Any type", git: "From Git or kubectl", group: "Groups" };

const sections: { title: string; states: State[] }[] = [
  { title: "Needs attention", states: ["failing", "approvable", "frozen", "waiting"] },
  { title: "In progress", states: ["moving"] },
  { title: "Finished", states: ["finished"] },
];

function searchText({ release }: Item): string {
  const changes = (isGroup(release) ? release.members : [release]).flatMap(({ target, images }) => [
    target.kind,
    target.name,
    ...images.map(({ image }) => image),
  ]);
  return [release.name, release.namespace, statusOf(release).label, ...changes].join(" ");
}

function isOfType({ release }: Item, type: string): boolean {
  if (type === "git") return isApplied(release);
  return type !== "group" || isGroup(release);
}

export function RolloutsPage(): React.JSX.Element {
  const { items, error } = useReleases();
  const [state, setState] = useParameter("state");
  const [type, setType] = useParameter("type");
  const choices = (
    <>
      <Choice label="State" value={state} options={states} onChange={setState} />
      <Choice label="Type" value={type} options={types} onChange={setType} />
    </>
  );
  const filters = useFilters(items ?? [], searchText, choices);
  // A state that this release does not know shows as "Any state", and so must not narrow the list.
  const anyState = !state || !Object.hasOwn(states, state);
  const shown = filters.shown.filter((item) => (anyState || item.state === state) && isOfType(item, type));
  return (
    <Page
      title="Rollouts"
      actions={
        <Link href="/new" className="button primary">
          New rollout
        </Link>
      }
    >
      {filters.controls}
      {items && <ErrorNotice error={error} />}
      <NoneShown items={items} shown={shown} error={error} noun="rollout">
        There are no rollouts yet.
      </NoneShown>
      {sections.map((section) => (
        <Section
          key={section.title}
          title={section.title}
          items={section.states.flatMap((wanted) => shown.filter((item) => item.state === wanted))}
        />
      ))}
    </Page>
  );
}
