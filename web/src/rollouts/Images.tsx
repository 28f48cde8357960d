import type { SummaryFragment } from "../generated/graphql";

/** What a rollout, or a member of a group, changes. */
type Change = Pick<SummaryFragment, "images" | "previousImages"> &
  Partial<Pick<SummaryFragment, "hasPatch" | "source" | "restart" | "toRevision" | "retryOf">>;

/** Says what a rollout changes where its images do not tell, and may not even differ. */
export function originOf({ source, restart, toRevision, retryOf }: Change): string | undefined {
  if (source === "TemplateChange") return "A change of the pod template started it.";
  if (restart) return "It restarts the pods, with the same images.";
  if (toRevision) return `It moves to revision ${toRevision}.`;
  if (retryOf) return `It tries the template of ${retryOf} again.`;
  return undefined;
}

/** Shows each container's image before and after the rollout. */
export function Images({ rollout }: { rollout: Change }): React.JSX.Element {
  const previous = new Map(rollout.previousImages.map(({ container, image }) => [container, image]));
  const origin = originOf(rollout);
  return (
    <ul className="images">
      {rollout.images.map(({ container, image }) => (
        <li key={container}>
          <span className="muted">{container}</span> <code>{previous.get(container) ?? "none"}</code>
          {" → "}
          <code className="new">{image}</code>
        </li>
      ))}
      {rollout.hasPatch && <li className="muted">It patches the pod template.</li>}
      {origin && <li className="muted">{origin}</li>}
    </ul>
  );
}
