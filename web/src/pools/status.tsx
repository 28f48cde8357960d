import { graphql } from "../generated";
import type { PoolStatusFragment } from "../generated/graphql";
import { humanize } from "../parts/format";
import { Badge, Bar, type Tone } from "../parts/Marks";

graphql(`
  fragment PoolStatus on StandbyPool {
    replicas
    standby
    ready
    failing
    cause
    conditions {
      type
      status
      reason
      message
    }
  }
`);

export const pools = graphql(`
  subscription Pools {
    changed: standbyPoolChanged {
      ...PoolDetails
    }
  }
`);

export function statusOf(pool: PoolStatusFragment): { tone: Tone; label: string } {
  const reason = pool.conditions.find(({ type }) => type === "Ready")?.reason;
  if (reason && reason !== "Full" && reason !== "Filling") return { tone: "bad", label: humanize(reason) };
  if (pool.failing > 0) return { tone: "bad", label: `${pool.failing} failing: ${pool.cause}` };
  if (pool.standby > pool.replicas) return { tone: "busy", label: "Shrinking" };
  if (pool.replicas === 0) return { tone: "idle", label: "Off" };
  if (reason === "Full") return { tone: "good", label: "Full" };
  return { tone: "busy", label: reason ?? "Pending" };
}

/** Returns what there is to say beyond the badge, if anything. */
export function messageOf(pool: PoolStatusFragment): string | undefined {
  const ready = pool.conditions.find(({ type }) => type === "Ready");
  if (pool.standby > pool.replicas) return undefined;
  const isOff = ready?.reason === "Full" && pool.replicas === 0;
  return isOff ? "No pod stands by, so the workload scales cold." : ready?.message;
}

export function PoolBadge({ pool }: { pool: PoolStatusFragment }): React.JSX.Element {
  const { tone, label } = statusOf(pool);
  return <Badge tone={tone}>{label}</Badge>;
}

/** More pods than the size can be ready for a while, after a scale-down or in a surge. Those are counted apart. */
export function ReadyBar(props: { ready: number; starting?: number; size: number }): React.JSX.Element {
  const { ready, starting = 0, size } = props;
  const done = Math.min(ready, size);
  const unit = ready > size ? `ready, ${ready - size} extra` : "ready";
  return <Bar done={done} coming={Math.min(starting, size - done)} of={size} unit={unit} />;
}

export function PoolBar({ pool }: { pool: PoolStatusFragment }): React.JSX.Element {
  return <ReadyBar ready={pool.ready} starting={pool.standby - pool.ready - pool.failing} size={pool.replicas} />;
}
