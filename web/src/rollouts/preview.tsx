import { Fragment } from "react";
import { askWithReason } from "../parts/Confirm";
import type { Overridable, Override } from "../parts/override";
import { Changes } from "../workloads/Changes";
import { Images } from "./Images";
import type { Started } from "./requests";

/** Shows a dry run as a difference, and then starts it if the person agrees. It resolves to the new name. */
export function startAfterPreview(options: {
  title: string;
  verb: string;
  warning: string;
  overridable: Overridable;
  start: (why: Partial<Override>, dryRun: boolean) => Promise<Started>;
}): Promise<string | undefined> {
  const { title, verb, warning, overridable, start } = options;
  return overridable(async (override) => {
    const previewed = await start({ ...override }, true);
    const content = <Preview warning={warning} {...previewed} />;
    const reason = await askWithReason({ title, verb, content, required: !!override, initial: override?.reason });
    if (reason === undefined) return undefined;
    // The question may have been open for a long time.
    const latest = await start({ ...override }, true);
    if (effectOf(latest) !== effectOf(previewed)) {
      throw new Error("The preview no longer holds, since the cluster has changed. Nothing was started; try again.");
    }
    return (await start({ ...override, reason }, false)).name;
  });
}

function effectOf({ members, batches }: Started): string {
  const changes = members.map(({ target, images, changes }) => [target, images, changes]);
  return JSON.stringify([changes, batches.map(({ pause }) => pause)]);
}

function Preview({ warning, members, batches }: Started & { warning: string }): React.JSX.Element {
  const gates = batches.some(({ pause }) => pause)
    ? "It waits for approval at its gates."
    : "It waits for no approval.";
  return (
    <>
      <p>
        {warning} {gates}
      </p>
      {members.map((member) => (
        <Fragment key={`${member.target.kind}/${member.target.name}`}>
          <h3>
            {member.target.kind} {member.target.name}
          </h3>
          {/* Only an admin gets the values of the changes, and everyone the images. */}
          <Images rollout={{ images: member.images, previousImages: member.previousImages }} />
          <Changes changes={member.changes ?? []} />
        </Fragment>
      ))}
    </>
  );
}
