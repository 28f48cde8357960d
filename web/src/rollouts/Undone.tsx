import type { ReactNode } from "react";
import { Link } from "wouter";
import { useApiQuery } from "../api/query";
import { readUndo } from "./requests";
import { hasEnded, nounOf, pathOf, type ReleaseDetails, RolloutBadge } from "./status";

/** An undo changes nothing in what it undoes, so no stream tells of it. */
const pollMs = 5000;

export function Undone({ release }: { release: ReleaseDetails }): ReactNode {
  const { data: undo } = useApiQuery(["undoneBy", release.uid], () => readUndo(release), { pollMs });
  if (!undo) return null;
  const link = <Link href={pathOf(undo)}>{undo.name}</Link>;
  if (undo.phase !== "Succeeded" && (hasEnded(undo) || undo.phase === "RollingBack")) {
    return (
      <p className="notice idle">
        Its undo {link} did not go through. <RolloutBadge rollout={undo} />
      </p>
    );
  }
  return (
    <p className="notice warn">
      This {nounOf(release)} {hasEnded(undo) ? "has been" : "is being"} undone by {link}.
    </p>
  );
}
