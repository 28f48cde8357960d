import type { ReactNode } from "react";
import { Link } from "wouter";
import type { SummaryFragment } from "../generated/graphql";
import { workloadPath } from "../workloads/paths";

type Props = Pick<SummaryFragment, "namespace" | "target">;

function targetPath({ namespace, target }: Props): string {
  if (target.kind === "SidecarSet") return `/sidecars/${namespace}/${target.name}`;
  if (target.kind === "Placement") return `/placements/${namespace}/${target.name}`;
  return workloadPath({ namespace, ...target });
}

export function TargetLink(props: Props): ReactNode {
  return (
    <Link href={targetPath(props)}>
      {props.target.kind} {props.target.name}
    </Link>
  );
}
