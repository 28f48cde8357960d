import { useContext } from "react";
import { ApiError } from "../api/request";
import { Viewer } from "../api/rights";
import { askWithReason } from "./Confirm";

export interface Override {
  override: true;
  reason: string;
}

/** Runs a write. It resolves to undefined if a rule refused the write, and the person chose not to override it. */
export type Overridable = <T>(write: (override?: Override) => Promise<T>, reason?: string) => Promise<T | undefined>;

/** Returns a test of whether the viewer is an admin of a policy's own namespace. A policy is namespace/name. */
export function useMayOverride(): (policy: string) => boolean {
  const grants = useContext(Viewer)?.grants ?? [];
  return (policy) =>
    grants.some(({ role, namespace }) => role === "admin" && (namespace === "*" || policy.startsWith(`${namespace}/`)));
}

/** Returns a runner of writes that offers an override when a rule refuses one, if the viewer may give it. */
export function useOverridable(): Overridable {
  const mayOverride = useMayOverride();
  return async (write, initial) => {
    try {
      return await write();
    } catch (error) {
      if (!(error instanceof ApiError) || !error.policy || !mayOverride(error.policy)) throw error;
      const reason = await askWithReason({
        title: `Override the rule ${error.rule} of ${error.policy}?`,
        content: (
          <>
            <p className="notice warn">{error.message}</p>
            <p>
              An override goes past every rule that is in the way of this request. Your name and reason go into the
              history, the audit log and the policy's notifications.
            </p>
          </>
        ),
        verb: "Override",
        required: true,
        initial,
      });
      return reason === undefined ? undefined : write({ override: true, reason });
    }
  };
}
