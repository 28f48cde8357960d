import type { SummaryFragment } from "../generated/graphql";

/** Shows each container's image before and after the rollout. */
export function Images({ rollout }: { rollout: SummaryFragment }): React.JSX.Element {
  const previous = new Map(rollout.previousImages.map(({ container, image }) => [container, image]));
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
    </ul>
  );
}
