import { Link } from "wouter";
import type { RevisionFactsFragment } from "../generated/graphql";
import { isWorkload } from "../kinds";
import { imageList } from "../parts/format";
import { Card } from "../parts/Page";
import { pathOf } from "../rollouts/status";
import type { Target } from "../rollouts/targets";
import type { Editing } from "./common";
import { type Entries, imageOf } from "./entries";
import { Checkbox, Segments, SelectField, TextField } from "./Field";
import { actions, type Intent } from "./intent";

interface Props extends Editing<Entries> {
  namespace: string;
  target: Target;
  revisions: RevisionFactsFragment[];
  intent: Intent;
}

export function ChangeCard(props: Props): React.JSX.Element {
  const { target, intent, entries, edit } = props;
  const choice = isWorkload(target) && (
    <Segments label="Action" options={actions} value={intent.action} onChange={intent.setAction} />
  );
  return (
    <Card title="Change" actions={choice}>
      {target.rollout && <LiveRollout {...props} name={target.rollout} />}
      {intent.action === "release" && (
        <ImageFields target={target} typed={entries.images} onChange={(images) => edit({ images })} />
      )}
      {intent.action === "restart" && <p>Every pod is replaced, in batches, with the same images.</p>}
      {intent.action === "rollback" && <RevisionFields {...props} />}
    </Card>
  );
}

function LiveRollout({ namespace, name, target, intent }: Props & { name: string }): React.JSX.Element {
  return (
    <div className="notice warn entry">
      <p>
        The rollout <Link href={pathOf({ namespace, name })}>{name}</Link> is live.{" "}
        {isWorkload(target)
          ? "One that takes over ends it, and is made to the stable template: the live change is lost."
          : "Wait for its end, or abort it."}
      </p>
      {isWorkload(target) && (
        <Checkbox checked={intent.supersede} onChange={intent.setSupersede}>
          Supersede {name}
        </Checkbox>
      )}
    </div>
  );
}

export function ImageFields(props: {
  target: Target;
  typed: Record<string, string>;
  /** Where the request has the images. */
  path?: string;
  onChange: (typed: Record<string, string>) => void;
}): React.JSX.Element {
  const { target, typed, path = "images", onChange } = props;
  function set(container: Target["containers"][number], image: string): void {
    const others = Object.entries(typed).filter(([name]) => name !== container.name);
    // An image that is typed back to what it was follows the target again.
    onChange(Object.fromEntries(image === container.image ? others : [...others, [container.name, image]]));
  }
  return (
    <div className="fields">
      {target.containers.map((container) => {
        const image = imageOf(typed, container);
        const changed = image !== container.image;
        return (
          <TextField
            key={container.name}
            wide
            label={`Image of ${container.name}`}
            paths={changed ? [path, `${path}[${container.name}]`] : []}
            value={image}
            hint={changed ? `Instead of ${container.image}` : undefined}
            onChange={(value) => set(container, value)}
          />
        );
      })}
      {target.containers.length === 0 && <p className="muted wide">It has no container whose image could change.</p>}
    </div>
  );
}

function describeRevision({ revision, images, stable, rejected }: RevisionFactsFragment): string {
  return `${revision}: ${imageList(images)}${stable ? " (stable)" : ""}${rejected ? " (rejected)" : ""}`;
}

function RevisionFields({ revisions, intent, entries, edit }: Props): React.JSX.Element {
  return (
    <div className="fields">
      <SelectField
        wide
        label="Revision"
        paths={["toRevision"]}
        value={String(intent.revision?.revision ?? "")}
        hint={revisions.length < 2 ? "Kubernetes has kept no other revision." : undefined}
        onChange={intent.setRevision}
      >
        <option value="">Choose…</option>
        {revisions.toReversed().map((revision) => (
          <option key={revision.hash} value={revision.revision}>
            {describeRevision(revision)}
          </option>
        ))}
      </SelectField>
      <Checkbox checked={entries.imagesOnly} onChange={(imagesOnly) => edit({ imagesOnly })}>
        Only its images: keep the rest of the present template
      </Checkbox>
    </div>
  );
}
