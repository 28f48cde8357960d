import { useMutation } from "@tanstack/react-query";
import { useId } from "react";
import { useLocation } from "wouter";
import { ask, isRepeatedClick } from "../parts/Confirm";
import { useMayOverride, useOverridable } from "../parts/override";
import { type Command, commandsFor } from "./commands";
import { offInOutage, useWhyOff } from "./rights";
import { isSteerable, type Release } from "./status";

function explainRefusal(release: Release, commands: Command[]): string | undefined {
  if (!isSteerable(release) || !release.viewerApprovalRefusal) return undefined;
  const mayOverride = commands.some(({ label, run }) => label === "Approve" && run);
  const consequence = mayOverride ? "Only an override lets you approve" : "You cannot approve";
  return `${consequence}: ${release.viewerApprovalRefusal}`;
}

/** The buttons use aria-disabled, which keeps the focus, so the keyboard does not lose its place after a command. */
export function Controls(props: {
  rollout: Release;
  inList?: boolean;
  /** Whether the page has edits of the batches. To go on would then follow a plan other than the one in the form. */
  hasUnsavedEdits?: boolean;
}): React.JSX.Element {
  const { rollout, inList = false, hasUnsavedEdits } = props;
  const [, navigate] = useLocation();
  const whyOff = useWhyOff(rollout);
  const explanationId = useId();
  const ruledOutId = useId();
  const commands = commandsFor(rollout, { inList, overridable: useOverridable(), mayOverride: useMayOverride() });
  const sending = useMutation({
    async mutationFn(command: Command) {
      const address = await command.run?.();
      if (address) navigate(address);
    },
    onError(error, command) {
      void ask(`${command.label} of ${rollout.name} did not go through`, error.message);
    },
  });
  const whyNotGoOn = whyOff.steer ?? (hasUnsavedEdits ? "Save or cancel your edits of the batches first." : undefined);
  const refusal = explainRefusal(rollout, commands);
  const explanation = commands.every(({ stops }) => stops) ? whyOff.stop : (whyNotGoOn ?? refusal);
  // The banner above a list says once what each of its rows would repeat.
  const isExplained = Boolean(explanation) && !(inList && explanation === offInOutage);
  const ruledOut = whyNotGoOn ? undefined : commands.find((command) => command.refusal);

  function descriptionOf(command: Command): string | undefined {
    if (command === ruledOut) return ruledOutId;
    return isExplained && isDisabled(command) ? explanationId : undefined;
  }

  function isDisabled(command: Command): boolean {
    if (!command.run) return true;
    // Neither an outage nor a command in flight may keep someone from stopping the rollout.
    return command.stops ? Boolean(whyOff.stop) : Boolean(whyNotGoOn) || sending.isPending;
  }

  function onClick(event: React.MouseEvent, command: Command): void {
    if (!isDisabled(command) && !isRepeatedClick(event)) sending.mutate(command);
  }

  return (
    <div className="controls">
      <div className="buttons">
        {commands.map((command, position) => (
          <button
            key={position}
            className={command.look}
            aria-disabled={isDisabled(command)}
            aria-describedby={descriptionOf(command)}
            onClick={(event) => onClick(event, command)}
          >
            {command.label}
          </button>
        ))}
      </div>
      {isExplained && commands.length > 0 && (
        <p id={explanationId} className="muted small">
          {explanation}
        </p>
      )}
      {ruledOut && (
        <p id={ruledOutId} className="muted small">
          {ruledOut.refusal}
        </p>
      )}
    </div>
  );
}
