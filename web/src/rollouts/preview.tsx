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
    const content = <Preview warning={warning} {...await start({ ...override }, true)} />;
    const reason = await askWithReason({ title, verb, content, required: !!override, initial: override?.reason });
    if (reason === undefined) return undefined;
    return (await start({ ...override, reason }, false)).name;
  });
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
