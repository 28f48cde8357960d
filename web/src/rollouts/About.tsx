import type { ReactNode } from "react";
import { Link } from "wouter";
import { formatDuration } from "../parts/format";
import { Card } from "../parts/Page";
import { Facts } from "../parts/Facts";
import { type Release, type ReleaseDetails, siblingPath } from "./status";

/** Takes a policy as namespace/name. */
export function PolicyLink({ policy }: { policy: string }): React.JSX.Element {
  return <Link href={`/policies/${policy}`}>{policy}</Link>;
}

export function linkToSibling(release: Release, name?: string | null): ReactNode {
  return name && <Link href={siblingPath(release, name)}>{name}</Link>;
}

function listOf(items: ReactNode[]): ReactNode {
  return items.length > 0 && items.map((item, i) => <p key={i}>{item}</p>);
}

/** Says who started it, why, and on what terms. `more` has the facts that only a rollout has. */
export function About(props: { release: ReleaseDetails; more?: Record<string, ReactNode> }): React.JSX.Element {
  const { release, more } = props;
  const policies = [...new Set(release.rules.map(({ policy }) => policy))];
  const facts = {
    Creator: release.history.find(({ action }) => action === "create")?.actor,
    Reason: release.creationReason,
    Labels: listOf(release.labels.map(({ key, value }) => <code key={key}>{`${key}=${value}`}</code>)),
    ...more,
    Rules: listOf(policies.map((policy) => <PolicyLink key={policy} policy={policy} />)),
    Gates: release.promoted && "Skipped, since it was promoted",
    "On failure": release.onFailure === "Rollback" ? "Rolls back" : "Pauses",
    Deadline: `${formatDuration(release.progressDeadlineSeconds)} without progress`,
  };
  return (
    <Card title="About">
      <Facts facts={facts} />
    </Card>
  );
}
