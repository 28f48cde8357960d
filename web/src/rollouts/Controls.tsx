import { useMutation } from "@tanstack/react-query";
import { useId } from "react";
import { useLocation } from "wouter";
import { useOutage } from "../api/outage";
import { useMissingRole } from "../api/rights";
import type { SummaryFragment } from "../generated/graphql";
import { roleFor } from "../kinds";
import { ask, isRepeatedClick } from "../parts/Confirm";
import { type Command, commandsFor } from "./commands";

/** The buttons use aria-disabled, which keeps the focus, so the keyboard does not lose its place after a command. */
export function Controls({
  rollout,
  inList = false,
}: {
  rollout: SummaryFragment;
  inList?: boolean;
}): React.JSX.Element {
  const [, navigate] = useLocation();
  const missingRole = useMissingRole(rollout.namespace, roleFor(rollout));
  const stale = useOutage() !== undefined;
  const explanationId = useId();
  const commands = commandsFor(rollout, inList);
  const sending = useMutation({
    async mutationFn(command: Command) {
      const address = await command.run?.();
      if (address) navigate(address);
    },
    onError(error, command) {
      void ask(`${command.label} of ${rollout.name} did not go through`, error.message);
    },
  });

  function isDisabled(command: Command): boolean {
    if (missingRole || !command.run) return true;
    // Neither an outage nor a command in flight may keep someone from stopping the rollout.
    return !command.stops && (stale || sending.isPending);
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
            aria-describedby={missingRole && explanationId}
            onClick={(event) => onClick(event, command)}
          >
            {command.label}
          </button>
        ))}
      </div>
      {missingRole && commands.length > 0 && (
        <p id={explanationId} className="muted small">
          {missingRole}
        </p>
      )}
    </div>
  );
}
