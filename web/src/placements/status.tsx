import type { PlacementSummaryFragment } from "../generated/graphql";
import { humanize } from "../parts/format";
import { Badge, Bar, type Tone } from "../parts/Marks";

const tones: Record<string, Tone> = {
  Available: "good",
  BindingFailed: "bad",
  InvalidSpec: "bad",
  Unreachable: "warn",
  TooFewClusters: "warn",
  HeldByRollout: "warn",
};

export function PlacementBadge({ placement }: { placement: PlacementSummaryFragment }): React.JSX.Element {
  return <Badge tone={tones[placement.reason] ?? "busy"}>{humanize(placement.reason)}</Badge>;
}

export function PlacementBar({ placement }: { placement: PlacementSummaryFragment }): React.JSX.Element {
  return <Bar done={placement.updatedClusters} of={placement.clusters} unit="up to date" />;
}
