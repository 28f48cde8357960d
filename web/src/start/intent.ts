// The part of the form that is in its address, so that a page or a colleague can link to it.
import type { RevisionFactsFragment } from "../generated/graphql";
import { isWorkload } from "../kinds";
import { useParameter } from "../parts/Filters";
import type { Target } from "../rollouts/targets";

export const actions = { release: "Release", restart: "Restart", rollback: "Roll back" };
export type Action = keyof typeof actions;

export interface Intent {
  action: Action;
  setAction: (action: Action) => void;
  revision?: RevisionFactsFragment;
  setRevision: (number: string) => void;
  supersede: boolean;
  setSupersede: (supersede: boolean) => void;
}

export function useIntent(target: Target, revisions: RevisionFactsFragment[]): Intent {
  const [action, setAction] = useParameter("action");
  const [number, setRevision] = useParameter("revision");
  // The address names the rollout to take over from, so that the choice does not carry over to a later one.
  const [superseded, setSuperseded] = useParameter("supersede");
  return {
    action: isWorkload(target) && Object.hasOwn(actions, action) ? (action as Action) : "release",
    setAction,
    revision: revisions.find(({ revision }) => String(revision) === number),
    setRevision,
    supersede: isWorkload(target) && superseded === target.rollout,
    setSupersede: (supersede) => setSuperseded(supersede ? (target.rollout ?? "") : ""),
  };
}
