import type { PlacedFragment } from "../generated/graphql";
import { Badge, Bar, inWords, type Tone } from "../parts/Marks";

const tones: Record<string, Tone> = { Available: "good", BindingFailed: "bad", InvalidSpec: "bad", Unreachable: "warn", TooFewClusters: "warn", HeldByRollout: "warn" };

export function PlacementStanding({ placement }: { placement: PlacedFragment }): React.JSX.Element {
  return <Badge tone={tones[placement.reason] ?? "busy"}>{inWords(placement.reason)}</Badge>;
}

export function PlacementBar({ placement }: { placement: PlacedFragment }): React.JSX.Element {
  return <Bar done={placement.updatedClusters} of={placement.clusters} unit="up to date" />;
}
